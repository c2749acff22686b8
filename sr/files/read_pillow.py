"""Reading the formats that Pillow decodes faithfully: JPEG, WebP, AVIF, GIF and the simple ones."""

import struct
from dataclasses import replace
from typing import BinaryIO

from PIL import Image

from sr.files import avif_loop
from sr.files.contents import Contents, TimedFrames, Unreadable, exif_of, frame_of
from sr.files.formats import FORMATS
from sr.files.metadata import describe
from sr.files.pixels import turned, upright
from sr.files.profiles import from_code_points

# An allow-list: some of Pillow's other plugins run outside programs. TGA has no signature, so it comes last.
_PLUGINS = ("JPEG", "GIF", "BMP", "PPM", "WEBP", "AVIF", "JPEG2000", "QOI", "TGA")


def open_with_pillow(file: BinaryIO) -> Contents:
    image = Image.open(file, formats=_PLUGINS)
    kind = "jpeg" if image.format == "MPO" else str(image.format).lower()
    format = FORMATS.get(kind, FORMATS["png"])
    # A JPEG's further pictures are previews and depth or gain maps, not frames.
    count = getattr(image, "n_frames", 1) if format.animation else 1
    metadata, orientation = describe(image.info, exif_of(image))
    metadata = replace(metadata, format=format)
    match kind:
        case "gif":  # GIF counts repeats, not plays
            repeats = image.info.get("loop")
            comment = image.info.get("comment", b"").decode("latin-1")
            metadata = replace(metadata, loop=1 if repeats is None else repeats and repeats + 1, software=comment)
        case "webp":
            metadata = replace(metadata, loop=image.info["loop"], lossless=_is_lossless_webp(file))
        case "avif":
            icc = metadata.icc or _avif_profile(file)
            metadata = replace(metadata, icc=icc, loop=avif_loop.get(file) if count > 1 else 0, lossless=False)
        case "jpeg":
            metadata = replace(metadata, lossless=False)

    def frames() -> TimedFrames:
        for index in range(count):
            image.seek(index)
            if image.size != size:
                raise Unreadable("damaged: a frame lies outside the picture")
            image.load()
            yield upright(frame_of(image), orientation), image.info.get("duration", 0) if count > 1 else None

    size = image.size
    return Contents((turned(size, orientation),) * count, metadata, frames())


def _avif_profile(file: BinaryIO) -> bytes | None:
    file.seek(0)
    _, found, box = file.read(4096).partition(b"colrnclx")
    return from_code_points(int.from_bytes(box[:2]), int.from_bytes(box[2:4])) if found else None


def _is_lossless_webp(file: BinaryIO) -> bool:
    file.seek(12)
    while len(head := file.read(8)) == 8:
        name, length = struct.unpack("<4sI", head)
        if name == b"VP8 ":
            return False
        file.seek(16 if name == b"ANMF" else length + length % 2, 1)  # a frame's chunks follow 16 bytes of its own
    return True
