"""Read the properties of an AVIF picture that Pillow does not report (ISO/IEC 23008-12, 6.5)."""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from io import BytesIO

from sr.files.formats.boxes import VERSION_AND_FLAGS, find, find_all, iter_boxes
from sr.files.pixels import Size

Property = tuple[bytes, memoryview]  # a box's name and content

_CODE_POINTS = struct.Struct(">4sHH")  # "nclx", primaries and transfer function
_CLEAN_APERTURE = struct.Struct(">IIIIiIiI")  # width, height, and the centre's two offsets, each as a fraction
# One byte of the AV1 configuration has the flags for the depth.
_DEPTH_BYTE = 2
_HIGH_BIT_DEPTH = 0x40
_TWELVE_BITS = 0x20


@dataclass(frozen=True)
class Crop:
    """The rectangle of the stored picture that is to be shown, in pixels."""

    left: int
    top: int
    width: int
    height: int

    @property
    def size(self) -> Size:
        return self.width, self.height


@dataclass(frozen=True)
class Properties:
    """What a file says of its main picture, beyond what Pillow reports."""

    bits: int
    code_points: tuple[int, int] | None  # of the primaries and the transfer function, by ITU-T H.273
    crop: Crop | None
    has_gain_map: bool


def read_properties(data: bytes, size: Size, animated: bool) -> Properties:
    """Read the properties of the main picture or animation in a file. `size` is its size as it is stored."""
    meta = find(data, b"meta")
    all_properties = list(iter_boxes(find(meta, b"iprp", b"ipco")))
    of_still = [all_properties[index] for index in _primary_property_indices(meta)]
    of_track = _track_properties(data)
    own = of_track + of_still if animated else of_still + of_track
    return Properties(
        bits=_bit_depth(own + all_properties),  # In a grid, only the cells have an AV1 configuration.
        code_points=_code_points(own),
        crop=_crop(own, size),
        has_gain_map=b"tmap" in bytes(find(data, b"ftyp")) or b"tmap" in bytes(find(meta, b"iinf")),
    )


def _primary_property_indices(meta: memoryview) -> Iterator[int]:
    """Yield the index, from 0, of each property that belongs to the primary item, and not to a thumbnail or alpha."""
    primary_item = int.from_bytes(find(meta, b"pitm")[VERSION_AND_FLAGS:])
    for associations in find_all(meta, b"iprp", b"ipma"):
        stream = BytesIO(associations)
        version = int.from_bytes(stream.read(1))
        flags = int.from_bytes(stream.read(3))
        item_bytes = 2 if version == 0 else 4
        number_bytes = 2 if flags & 1 else 1
        essential_bit = 1 << (8 * number_bytes - 1)
        item_count = int.from_bytes(stream.read(4))
        for _ in range(item_count):
            item = int.from_bytes(stream.read(item_bytes))
            (property_count,) = stream.read(1)
            for _ in range(property_count):
                number = int.from_bytes(stream.read(number_bytes)) & ~essential_bit
                if item == primary_item and number > 0:  # Properties are numbered from 1, and 0 stands for none.
                    yield number - 1


def _track_properties(data: bytes) -> list[Property]:
    """Return the properties of an animation's colour track, which is the one that is auxiliary to no other."""
    for track in find_all(data, b"moov", b"trak"):
        description = find(track, b"mdia", b"minf", b"stbl", b"stsd", b"av01")
        if description and not find(track, b"tref", b"auxl"):
            return list(iter_boxes(description))
    return []


def _bit_depth(properties: list[Property]) -> int:
    """Return the bits of each sample, by the first AV1 configuration."""
    for name, content in properties:
        if name == b"av1C":
            if not content[_DEPTH_BYTE] & _HIGH_BIT_DEPTH:
                return 8
            return 12 if content[_DEPTH_BYTE] & _TWELVE_BITS else 10
    return 8


def _code_points(properties: list[Property]) -> tuple[int, int] | None:
    """Return the primaries and the transfer function, if the colours are stated in numbers."""
    for name, content in properties:
        if name == b"colr" and bytes(content).startswith(b"nclx"):
            _, primaries, transfer = _CODE_POINTS.unpack_from(content)
            return primaries, transfer
    return None


def _crop(properties: list[Property], size: Size) -> Crop | None:
    """Return the "clean aperture" if it is a proper part of the picture. Viewers ignore any other."""
    aperture = next((content for name, content in properties if name == b"clap"), None)
    if aperture is None:
        return None
    numbers = _CLEAN_APERTURE.unpack_from(aperture)
    numerators = numbers[0::2]
    denominators = numbers[1::2]
    if 0 in denominators:
        return None
    width, height, x_offset, y_offset = map(Fraction, numerators, denominators)
    full_width, full_height = size
    crop = Crop(
        left=math.floor(x_offset + (full_width - width) / 2),
        top=math.floor(y_offset + (full_height - height) / 2),
        width=round(width),
        height=round(height),
    )
    fits_across = 0 <= crop.left < crop.left + crop.width <= full_width
    fits_down = 0 <= crop.top < crop.top + crop.height <= full_height
    return crop if fits_across and fits_down and crop.size != size else None
