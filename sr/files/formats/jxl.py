"""JPEG XL (ISO/IEC 18181). imagecodecs gives and takes only pixels, so the header and the boxes are read here."""

import os
import struct
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from typing import Any, BinaryIO

import imagecodecs
import numpy as np

from sr.files.colour import profile_from
from sr.files.contents import Contents, TimedFrames, Unreadable, to_full_range
from sr.files.formats import FORMATS, jpeg
from sr.files.formats.avif_grid import box
from sr.files.metadata import Metadata, extract_metadata
from sr.files.pixels import Size, by_bands, squeeze_grey, unpremultiply
from sr.imaging.light import GAMMAS, HLG, PQ, PRIMARIES, SRGB

SIGNATURES = (b"\xff\x0a", b"\0\0\0\x0cJXL ")
_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
# A number is one of four (least value, further bits).
_ENUM, _SIDE = ((0, 0), (1, 0), (2, 4), (18, 6)), ((1, 9), (1, 13), (1, 18), (1, 30))
_PREVIEW = ((1, 6), (65, 8), (321, 10), (1345, 12)), ((16, 0), (32, 0), (1, 5), (33, 9))
_LINEAR_TO_SRGB = (8 - 2) ^ (13 - 2)  # their codes, as `_ENUM` stores them
_COORDINATE = (0, 19), (2**19, 19), (2**20, 20), (2**21, 21)


class _Header:
    """The fields of SizeHeader and ImageMetadata, up to the colour encoding."""

    def __init__(self, codestream: bytes) -> None:
        self.stream, self.at = int.from_bytes(codestream[:2048], "little"), 16
        self.orientation, self.bits, self.premultiplied, self.lossy, self.size = 1, 8, False, True, self.sides()
        self.colours: dict[str, Any] = {}  # fields of `Metadata`
        if self.take():  # all as usual
            return
        if self.take():
            self.orientation, _ = 1 + self.take(3), self.take() and self.sides()
            if self.take():  # a preview's height, its ratio, and without one its width
                side = _PREVIEW[self.take()]
                _ = self.number(side), self.take(3) or self.number(side)
            if self.take():
                raise Unreadable("unsupported: an animation in JPEG XL; save it as APNG or WebP")
        self.bits, _ = self.depth(), self.take()
        for extra in range(self.number(((0, 0), (1, 0), (2, 4), (1, 12)))):
            if extra or (not (usual := self.take()) and self.number(_ENUM)):
                raise Unreadable("unsupported: a JPEG XL with channels other than colour and alpha")
            if not usual:
                _ = self.depth(), self.number(((0, 0), (3, 0), (4, 0), (1, 3)))
                self.take(8 * self.number(((0, 0), (0, 4), (16, 5), (48, 10))))
                self.premultiplied = bool(self.take())
        self.lossy = bool(self.take())
        self.colours = {} if self.take() else self.colour_encoding()

    def take(self, bits: int = 1) -> int:
        self.at += bits
        return self.stream >> self.at - bits & 2**bits - 1

    def number(self, choices: Sequence[tuple[int, int]]) -> int:
        least, bits = choices[self.take(2)]
        return least + self.take(bits)

    def sides(self) -> Size:
        side = (lambda: 8 * (self.take(5) + 1)) if self.take() else (lambda: self.number(_SIDE))
        height, ratio = side(), self.take(3)
        return height * _RATIOS[ratio - 1][0] // _RATIOS[ratio - 1][1] if ratio else side(), height

    def depth(self) -> int:
        floats, bits = self.take(), self.number(((8, 0), (10, 0), (12, 0), (1, 6)))
        self.take(4 * floats)
        return bits

    def points(self, count: int) -> list[float]:
        return [(n >> 1 ^ -(n & 1)) / 1e6 for n in (self.number(_COORDINATE) for _ in range(2 * count))]

    def colour_encoding(self) -> dict[str, Any]:
        profiled, grey = self.take(), self.number(_ENUM) == 1
        if profiled:  # which imagecodecs does not hand over; lossy pixels then come in linear sRGB
            return {"icc": profile_from(SRGB, 1, grey)} if self.lossy else {"left_out": ("the colour profile",)}
        white = self.points(1) if (code := self.number(_ENUM)) == 2 else PRIMARIES[11 if code == 11 else 12][:2]
        primaries = 1 if grey else self.number(_ENUM)
        points = [*white, *(self.points(3) if primaries == 2 else PRIMARIES.get(primaries, SRGB)[2:])]
        if self.take():
            return {"icc": profile_from(points, 1e7 / self.take(24), grey)}
        if (transfer := self.number(_ENUM)) in (PQ, HLG):
            return {"hdr": (12 if primaries == 11 else primaries, transfer)}
        return {"icc": profile_from(points, GAMMAS.get(transfer), grey)}


