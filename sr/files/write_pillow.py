"""Writing JPEG, WebP, AVIF and GIF, whose encoders are Pillow's. Frames arrive in a kind that the format holds."""

from collections.abc import Sequence
from io import BytesIO
from itertools import accumulate, pairwise
from typing import Any, BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from sr.files import avif_loop
from sr.files.avif_grid import write_grid
from sr.files.metadata import Metadata, pack_exif
from sr.files.pixels import as_colour, bands, colour_of, has_alpha, to_image

_JPEG_SEGMENT = 65500  # bytes
_AVIF_WHOLE_PIXELS = 14 * 10**6  # what half a gigabyte encodes in one piece
_GIF_CLEAR = 255  # the palette index


def write_jpeg(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    options, notes = _metadata_options(metadata), []
    if len(options["exif"]) > _JPEG_SEGMENT:
        exif = metadata.exif_to_write()
        exif.get(IFD.Exif, {}).pop(Tag.MakerNote, None)
        options["exif"], lost = pack_exif(exif), "the camera maker's notes were"
        if len(options["exif"]) > _JPEG_SEGMENT:
            options["exif"], lost = pack_exif({Tag.Software: metadata.software}), "it was"
        notes.append(f"JPEG holds 64 kB of EXIF: {lost} left out")
    if len(options["xmp"]) > _JPEG_SEGMENT:
        del options["xmp"]
        notes.append("JPEG holds 64 kB of XMP: it was left out")
    if metadata.dpi and max(metadata.dpi) < 2**16:
        options["dpi"] = metadata.dpi
    # Given a real file, Pillow writes to its descriptor, and misses a disk that fills during the last block.
    coded = BytesIO()
    to_image(frames[0]).save(coded, "JPEG", quality=95, subsampling="4:4:4", **options)
    file.write(coded.getbuffer())
    return notes


def write_webp(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    first, *later = map(to_image, frames)
    # Slower methods save a few per cent, in twice the time or more and up to twice the memory.
    coding = {"lossless": True, "quality": 25, "method": 0} if metadata.lossless else {"quality": 95, "method": 2}
    options = _metadata_options(metadata) | _animation_options(later, metadata)
    options["exif"] = options["exif"].removeprefix(b"Exif\0\0")
    first.save(file, "WEBP", loop=min(metadata.loop, 65535), exact=True, **coding, **options)
    repeats = sum(np.array_equal(*pair) for pair in pairwise(frames))
    return [f"WebP joins equal frames: {repeats} were joined to the one before, with their time"] if repeats else []


def write_avif(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    if len(frames) == 1 and frames[0][..., 0].size > _AVIF_WHOLE_PIXELS:
        write_grid(file, frames[0], metadata, lambda cell: _avif(to_image(cell)))
        return []
    first, *later = map(to_image, frames)
    file.write(_avif(first, **_metadata_options(metadata), **_animation_options(later, metadata)))
    if later and metadata.loop:
        avif_loop.put(file, metadata.loop)
    return []


def _avif(image: Image.Image, **options: Any) -> bytes:
    coded = BytesIO()
    image.save(coded, "AVIF", quality=90, speed=8, subsampling="4:0:0" if image.mode == "L" else "4:4:4", **options)
    return coded.getvalue()


def write_gif(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    # Frame by frame: Pillow's own loop merges frames that are alike, and keeps all of them in memory.
    hundredths = _ticks(metadata.durations, 10)
    header: dict[str, Any] = {"comment": metadata.software}
    if len(frames) > 1 and metadata.loop != 1:
        header["loop"] = min(max(metadata.loop - 1, 0), 65535)
    notes = []
    for index, frame in enumerate(frames):
        image, losses = _paletted(frame)
        notes += losses
        options: dict[str, Any] = {"transparency": _GIF_CLEAR, "disposal": 2} if has_alpha(frame) else {}
        if hundredths:
            options["duration"] = 10 * min(hundredths[index], 65535)
        if index == 0:
            file.writelines(GifImagePlugin.getheader(image, info=header)[0])
        file.writelines(GifImagePlugin.getdata(image, include_color_table=index > 0, **options))
    file.write(b";")
    if metadata.exif or metadata.xmp or metadata.dpi:
        notes.append("GIF holds no EXIF, XMP or resolution: they were left out")
    return notes


def _paletted(frame: np.ndarray) -> tuple[Image.Image, list[str]]:
    if frame.shape[2] == 1:  # its levels are its palette
        return to_image(frame).convert("P"), []
    room, losses = 256 - has_alpha(frame), []
    image = to_image(as_colour(colour_of(frame)))
    if image.getcolors(room):
        image = image.quantize(room, Image.Quantize.MAXCOVERAGE)
    else:
        losses.append("GIF holds 256 colours a frame: the nearest were chosen")
        step = 1 + max(image.size) // 512
        sample = frame[::step, ::step].reshape(1, -1, frame.shape[2])
        if has_alpha(frame) and (seen := sample[0, :, -1] >= 128).any():
            sample = sample[:, seen]
        palette = to_image(as_colour(colour_of(sample))).quantize(room)
        image = image.quantize(palette=palette, dither=Image.Dither.NONE)
    image.putpalette(bytes(image.getpalette() or ()).ljust(768, b"\0"))
    if has_alpha(frame):
        alpha = frame[..., -1]
        image.paste(_GIF_CLEAR, mask=Image.fromarray(alpha < 128))
        if any((alpha[rows] % 255).any() for rows in bands(frame)):
            losses.append("GIF holds no partial transparency: each pixel is now clear or opaque")
    return image, losses


def _metadata_options(metadata: Metadata) -> dict[str, Any]:
    return {"icc_profile": metadata.icc, "exif": pack_exif(metadata.exif_to_write()), "xmp": metadata.xmp or b""}


def _animation_options(later: list[Image.Image], metadata: Metadata) -> dict[str, Any]:
    if not later:
        return {}
    # A frame of no duration is dropped, or given one by the encoder.
    return {"save_all": True, "append_images": later, "duration": [max(t, 1) for t in _ticks(metadata.durations, 1)]}


def _ticks(durations: Sequence[float], milliseconds: int) -> list[int]:
    """Durations in whole ticks of so many milliseconds, rounded so that the errors do not add up."""
    times = (round(time / milliseconds) for time in accumulate(durations, initial=0))
    return [end - start for start, end in pairwise(times)]
