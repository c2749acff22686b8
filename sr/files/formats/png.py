"""PNG and APNG. The pixels are the libraries'; the chunks are walked here, to find metadata without decoding."""

import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from io import BytesIO
from itertools import count
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import Image

from sr.files.animation import SubFrame, composite
from sr.files.colour import profile_from
from sr.files.contents import Contents, TimedFrames, Unreadable, frame_from_pillow
from sr.files.formats import FORMATS
from sr.files.metadata import Metadata, extract_metadata
from sr.files.pixels import Size, size_of, squeeze_grey
from sr.imaging.light import SRGB

SIGNATURE = b"\x89PNG\r\n\x1a\n"
TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_COLOUR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI")
_TEXT_KEPT_ELSEWHERE = (b"Software\0", b"Comment\0", b"XML:com.adobe.xmp\0", b"Raw profile type", b"exif:")
_FCTL = struct.Struct(">IIIIIHHBB")  # sequence, width, height, left, top, delay as a fraction, disposal, blending

Chunk = tuple[bytes, bytes]  # its name and data


def read(file: BinaryIO) -> Contents:
    chunks = [(name, data) for name, data in _chunks(file, pixels=False) if name != b"fdAT"]
    named = dict(chunks)
    if b"IDAT" not in named:
        raise Unreadable("truncated")
    size, frames = struct.unpack_from(">II", named[b"IHDR"]), sum(name == b"fcTL" for name, _ in chunks)
    promised, loop = struct.unpack(">II", named.get(b"acTL", bytes(8)))
    if frames < promised:
        raise Unreadable("truncated")
    described = [chunk for chunk in chunks if chunk[0] in (*TEXT_CHUNKS, b"iCCP", b"eXIf", b"pHYs")]
    info = Image.open(BytesIO(_file(named, (1, 1), [*described, (b"IDAT", b"")])), formats=["PNG"]).info
    metadata, orientation = extract_metadata(info | {"comment": info.get("Comment")})
    kept = [c for c in chunks if c[0] in (*TEXT_CHUNKS, *_COLOUR_CHUNKS) and not c[1].startswith(_TEXT_KEPT_ELSEWHERE)]
    metadata = replace(_with_colours(metadata, named), format=FORMATS["png"], png_chunks=tuple(kept), loop=loop)
    raw_iptc = {"Raw profile type iptc", "Raw profile type 8bim"} & info.keys()
    metadata = metadata.with_left_out({"the content credentials": b"caBX" in named, "the IPTC record": raw_iptc})

    def decoded() -> TimedFrames:
        if promised:
            yield from composite(size, _patches(file, named))
        else:
            yield _decode(named, size, [data for name, data in _chunks(file) if name == b"IDAT"]), None

    return Contents.from_stored(size, frames if promised else 1, orientation, metadata, decoded())


def _with_colours(metadata: Metadata, named: dict[bytes, bytes]) -> Metadata:
    if len(named.get(b"cICP", b"")) == 4:
        return metadata.with_code_points(*named[b"cICP"][:2])
    if metadata.icc or b"sRGB" in named:
        return metadata
    stored = int.from_bytes(named.get(b"gAMA", b"")) / 1e5
    gamma = 1 / stored if 0.1 < stored < 10 and abs(stored - 1 / 2.2) > 0.01 else None
    points = [n / 1e5 for n in struct.unpack(">8I", named[b"cHRM"])] if len(named.get(b"cHRM", b"")) == 32 else SRGB
    return replace(metadata, icc=profile_from(points, gamma, grey=not named[b"IHDR"][9] & 2))


def _chunks(file: BinaryIO, pixels: bool = True) -> Iterator[Chunk]:
    """Without `pixels`, their chunks come empty."""
    end, start = file.seek(0, 2), file.seek(len(SIGNATURE))
    while start + 12 <= end:
        length, name = struct.unpack(">I4s", file.read(8))
        if name == b"IEND":
            return
        if (start := start + 12 + length) > end:
            raise Unreadable("truncated")
        data = file.read(length if pixels or name not in (b"IDAT", b"fdAT") else 0)
        vital = name[:1].isupper() or name in (b"tRNS", b"acTL", b"fcTL", b"fdAT")
        if data and vital and zlib.crc32(data, zlib.crc32(name)).to_bytes(4) != file.read(4):
            raise Unreadable("damaged: a checksum is wrong")
        file.seek(start)
        yield name, data


