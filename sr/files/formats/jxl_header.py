"""Parse the header of a JPEG XL codestream (ISO/IEC 18181-1), up to its colour encoding.

The old imagecodecs reports nothing of it. The new one reports all but whether alpha is premultiplied.
"""

from dataclasses import dataclass, replace

from sr.files.colour import profile_from, profile_with_curve
from sr.files.contents import Unreadable
from sr.files.pixels import UPRIGHT, Size
from sr.imaging.light import (
    BT709_PRIMARIES,
    BT709_TRANSFER,
    DCI_P3_PRIMARIES,
    DISPLAY_P3_PRIMARIES,
    GAMMAS,
    HLG,
    PQ,
    PRIMARIES,
    SRGB,
    Hdr,
    bt709_to_linear,
)

HEADER_BYTES = 2048  # No header that we accept is longer.
UNSUPPORTED_ANIMATION = "unsupported: an animation in JPEG XL; save it as APNG or WebP"
UNSUPPORTED_CHANNELS = "unsupported: a JPEG XL with channels other than colour and alpha"

# Most numbers are stored as two bits that choose among four (least value, count of further bits), and those bits.
_Coding = tuple[tuple[int, int], ...]
_ENUM = ((0, 0), (1, 0), (2, 4), (18, 6))
_SIDE = ((1, 9), (1, 13), (1, 18), (1, 30))
_PREVIEW_SIDE = ((1, 6), (65, 8), (321, 10), (1345, 12))
_PREVIEW_SIDE_IN_EIGHTS = ((16, 0), (32, 0), (1, 5), (33, 9))
_INTEGER_BITS = ((8, 0), (10, 0), (12, 0), (1, 6))
_FLOAT_BITS = ((32, 0), (16, 0), (24, 0), (1, 6))
_CHANNEL_COUNT = ((0, 0), (1, 0), (2, 4), (1, 12))
_CHANNEL_SHIFT = ((0, 0), (3, 0), (4, 0), (1, 3))
_NAME_LENGTH = ((0, 0), (0, 4), (16, 5), (48, 10))
_COORDINATE = ((0, 19), (2**19, 19), (2**20, 20), (2**21, 21))

_SIGNATURE_BITS = 16
_ASPECT_RATIOS = {1: (1, 1), 2: (12, 10), 3: (4, 3), 4: (3, 2), 5: (16, 9), 6: (5, 4), 7: (2, 1)}
_ALPHA_CHANNEL = 0
_GREY_SPACE = 1
_CUSTOM = 2  # Of a white point or of primaries, this says that coordinates follow.
_D65 = SRGB[:2]
_WHITE_POINTS = {1: _D65, 10: (1 / 3, 1 / 3), 11: PRIMARIES[DCI_P3_PRIMARIES][:2]}


@dataclass(frozen=True)
class Header:
    """What a JPEG XL says of its picture. The colours are sRGB unless one of the last three fields says otherwise."""

    size: Size  # as it is stored
    orientation: int = UPRIGHT
    bits: int = 8
    grey: bool = False
    has_alpha: bool = False
    premultiplied: bool = False
    lossy: bool = True
    icc: bytes | None = None
    hdr: Hdr | None = None
    has_unread_profile: bool = False  # whether the file embeds an ICC profile that `icc` does not hold


class _BitReader:
    """Reads the fields of a codestream, whose bits run from the least significant of each byte."""

    def __init__(self, data: bytes) -> None:
        self._remaining = int.from_bytes(data, "little")

    def bits(self, count: int) -> int:
        value = self._remaining & ((1 << count) - 1)
        self._remaining >>= count
        return value

    def flag(self) -> bool:
        return self.bits(1) == 1

    def number(self, coding: _Coding) -> int:
        least, further_bits = coding[self.bits(2)]
        return least + self.bits(further_bits)


def parse_header(codestream: bytes) -> Header:
    """Parse the start of a codestream. Refuse an animation, and channels other than colour and alpha."""
    reader = _BitReader(codestream[:HEADER_BYTES])
    reader.bits(_SIGNATURE_BITS)
    size = _read_size(reader)
    all_default = reader.flag()
    if all_default:
        return Header(size)

    has_extra_fields = reader.flag()
    orientation = _read_extra_fields(reader) if has_extra_fields else UPRIGHT
    bits = _read_bit_depth(reader)
    reader.flag()  # whether 16-bit buffers are enough for the decoder
    extra_channels = reader.number(_CHANNEL_COUNT)
    if extra_channels > 1:
        raise Unreadable(UNSUPPORTED_CHANNELS)
    has_alpha = extra_channels == 1
    premultiplied = _read_alpha_channel(reader) if has_alpha else False
    lossy = reader.flag()  # The standard calls this `xyb_encoded`.
    header = Header(size, orientation, bits, has_alpha=has_alpha, premultiplied=premultiplied, lossy=lossy)
    return _read_colour_encoding(reader, header)


