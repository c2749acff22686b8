"""Read and make the nested boxes of which AVIF, HEIF, JPEG XL and JPEG 2000 files consist (ISO/IEC 14496-12, 4.2)."""

import struct
from collections.abc import Iterator

VERSION_AND_FLAGS = 4  # bytes, at the start of the content of a "full box"

_HEADER = struct.Struct(">I4s")  # length and name
_LONG_HEADER = struct.Struct(">I4sQ")
# Two lengths have a special meaning.
_TO_THE_END = 0
_LONG_LENGTH_FOLLOWS = 1
# These boxes have so many bytes of their own before the boxes that they contain.
_BYTES_BEFORE_CHILDREN = {b"meta": 4, b"stsd": 8, b"av01": 78}


def iter_boxes(data: bytes | memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """Yield the name and the content of each box in `data`. A content is a view, not a copy."""
    view = memoryview(data)
    start = 0
    while start + _HEADER.size <= len(view):
        length, name = _HEADER.unpack_from(view, start)
        header_length = _HEADER.size
        if length == _LONG_LENGTH_FOLLOWS:
            _, _, length = _LONG_HEADER.unpack_from(view, start)
            header_length = _LONG_HEADER.size
        elif length == _TO_THE_END:
            length = len(view) - start
        if length < header_length:  # The file is damaged from here on.
            return
        yield name, view[start + header_length : start + length]
        start += length


def find_all(data: bytes | memoryview, *path: bytes) -> Iterator[memoryview]:
    """Yield the content of each box that a path of names leads to. Of a box that holds boxes, yield just those."""
    wanted, *deeper = path
    for name, content in iter_boxes(data):
        if name != wanted:
            continue
        content = content[_BYTES_BEFORE_CHILDREN.get(name, 0) :]
        if deeper:
            yield from find_all(content, *deeper)
        else:
            yield content


def find(data: bytes | memoryview, *path: bytes) -> memoryview:
    """Return the first content that `find_all` yields, or an empty one."""
    return next(find_all(data, *path), memoryview(b""))


def make_box(name: bytes, *parts: bytes | memoryview) -> bytes:
    """Make a box whose content is the parts, one after another."""
    length = _HEADER.size + sum(len(part) for part in parts)
    return b"".join([_HEADER.pack(length, name), *parts])


def make_full_box(name: bytes, *parts: bytes, version: int = 0, flags: int = 0) -> bytes:
    """Make a box whose content begins with a version and flags."""
    return make_box(name, version.to_bytes(1), flags.to_bytes(3), *parts)
