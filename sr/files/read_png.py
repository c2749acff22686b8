"""Reading PNG and APNG.

Pillow inflates and unfilters. The chunks are walked here, because Pillow narrows 16-bit colour to 8 bits, and finds
metadata that follows the pixels only by decoding them.
"""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageFile

from sr.files.contents import Contents, TimedFrames, Unreadable, exif_of, frame_of, keyed
from sr.files.formats import FORMATS
from sr.files.metadata import describe
from sr.files.pixels import colour_of, has_alpha, turned, upright, with_alpha
from sr.files.png_chunks import COLOUR_CHUNKS, FCTL, IHDR, SIGNATURE, chunk
from sr.files.profiles import from_png_chunks

_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_METADATA_CHUNKS = (*_TEXT_CHUNKS, b"iCCP", b"eXIf", b"pHYs")
_TEXT_KEPT_ELSEWHERE = (b"Software\0", b"XML:com.adobe.xmp\0", b"Raw profile type", b"exif:")
_GREY, _PALETTE, _GREY_ALPHA = 0, 3, 4
_DISPOSE_TO_CLEAR, _DISPOSE_TO_PREVIOUS = 1, 2


@dataclass(frozen=True)
class _Part:
    """One image in the file: its frame control, if it is a frame, and where its data chunks start."""

    control: bytes | None
    starts: list[int] = field(default_factory=list)


def open_png(file: BinaryIO) -> Contents:
    chunks, parts = _survey(file)
    named = dict(chunks)
    width, height, _, colour_type, *_ = IHDR.unpack(named[b"IHDR"])
    size = width, height
    animated = b"acTL" in named and len(parts) > 1
    # The first image of an animation may be only a stand-in, for viewers that cannot animate.
    parts = [part for part in parts if part.starts and (part.control or not animated)][: None if animated else 1]
    if not parts or (animated and len(parts) < int.from_bytes(named[b"acTL"][:4])):
        raise Unreadable("truncated")

    image = _image(IHDR.pack(1, 1, 8, 0, 0, 0, 0), [item for item in chunks if item[0] in _METADATA_CHUNKS], b"")
    metadata, orientation = describe(image.info, exif_of(image))
    kept = [
        (name, data)
        for name, data in chunks
        if name in COLOUR_CHUNKS or (name in _TEXT_CHUNKS and not data.startswith(_TEXT_KEPT_ELSEWHERE))
    ]
    loop = int.from_bytes(named.get(b"acTL", b"")[4:])

    def frames() -> TimedFrames:
        if animated:
            for frame, duration in _play(file, parts, named):
                yield upright(frame, orientation), duration if len(parts) > 1 else None
        else:
            yield upright(_decode(file, parts[0], named, size), orientation), None

    icc = metadata.icc or from_png_chunks(named, grey=colour_type in (_GREY, _GREY_ALPHA))
    metadata = replace(metadata, icc=icc, format=FORMATS["png"], png_chunks=tuple(kept), loop=loop)
    return Contents((turned(size, orientation),) * len(parts), metadata, frames())


def _survey(file: BinaryIO) -> tuple[list[tuple[bytes, bytes]], list[_Part]]:
    """The chunks that are not pixels, and the images, none of which is read."""
    chunks, parts = [], [_Part(None)]
    end, start = file.seek(0, 2), len(SIGNATURE)
    while start + 12 <= end:
        file.seek(start)
        length, name = struct.unpack(">I4s", file.read(8))
        if name == b"IEND":
            break
        if start + 12 + length > end:
            raise Unreadable("truncated")
        if name in (b"IDAT", b"fdAT"):
            parts[-1].starts.append(start)
        elif name == b"fcTL":
            parts.append(_Part(_checked(file, start)))
        elif name in (b"IHDR", b"PLTE", b"tRNS", b"acTL"):
            chunks.append((name, _checked(file, start)))
        elif name in _METADATA_CHUNKS + COLOUR_CHUNKS:
            chunks.append((name, file.read(length)))
        start += 12 + length
    if not chunks:
        raise Unreadable("truncated")
    return chunks, parts