def hdr_code_points(primaries: int, transfer: int) -> Hdr:
    """Convert JPEG XL's code points for HDR to those of ITU-T H.273, whose code for P3 includes the white point."""
    return (DISPLAY_P3_PRIMARIES if primaries == DCI_P3_PRIMARIES else primaries), transfer


def _read_size(reader: _BitReader) -> Size:
    """Read a width and a height."""
    in_eights = reader.flag()

    def read_side() -> int:
        return 8 * (reader.bits(5) + 1) if in_eights else reader.number(_SIDE)

    height = read_side()
    ratio = _ASPECT_RATIOS.get(reader.bits(3))
    if ratio is None:
        return read_side(), height
    numerator, denominator = ratio
    return height * numerator // denominator, height


def _read_extra_fields(reader: _BitReader) -> int:
    """Read the fields that most files omit, and return the orientation, which is numbered as in EXIF."""
    orientation = 1 + reader.bits(3)
    has_intrinsic_size = reader.flag()
    if has_intrinsic_size:
        _read_size(reader)
    has_preview = reader.flag()
    if has_preview:
        coding = _PREVIEW_SIDE_IN_EIGHTS if reader.flag() else _PREVIEW_SIDE
        reader.number(coding)  # the height
        if reader.bits(3) not in _ASPECT_RATIOS:
            reader.number(coding)  # the width
    has_animation = reader.flag()
    if has_animation:
        raise Unreadable(UNSUPPORTED_ANIMATION)
    return orientation


def _read_bit_depth(reader: _BitReader) -> int:
    """Read the bits of each sample."""
    is_float = reader.flag()
    if not is_float:
        return reader.number(_INTEGER_BITS)
    bits = reader.number(_FLOAT_BITS)
    reader.bits(4)  # the bits of the exponent
    return bits


def _read_alpha_channel(reader: _BitReader) -> bool:
    """Read the description of an extra channel, which must be alpha, and return whether it is premultiplied."""
    all_default = reader.flag()
    if all_default:
        return False
    if reader.number(_ENUM) != _ALPHA_CHANNEL:
        raise Unreadable(UNSUPPORTED_CHANNELS)
    _read_bit_depth(reader)
    reader.number(_CHANNEL_SHIFT)
    name_length = reader.number(_NAME_LENGTH)
    reader.bits(8 * name_length)
    return reader.flag()


def _read_colour_encoding(reader: _BitReader, header: Header) -> Header:
    """Read the colour encoding, and return the header with it."""
    is_srgb = reader.flag()
    if is_srgb:
        return header
    has_profile = reader.flag()
    grey = reader.number(_ENUM) == _GREY_SPACE
    header = replace(header, grey=grey)
    if has_profile:  # It follows the header, compressed in a way that only a whole decoder can undo.
        return replace(header, has_unread_profile=True)

    white_code = reader.number(_ENUM)
    white = _read_coordinates(reader, 2) if white_code == _CUSTOM else _WHITE_POINTS.get(white_code, _D65)
    primaries_code = BT709_PRIMARIES if grey else reader.number(_ENUM)
    if primaries_code == _CUSTOM:
        chromaticities = (*white, *_read_coordinates(reader, 6))
    else:
        _, _, *red_green_blue = PRIMARIES.get(primaries_code, SRGB)
        chromaticities = (*white, *red_green_blue)

    has_gamma = reader.flag()
    if has_gamma:
        encoding_gamma = reader.bits(24) / 1e7
        return replace(header, icc=profile_from(chromaticities, 1 / encoding_gamma, grey))
    transfer = reader.number(_ENUM)
    if transfer in (PQ, HLG):
        return replace(header, hdr=hdr_code_points(primaries_code, transfer))
    if transfer == BT709_TRANSFER:  # Unlike the viewers of other formats, those of JPEG XL apply this curve.
        return replace(header, icc=profile_with_curve(chromaticities, bt709_to_linear, grey))
    return replace(header, icc=profile_from(chromaticities, GAMMAS.get(transfer), grey))


def _read_coordinates(reader: _BitReader, count: int) -> tuple[float, ...]:
    """Read so many coordinates of chromaticities."""
    coordinates = []
    for _ in range(count):
        packed = reader.number(_COORDINATE)
        # Even numbers stand for 0, 1, 2 and so on, and odd ones for -1, -2 and so on.
        millionths = packed // 2 if packed % 2 == 0 else -(packed + 1) // 2
        coordinates.append(millionths / 1e6)
    return tuple(coordinates)
