"""Write a picture in any format: adapt it to what the format holds, say what was lost, and call the encoder."""

from collections.abc import Sequence
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from sr.files.colour import matching_profile, needs_16_bits, profile_mode, to_srgb
from sr.files.formats import Format, avif, gif, jpeg, jxl, png, tiff, webp
from sr.files.metadata import SOFTWARE, Metadata
from sr.files.pixels import bit_depth, by_bands, has_alpha, is_opaque, on_white, size_of, to_8_bits, to_common_layout
from sr.files.quiet import quiet_libraries

# Each takes the file, the frames and the metadata, and returns a line for each further thing that it lost.
_WRITERS = {
    "png": png.write,
    "jpeg": jpeg.write,
    "webp": webp.write,
    "avif": avif.write,
    "jxl": jxl.write,
    "tiff": tiff.write,
    "gif": gif.write,
}
_PAGE_MILLISECONDS = 1000.0  # how long each page shows when pages become an animation


def encode(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata, format: Format) -> list[str]:
    """Write the frames to an open file, and return a line for each thing that the format could not hold."""
    frames, durations, notes = _adapt_sequence(frames, metadata.durations, format)
    if format.name == "avif" and len(frames) > 1:
        format = avif.ANIMATION_FORMAT

    adapted_frames = []
    pages = []
    for index, frame in enumerate(frames):
        frame, page, pixel_notes = _adapt_pixels(frame, metadata.of_frame(index), format)
        adapted_frames.append(frame)
        pages.append(_prepare_metadata(page))
        notes += pixel_notes + _lost_metadata(page, format)

    frames = adapted_frames if format.pages else to_common_layout(adapted_frames)
    metadata = replace(pages[0], durations=durations, later_pages=tuple(pages[1:]))
    with quiet_libraries():
        notes += _WRITERS[format.name](file, frames, metadata)
    return list(dict.fromkeys(notes))  # Many frames lose the same thing.


def _adapt_sequence(
    frames: Sequence[np.ndarray], durations: tuple[float, ...], format: Format
) -> tuple[Sequence[np.ndarray], tuple[float, ...], list[str]]:
    """Return the frames and the durations that the format can hold, and a line on what changed."""
    count = len(frames)
    label = format.label
    if count == 1:
        return frames, (), []
    if format.pages:
        notes = [f"{label} holds no timing: the {count} frames are now pages"] if durations else []
        return frames, (), notes
    if not format.animation:
        return frames[:1], (), [f"{label} holds one picture: only the first of {count} was written"]
    if len({size_of(frame) for frame in frames}) > 1:
        return frames[:1], (), [f"{label} holds no pages of different sizes: only the first of {count} was written"]
    if len(durations) != count:
        note = f"{label} holds no pages: the {count} pages are now an animation"
        return frames, (_PAGE_MILLISECONDS,) * count, [note]
    return frames, durations, []


def _adapt_pixels(frame: np.ndarray, metadata: Metadata, format: Format) -> tuple[np.ndarray, Metadata, list[str]]:
    """Convert a frame's alpha, depth and colours as the format needs. Return it with its metadata and the losses."""
    label = format.label
    icc = matching_profile(frame, metadata.icc)
    loses_alpha = has_alpha(frame) and not format.alpha
    loses_hdr = metadata.hdr is not None and "HDR" not in format.holds
    loses_profile = icc is not None and not _can_keep_profile(frame, icc, format)
    needs_srgb = loses_hdr or loses_profile
    bits = 8 if needs_srgb else format.bits
    loses_bits = bit_depth(frame) > bits
    needs_8_bits = loses_bits and bits == 8  # AVIF's writer rounds to its 10 bits itself.

    notes = []
    if loses_alpha and not is_opaque(frame):
        notes.append(f"{label} holds no transparency: the picture was put on white")
    if loses_bits:
        notes.append(f"{label} is written with {bits} bits a channel: the picture's 16 were rounded to {bits}")
    if loses_hdr:
        notes.append(f"{label} is written without HDR: the picture was converted to SDR")
    elif loses_profile:
        notes.append(f"{label} is written without this colour profile: the colours were converted to sRGB")

    def convert(band: np.ndarray) -> np.ndarray:
        if needs_srgb:
            band = to_srgb(band, icc, metadata.hdr)
        if loses_alpha:
            band = on_white(band)
        if needs_8_bits:
            band = to_8_bits(band)
        return band

    if needs_srgb or loses_alpha or needs_8_bits:
        frame = by_bands(convert, frame)
    adapted = replace(metadata, icc=None if needs_srgb else icc, hdr=None if loses_hdr else metadata.hdr)
    return frame, adapted, notes


def _can_keep_profile(frame: np.ndarray, icc: bytes, format: Format) -> bool:
    """Tell whether the format holds this kind of profile, and has enough bits for its curve."""
    if profile_mode(icc) not in format.profiles:
        return False
    return bit_depth(frame) <= format.bits or not needs_16_bits(icc)


def _prepare_metadata(metadata: Metadata) -> Metadata:
    """Replace another program's software tag with ours, and let a chosen quality override a lossless source."""
    software = metadata.software if metadata.origin else SOFTWARE
    return replace(metadata, software=software, lossless=metadata.lossless and not metadata.quality)


def _lost_metadata(metadata: Metadata, format: Format) -> list[str]:
    """Return a line for each kind of metadata that the file will not have."""
    notes = []
    parts = {
        "EXIF": metadata.exif or metadata.dpi,
        "XMP": metadata.xmp,
        "IPTC": metadata.iptc,
        "comment": metadata.comment,
    }
    lost = [name for name, content in parts.items() if content and name not in format.holds]
    if lost:
        notes.append(f"{format.label} holds no {' or '.join(lost)}: that metadata was left out")
    keywords = png.text_keywords(metadata.png_chunks)
    if keywords and format.name != "png":
        notes.append(f"{format.label} holds no PNG text: the text named {', '.join(keywords)} was left out")
    for name in metadata.left_out:
        notes.append(f"left out {name}, which cannot be carried over")
    return notes
