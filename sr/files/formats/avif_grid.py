"""Write a large or deep AVIF with its metadata, which neither library can (ISO/IEC 23008-12, 6.6.2.3).

The AV1 encoder needs 40 bytes for each pixel. So each cell of a grid is encoded as a file of its own, and the cells'
data are gathered under one new index.
"""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import BinaryIO

import numpy as np

from sr.files.formats.boxes import find, make_box, make_full_box
from sr.files.metadata import Metadata
from sr.files.pixels import colour_of, has_alpha, size_of

_CELL_SIDE = 2048
_PRIMARY = 1  # Items are numbered from 1, in the order of their list.
_ALPHA_ROLE = b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha\0"
_ESSENTIAL = 0x80  # This bit of a property's number says that a reader must understand the property.
_FOUR_BYTE_OFFSETS_AND_LENGTHS = b"\x44\x00"

Encoder = Callable[[np.ndarray], bytes]  # from a frame without alpha to a whole AVIF file
Property = tuple[bytes, bytes]  # a box's name and content
Reference = tuple[bytes, list[int]]  # its kind, and the numbers of the items that it points to


@dataclass(frozen=True)
class _Item:
    """One entry of the file: a coded picture, a grid of them, or a block of metadata."""

    kind: bytes
    data: bytes
    properties: tuple[Property, ...] = ()
    references: tuple[Reference, ...] = ()
    content_type: bytes = b""
    hidden: bool = False


def write(file: BinaryIO, frame: np.ndarray, metadata: Metadata, encode: Encoder) -> None:
    """Write a still picture, whose cells are each compressed by `encode`."""
    items = _encode_plane(colour_of(frame), encode, first_number=_PRIMARY)
    if metadata.icc:
        profile = (b"colr", b"prof" + metadata.icc)
        items[0] = replace(items[0], properties=(*items[0].properties, profile))
    if has_alpha(frame):
        alpha, *cells = _encode_plane(frame[..., -1:], encode, first_number=len(items) + 1)
        role = (b"auxC", bytes(4) + _ALPHA_ROLE)  # The zeros are a version and flags.
        is_auxiliary = (b"auxl", [_PRIMARY])
        alpha = replace(alpha, properties=(*alpha.properties, role), references=(*alpha.references, is_auxiliary))
        items += [alpha, *cells]

    describes_primary = ((b"cdsc", [_PRIMARY]),)
    exif = bytes(4) + metadata.exif_block()  # The zeros are the offset of the TIFF header.
    items.append(_Item(b"Exif", exif, references=describes_primary))
    if metadata.xmp:
        items.append(_Item(b"mime", metadata.xmp, references=describes_primary, content_type=b"application/rdf+xml\0"))

    file_type = make_box(b"ftyp", b"avif", bytes(4), b"avif", b"mif1", b"miaf")
    # The index comes before the data that it points to. Its own length does not depend on where they start.
    data_start = len(file_type) + len(_make_index(items, 0)) + len(make_box(b"mdat"))
    file.write(file_type)
    file.write(_make_index(items, data_start))
    file.write(make_box(b"mdat", *(item.data for item in items)))


def _encode_plane(plane: np.ndarray, encode: Encoder, first_number: int) -> list[_Item]:
    """Encode colour or alpha. The first item stands for the whole, and any others are its cells."""
    width, height = size_of(plane)
    rows = math.ceil(height / _CELL_SIDE)
    columns = math.ceil(width / _CELL_SIDE)
    cell_height = math.ceil(height / rows)
    cell_width = math.ceil(width / columns)

    cells = []
    for top, left in product(range(0, height, cell_height), range(0, width, cell_width)):
        pixels = plane[top : top + cell_height, left : left + cell_width]
        padding = ((0, cell_height - pixels.shape[0]), (0, cell_width - pixels.shape[1]), (0, 0))
        cells.append(_extract_picture(encode(np.pad(pixels, padding, mode="edge"))))
    if len(cells) == 1:  # libavif refuses a grid whose cells are under 64 pixels a side.
        return cells

    # The padding bytes stand for a version and flags.
    layout = struct.pack(">2xBBHH", rows - 1, columns - 1, width, height)
    size = (b"ispe", struct.pack(">4xII", width, height))
    depth_and_colours = [(name, content) for name, content in cells[0].properties if name in (b"pixi", b"colr")]
    cell_numbers = list(range(first_number + 1, first_number + 1 + len(cells)))
    grid = _Item(b"grid", layout, properties=(size, *depth_and_colours), references=((b"dimg", cell_numbers),))
    return [grid, *(replace(cell, hidden=True) for cell in cells)]


def _extract_picture(avif_file: bytes) -> _Item:
    """Take the coded picture out of a file that holds nothing else, with its size, depth, colours and codec."""
    container = find(avif_file, b"meta", b"iprp", b"ipco")
    properties = tuple((name, bytes(find(container, name))) for name in (b"ispe", b"pixi", b"colr", b"av1C"))
    return _Item(b"av01", bytes(find(avif_file, b"mdat")), properties)


def _make_index(items: list[_Item], data_start: int) -> bytes:
    """Make the `meta` box, for items whose data follow one another from byte `data_start` of the file."""
    return make_full_box(
        b"meta",
        make_full_box(b"hdlr", struct.pack(">4x4s13x", b"pict")),
        make_full_box(b"pitm", _PRIMARY.to_bytes(2)),
        _make_locations(items, data_start),
        _make_descriptions(items),
        _make_references(items),
        _make_properties(items),
    )


def _make_locations(items: list[_Item], data_start: int) -> bytes:
    """Make the box that says where each item's data lie."""
    in_this_file = 0
    extent_count = 1
    entries = []
    offset = data_start
    for number, item in enumerate(items, _PRIMARY):
        entries.append(struct.pack(">HHHII", number, in_this_file, extent_count, offset, len(item.data)))
        offset += len(item.data)
    return make_full_box(b"iloc", _FOUR_BYTE_OFFSETS_AND_LENGTHS, len(items).to_bytes(2), *entries)


def _make_descriptions(items: list[_Item]) -> bytes:
    """Make the box that says of what kind each item is."""
    entries = []
    for number, item in enumerate(items, _PRIMARY):
        fields = struct.pack(">H2x4sx", number, item.kind)  # The padding says that it has no protection and no name.
        entries.append(make_full_box(b"infe", fields, item.content_type, version=2, flags=int(item.hidden)))
    return make_full_box(b"iinf", len(items).to_bytes(2), *entries)


def _make_references(items: list[_Item]) -> bytes:
    """Make the box that says which items belong to which."""
    entries = []
    for number, item in enumerate(items, _PRIMARY):
        for kind, targets in item.references:
            entries.append(make_box(kind, struct.pack(f">HH{len(targets)}H", number, len(targets), *targets)))
    return make_full_box(b"iref", *entries)


def _make_properties(items: list[_Item]) -> bytes:
    """Make the box that lists each distinct property once, and then each item's properties by their numbers."""
    numbers: dict[Property, int] = {}
    associations = []
    for item_number, item in enumerate(items, _PRIMARY):
        if not item.properties:
            continue
        own_numbers = []
        for name, content in item.properties:
            number = numbers.setdefault((name, content), len(numbers) + 1)
            own_numbers.append(number | _ESSENTIAL if name == b"av1C" else number)
        associations.append(item_number.to_bytes(2) + bytes([len(own_numbers), *own_numbers]))
    return make_box(
        b"iprp",
        make_box(b"ipco", *(make_box(name, content) for name, content in numbers)),
        make_full_box(b"ipma", len(associations).to_bytes(4), *associations),
    )