def _boxes(data: bytes) -> dict[bytes, bytes]:
    boxes, start = ({b"jxlc": data}, len(data)) if data.startswith(SIGNATURES[0]) else ({}, 0)
    while start < len(data):
        length, name = struct.unpack_from(">I4s", data, start)
        skip, length = (16, int.from_bytes(data[start + 8 : start + 16])) if length == 1 else (8, length or len(data))
        content, start = data[start + skip : start + length], start + max(8, length)
        if name == b"brob":  # another box, compressed
            name, content = content[:4], bytes(imagecodecs.brotli_decode(content[4:], out=2**24))
        name, content = (b"jxlc", content[4:]) if name == b"jxlp" else (name, content)
        boxes[name] = boxes.get(name, b"") + content[: 2048 if name == b"jxlc" else None]
    return boxes


def read(file: BinaryIO) -> Contents:
    boxes = _boxes(data := file.read())
    header, tags = _Header(boxes[b"jxlc"]), boxes.get(b"Exif", b"")
    if b"jbrd" in boxes and header.size[0] * header.size[1] < 2**28:  # a packed JPEG, which has its profile within
        contents = jpeg.read(BytesIO(imagecodecs.jpegxl_decode_jpeg(data, numthreads=1)))
        return replace(contents, metadata=replace(contents.metadata, format=FORMATS["jxl"]))
    metadata, _ = extract_metadata({"exif": tags[4 + int.from_bytes(tags[:4]) :], "xmp": boxes.get(b"xml ")})
    metadata = replace(metadata, format=FORMATS["jxl"], lossless=not header.lossy, **header.colours)
    metadata = metadata.with_left_out({"the HDR gain map": b"jhgm" in boxes})

    def frames() -> TimedFrames:
        frame = to_full_range(np.atleast_3d(imagecodecs.jpegxl_decode(data, keeporientation=True)), header.bits)
        yield by_bands(unpremultiply, frame) if header.premultiplied else frame, None

    return Contents.from_stored(header.size, 1, header.orientation, metadata, frames())


def write(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    pixels, deep = squeeze_grey(frames[0]), frames[0].itemsize > 1
    lossy = {"level": metadata.quality or 95, "effort": 3}
    how: Any = {"lossless": True, "effort": 2} if deep or metadata.lossless else lossy
    coded = bytearray(imagecodecs.jpegxl_encode(pixels, usecontainer=True, numthreads=os.cpu_count(), **how))
    if deep:  # imagecodecs calls all 16-bit pixels linear: the header's last four bits become sRGB's code instead
        header = _Header(head := bytes(coded[(start := coded.index(SIGNATURES[0], 40)) : start + 64]))
        coded[start : start + 64] = (header.stream ^ _LINEAR_TO_SRGB << header.at - 4).to_bytes(len(head), "little")
    file.writelines([coded, box(b"Exif", bytes(4), metadata.exif_block())])
    file.write(box(b"xml ", metadata.xmp) if metadata.xmp else b"")
    return []
