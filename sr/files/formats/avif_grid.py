"""Writing a large or deep AVIF with its metadata, which neither library can (ISO/IEC 23008-12, 6.6.2.3).

The AV1 encoder takes 40 bytes a pixel. So each cell of a grid is encoded as a file of its own, and the cells' data are
gathered under one new index.
"""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, product
from typing import BinaryIO

import numpy as np

from sr.files.metadata import Metadata
from sr.files.pixels import colour_of, has_alpha, size_of

_CELL_SIDE = 2048
_PRIMARY = 1  # items are numbered from 1, in order

Encoder = Callable[[np.ndarray], bytes]  # from a frame without alpha to a whole AVIF file


@dataclass(frozen=True)
class _Item:
    kind: bytes
    data: bytes
    properties: tuple[bytes, ...] = ()
    references: tuple[tuple[bytes, range], ...] = ()  # each a kind, and the numbers of other items
    content_type: bytes = b""
    hidden: bool = False


def write(file: BinaryIO, frame: np.ndarray, metadata: Metadata, encode: Encoder) -> None:
    primary = range(_PRIMARY, _PRIMARY + 1)
    profile = (box(b"colr", b"prof", metadata.icc),) if metadata.icc else ()
    items = _grid(colour_of(frame), encode, _PRIMARY, profile, ())
    if has_alpha(frame):
        role = box(b"auxC", bytes(4), b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha\0")
        items += _grid(frame[..., -1:], encode, len(items) + 1, (role,), ((b"auxl", primary),))
    items.append(_Item(b"Exif", bytes(4) + metadata.exif_block(), (), ((b"cdsc", primary),)))
    if metadata.xmp:
        items.append(_Item(b"mime", metadata.xmp, (), ((b"cdsc", primary),), b"application/rdf+xml\0"))

    brands = box(b"ftyp", b"avif", bytes(4), b"avifmif1miaf")
    start = len(brands) + len(_index(items, 0)) + 8
    file.writelines([brands, _index(items, start), box(b"mdat", *(item.data for item in items))])


def _grid(
    plane: np.ndarray, encode: Encoder, number: int, properties: tuple[bytes, ...], references: tuple
) -> list[_Item]:
    """The grid's item, which is to have this number, and then its cells."""
    width, height = size_of(plane)
    rows, columns = -(-height // _CELL_SIDE), -(-width // _CELL_SIDE)
    down, across = -(-height // rows), -(-width // columns)
    cells = []
    for top, left in product(range(0, height, down), range(0, width, across)):
        cell = plane[top : top + down, left : left + across]
        coded = encode(np.pad(cell, ((0, down - cell.shape[0]), (0, across - cell.shape[1]), (0, 0)), "edge"))
        size, depth, colour, codec = (_find(coded, name) for name in (b"ispe", b"pixi", b"colr", b"av1C"))
        cells.append(_Item(b"av01", _find(coded, b"mdat")[8:], (size, depth, colour, codec), hidden=True))
    if len(cells) == 1:  # libavif refuses a grid whose cells are under 64 pixels a side
        return [_Item(b"av01", cells[0].data, (*cells[0].properties, *properties), references)]
    layout = struct.pack(">2xBBHH", rows - 1, columns - 1, width, height)
    size = box(b"ispe", struct.pack(">4xII", width, height))
    its_cells = (b"dimg", range(number + 1, number + 1 + len(cells)))
    return [_Item(b"grid", layout, (size, depth, colour, *properties), (its_cells, *references)), *cells]


def _index(items: list[_Item], start: int) -> bytes:
    """The `meta` box, for items whose data follow one another from byte `start`."""
    properties = list(dict.fromkeys(part for item in items for part in item.properties))
    offsets = accumulate((len(item.data) for item in items), initial=start)
    places, entries, references, associations = [], [], [], []
    for (number, item), offset in zip(enumerate(items, _PRIMARY), offsets, strict=False):
        places.append(struct.pack(">HHHII", number, 0, 1, offset, len(item.data)))
        entries.append(box(b"infe", struct.pack(">B2xBH2x4sx", 2, item.hidden, number, item.kind), item.content_type))
        for kind, others in item.references:
            references.append(box(kind, struct.pack(f">HH{len(others)}H", number, len(others), *others)))
        if item.properties:
            # The top bit marks a property that a reader must understand.
            marks = [(properties.index(part) + 1) | (part[4:8] == b"av1C") << 7 for part in item.properties]
            associations.append(number.to_bytes(2) + bytes([len(marks), *marks]))
    return box(
        b"meta",
        bytes(4),
        box(b"hdlr", bytes(8), b"pict", bytes(13)),
        box(b"pitm", struct.pack(">4xH", _PRIMARY)),
        box(b"iloc", struct.pack(">4xBxH", 0x44, len(items)), *places),  # offsets and lengths of four bytes
        box(b"iinf", struct.pack(">4xH", len(items)), *entries),
        box(b"iref", bytes(4), *references),
        box(b"iprp", box(b"ipco", *properties), box(b"ipma", struct.pack(">4xI", len(associations)), *associations)),
    )


def box(name: bytes, *parts: bytes) -> bytes:
    return b"".join([(8 + sum(map(len, parts))).to_bytes(4), name, *parts])


def _find(coded: bytes, name: bytes) -> bytes:
    start = coded.index(name) - 4
    return coded[start : start + int.from_bytes(coded[start : start + 4])]