def _checked(file: BinaryIO, start: int) -> bytes:
    file.seek(start)
    length, name = struct.unpack(">I4s", file.read(8))
    data = file.read(length)
    if zlib.crc32(data, zlib.crc32(name)).to_bytes(4) != file.read(4):
        raise Unreadable("damaged: a checksum is wrong")
    return data[4:] if name == b"fdAT" else data


def _image(header: bytes, chunks: list[tuple[bytes, bytes]], data: bytes) -> ImageFile.ImageFile:
    everything = [(b"IHDR", header), *chunks, (b"IDAT", data), (b"IEND", b"")]
    return Image.open(BytesIO(b"".join([SIGNATURE, *(chunk(*item) for item in everything)])), formats=["PNG"])


def _decode(file: BinaryIO, part: _Part, named: dict[bytes, bytes], size: tuple[int, ...]) -> np.ndarray:
    bits, colour_type, *methods = IHDR.unpack(named[b"IHDR"])[2:]
    header = IHDR.pack(*size, bits, colour_type, *methods)
    data = b"".join(_checked(file, start) for start in part.starts)
    if colour_type == _PALETTE:
        return frame_of(
            _image(header, [(name, named[name]) for name in (b"iCCP", b"PLTE", b"tRNS") if name in named], data)
        )

    def unpacked(rawmode: str) -> np.ndarray:
        image = _image(header, [], data)
        image.tile = [tile._replace(args=rawmode) for tile in image.tile]
        return np.asarray(image)

    if bits < 16 or colour_type == _GREY:
        frame = frame_of(_image(header, [], data))
    elif colour_type == _GREY_ALPHA:  # its four bytes fit four channels
        frame = unpacked("RGBA").view(">u2").astype(np.uint16)
    else:  # Pillow keeps each sample's high byte; told that the order is the other, it keeps the low one
        mode = "RGB" if colour_type == 2 else "RGBA"
        frame = unpacked(f"{mode};16B").astype(np.uint16) << 8 | unpacked(f"{mode};16L")
    if has_alpha(frame) or len(named.get(b"tRNS", b"")) != 2 * frame.shape[2]:
        return frame
    widening = np.iinfo(frame.dtype).max // (2**bits - 1)
    return keyed(frame, tuple(int(level) * widening for level in np.frombuffer(named[b"tRNS"], ">u2")))


def _play(file: BinaryIO, parts: list[_Part], named: dict[bytes, bytes]) -> Iterator[tuple[np.ndarray, float]]:
    """Each frame as it is shown, and for how many milliseconds."""
    canvas_width, canvas_height = IHDR.unpack(named[b"IHDR"])[:2]
    canvas = None
    for part in parts:
        _, width, height, left, top, delay, per_second, disposal, blend = FCTL.unpack(part.control or b"")
        if left + width > canvas_width or top + height > canvas_height:
            raise Unreadable("damaged: a frame lies outside the picture")
        stored = _decode(file, part, named, (width, height))
        patch, region = with_alpha(stored), np.s_[top : top + height, left : left + width]
        if canvas is None:
            canvas = np.zeros((canvas_height, canvas_width, patch.shape[2]), patch.dtype)
        shown = canvas.copy()
        shown[region] = _over(patch, canvas[region]) if blend else patch
        yield (
            shown if has_alpha(stored) or not shown[..., -1].all() else colour_of(shown),
            1000 * delay / (per_second or 100),
        )
        if disposal != _DISPOSE_TO_PREVIOUS:
            canvas = shown.copy()
        if disposal == _DISPOSE_TO_CLEAR:
            canvas[region] = 0


def _over(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    opaque = np.float32(np.iinfo(above.dtype).max)
    cover = above[..., -1:] / opaque
    rest = below[..., -1:] / opaque * (1 - cover)
    colour = (colour_of(above) * cover + colour_of(below) * rest) / np.maximum(cover + rest, 1e-12)
    return np.rint(np.dstack([colour, (cover + rest) * opaque])).astype(above.dtype)
