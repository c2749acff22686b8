"""The one writer: it fits a picture to a format, says what was lost, and hands it to the format's encoder."""

from collections.abc import Sequence
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from sr.files.colour import matching_profile, profile_mode, to_srgb
from sr.files.formats import Format, avif, gif, jpeg, jxl, png, tiff, webp
from sr.files.metadata import SOFTWARE, Metadata
from sr.files.pixels import by_bands, has_alpha, is_opaque, on_white, size_of, to_8_bits, to_common_layout
from sr.files.quiet import quiet_libraries

_CODECS = {"png": png, "jpeg": jpeg, "webp": webp, "avif": avif, "jxl": jxl, "tiff": tiff, "gif": gif}
_PAGE_MILLISECONDS = 1000.0


def encode(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata, format: Format) -> list[str]:
    """Returns a line for each thing that the file could not hold."""
    kept, durations, notes = _fit_frames(frames, metadata.durations, format)
    if format.name == "avif" and len(kept) > 1:  # Pillow's animations are of 8 bits
        format = replace(format, bits=8, holds=("EXIF", "XMP"))
    fitted = [_fit_pixels(frame, metadata.of_frame(index), format) for index, frame in enumerate(kept)]
    frames, pages, losses = zip(*fitted, strict=True)
    notes += [note for lost in losses for note in lost]
    metadata = replace(pages[0], durations=durations, later_pages=pages[1:])
    with quiet_libraries():
        notes += _CODECS[format.name].write(file, frames if format.pages else to_common_layout(frames), metadata)
    return list(dict.fromkeys(notes))


def _fit_frames(
    frames: Sequence[np.ndarray], durations: tuple[float, ...], format: Format
) -> tuple[Sequence[np.ndarray], tuple[float, ...], list[str]]:
    count, label = len(frames), format.label
    if count == 1:
        return frames, (), []
    if format.pages:
        return frames, (), [f"{label} holds no timing: the {count} frames are now pages"] if durations else []
    if not format.animation:
        return frames[:1], (), [f"{label} holds one picture: only the first of {count} was written"]
    if len(set(map(size_of, frames))) > 1:
        return frames[:1], (), [f"{label} holds no pages of different sizes: only the first of {count} was written"]
    if len(durations) != count:
        return frames, (_PAGE_MILLISECONDS,) * count, [f"{label} holds no pages: the {count} are now an animation"]
    return frames, durations, []


def _fit_pixels(frame: np.ndarray, metadata: Metadata, format: Format) -> tuple[np.ndarray, Metadata, list[str]]:
    icc, label = matching_profile(frame, metadata.icc), format.label
    flatten = has_alpha(frame) and not format.alpha
    tone_map = bool(metadata.hdr) and "HDR" not in format.holds
    convert = tone_map or (icc is not None and profile_mode(icc) not in format.profiles)
    bits = 8 if convert else format.bits
    texts = [data.split(b"\0")[0].decode("latin-1") for name, data in metadata.png_chunks if name in png.TEXT_CHUNKS]
    parts = {"EXIF": metadata.exif or metadata.dpi, "XMP": metadata.xmp, "IPTC": metadata.iptc}
    lost = [name for name, part in (parts | {"comment": metadata.comment}).items() if part and name not in format.holds]
    notes = {
        f"{label} holds no transparency: the picture was put on white": flatten and not is_opaque(frame),
        f"{label} is written with {bits} bits a channel: 16 were rounded to {bits}": 8 * frame.itemsize > bits,
        f"{label} is written without HDR: the picture was converted to SDR": tone_map,
        f"{label} is written without this colour profile: the colours were converted to sRGB": convert and not tone_map,
        f"{label} holds no {' or '.join(lost)}: left out": lost,
        f"{label} holds no PNG text: left out {', '.join(texts)}": texts and format.name != "png",
        **{f"left out {part}, which cannot be carried over": True for part in metadata.left_out},
    }

    def fit(band: np.ndarray) -> np.ndarray:
        band = to_srgb(band, icc, metadata.hdr) if convert else band
        band = on_white(band) if flatten else band
        return to_8_bits(band) if bits == 8 else band

    fitted = replace(
        metadata,
        icc=None if convert else icc,
        hdr=None if tone_map else metadata.hdr,
        software=metadata.software if metadata.origin else SOFTWARE,
        lossless=metadata.lossless and not metadata.quality,
    )
    changes = flatten or convert or 8 * frame.itemsize > bits == 8
    return by_bands(fit, frame) if changes else frame, fitted, [note for note, applies in notes.items() if applies]
