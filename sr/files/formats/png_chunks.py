"""Read and write the chunks of which a PNG file consists."""

import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from sr.files.contents import Unreadable

SIGNATURE = b"\x89PNG\r\n\x1a\n"

Chunk = tuple[bytes, bytes]  # its name and its data

_HEADER = struct.Struct(">I4s")  # the data's length, and the name
_CHECKSUM_BYTES = 4
_PIXEL_CHUNKS = (b"IDAT", b"fdAT")
# Damage to these changes the picture. Viewers overlook damage to any other.
_VITAL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"acTL", b"fcTL", *_PIXEL_CHUNKS)


def read_chunks(file: BinaryIO, skip_pixels: bool = False) -> Iterator[Chunk]:
    """Yield each chunk before the closing one. With `skip_pixels`, the chunks of pixels come without their data."""
    file_length = file.seek(0, os.SEEK_END)
    start = len(SIGNATURE)
    while start + _HEADER.size + _CHECKSUM_BYTES <= file_length:
        file.seek(start)
        length, name = _HEADER.unpack(file.read(_HEADER.size))
        if name == b"IEND":
            return
        start += _HEADER.size + length + _CHECKSUM_BYTES
        if start > file_length:
            raise Unreadable("truncated")
        if skip_pixels and name in _PIXEL_CHUNKS:
            yield name, b""
            continue
        data = file.read(length)
        if data and name in _VITAL_CHUNKS and file.read(_CHECKSUM_BYTES) != _checksum(name, data):
            raise Unreadable("damaged: a checksum is wrong")
        yield name, data


def write_chunks(file: BinaryIO, chunks: Iterable[Chunk]) -> None:
    """Write a whole file: the signature, the chunks, and the closing chunk."""
    file.write(SIGNATURE)
    for name, data in chunks:
        _write_chunk(file, name, data)
    _write_chunk(file, b"IEND", b"")


def _write_chunk(file: BinaryIO, name: bytes, data: bytes) -> None:
    file.writelines([_HEADER.pack(len(data), name), data, _checksum(name, data)])


def _checksum(name: bytes, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(name)).to_bytes(_CHECKSUM_BYTES)
