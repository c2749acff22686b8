"""Read from the header of a JPEG XL codestream (ISO/IEC 18181-1) whether its alpha is premultiplied.

imagecodecs reports all the rest of the header, but not this.
"""

HEADER_BYTES = 2048  # No header that we accept is longer.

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

_SIGNATURE_BITS = 16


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


def is_premultiplied(codestream: bytes) -> bool:
    """Tell whether the alpha is premultiplied, in a still picture whose only extra channel is alpha."""
    reader = _BitReader(codestream[:HEADER_BYTES])
    reader.bits(_SIGNATURE_BITS)
    _skip_size(reader)
    reader.flag()  # whether all the fields have their defaults, which a picture with alpha cannot have
    has_extra_fields = reader.flag()
    if has_extra_fields:
        _skip_extra_fields(reader)
    _skip_bit_depth(reader)
    reader.flag()  # whether 16-bit buffers are enough for the decoder
    reader.number(_CHANNEL_COUNT)

    alpha_has_defaults = reader.flag()
    if alpha_has_defaults:
        return False
    reader.number(_ENUM)  # the kind of channel
    _skip_bit_depth(reader)
    reader.number(_CHANNEL_SHIFT)
    name_length = reader.number(_NAME_LENGTH)
    reader.bits(8 * name_length)
    return reader.flag()


def _skip_size(reader: _BitReader) -> None:
    """Skip a height, and the width or the aspect ratio that follows it."""
    in_eights = reader.flag()

    def skip_side() -> None:
        if in_eights:
            reader.bits(5)
        else:
            reader.number(_SIDE)

    skip_side()
    aspect_ratio = reader.bits(3)
    if aspect_ratio == 0:
        skip_side()


def _skip_extra_fields(reader: _BitReader) -> None:
    """Skip the fields that most files omit."""
    reader.bits(3)  # the orientation
    has_intrinsic_size = reader.flag()
    if has_intrinsic_size:
        _skip_size(reader)
    has_preview = reader.flag()
    if has_preview:
        coding = _PREVIEW_SIDE_IN_EIGHTS if reader.flag() else _PREVIEW_SIDE
        reader.number(coding)  # the height
        aspect_ratio = reader.bits(3)
        if aspect_ratio == 0:
            reader.number(coding)  # the width
    reader.flag()  # whether it is an animation


def _skip_bit_depth(reader: _BitReader) -> None:
    is_float = reader.flag()
    if is_float:
        reader.number(_FLOAT_BITS)
        reader.bits(4)  # the bits of the exponent
    else:
        reader.number(_INTEGER_BITS)