def _patches(file: BinaryIO, named: dict[bytes, bytes]) -> Iterator[SubFrame]:
    frames: list[tuple[bytes, list[bytes]]] = [(b"", [])]  # first, any stand-in for viewers that cannot animate
    for name, data in _chunks(file):
        if name == b"fcTL":
            frames.append((data, []))
        elif name in (b"IDAT", b"fdAT"):
            frames[-1][1].append(data[4:] if name == b"fdAT" else data)
    for control, parts in frames[1:]:
        _, width, height, left, top, delay, per_second, disposal, blend = _FCTL.unpack(control)
        if any(np.add((left, top), (width, height)) > struct.unpack_from(">II", named[b"IHDR"])):
            raise Unreadable("damaged: a frame lies outside the picture")
        pixels = _decode(named, (width, height), parts)
        yield SubFrame(pixels, left, top, 1000 * delay / (per_second or 100), disposal, bool(blend))


def _decode(named: dict[bytes, bytes], size: Size, parts: list[bytes]) -> np.ndarray:
    bits, colour_type = named[b"IHDR"][8:10]
    needed = (b"iCCP", b"PLTE", b"tRNS") if colour_type == 3 else (b"tRNS",)
    chunks = [*((name, named[name]) for name in needed if name in named), (b"IDAT", b"".join(parts))]
    # Pillow narrows 16-bit colour, and misses a transparent colour of under 8 bits.
    if bits == 16 or (b"tRNS" in named and colour_type != 3):
        return np.atleast_3d(imagecodecs.png_decode(_file(named, size, chunks)))
    return frame_from_pillow(Image.open(BytesIO(_file(named, size, chunks)), formats=["PNG"]))


def _file(named: dict[bytes, bytes], size: Size, chunks: list[Chunk]) -> bytes:
    return b"".join(_packed([(b"IHDR", struct.pack(">II", *size) + named[b"IHDR"][8:]), *chunks]))


def _packed(chunks: Iterable[Chunk]) -> Iterator[bytes]:
    yield SIGNATURE
    for name, data in chunks:
        yield b"".join([len(data).to_bytes(4), name, data, zlib.crc32(data, zlib.crc32(name)).to_bytes(4)])
    yield b"\0\0\0\0IEND\xaeB`\x82"


def write(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    def chunks() -> Iterator[Chunk]:
        sequence = count()
        for index, frame in enumerate(frames):
            # What Paeth leaves of a photograph has no repeats worth searching for: runs alone do as well, far sooner.
            how = {"strategy": imagecodecs.PNG.STRATEGY.RLE, "filter": imagecodecs.PNG.FILTER.PAETH}
            coded = _chunks(BytesIO(imagecodecs.png_encode(squeeze_grey(frame), 1, **how)))
            header = next(coded)
            if not index:
                yield from (header, *_metadata_chunks(metadata))
                yield from [(b"acTL", struct.pack(">II", len(frames), metadata.loop))] * (len(frames) > 1)
            if len(frames) > 1:
                seconds = min(metadata.durations[index] / 1000, 65535)  # as a fraction of two 16-bit numbers
                delay = Fraction(seconds).limit_denominator(int(65535 / max(seconds, 1))).as_integer_ratio()
                yield b"fcTL", _FCTL.pack(next(sequence), *size_of(frame), 0, 0, *delay, 0, 0)
            for data in (data for name, data in coded if name == b"IDAT"):
                yield (b"fdAT", next(sequence).to_bytes(4) + data) if index else (b"IDAT", data)

    file.writelines(_packed(chunks()))
    return []


def _metadata_chunks(metadata: Metadata) -> Iterator[Chunk]:
    yield b"tEXt", b"Software\0" + metadata.software.encode("latin-1", "replace")
    yield from metadata.png_chunks
    if metadata.hdr and b"cICP" not in dict(metadata.png_chunks):
        yield b"cICP", bytes([*metadata.hdr, 0, 1])
    if metadata.icc:
        yield b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.icc)
    if metadata.dpi:
        yield b"pHYs", struct.pack(">IIB", *(round(dots / 0.0254) for dots in metadata.dpi), 1)
    if metadata.exif:
        yield b"eXIf", metadata.exif_block()
    if metadata.xmp:
        yield b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + metadata.xmp
    if metadata.comment:
        yield b"iTXt", b"Comment\0\0\0\0\0" + metadata.comment.decode(errors="replace").encode()
