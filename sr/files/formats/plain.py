"""Read BMP, JPEG 2000, PNM, QOI and TGA, with Pillow, and with imagecodecs where Pillow falls short."""

import struct
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from PIL import Image

from sr.files.contents import Contents, TimedFrames, pillow_frames, to_full_range
from sr.files.formats.boxes import find
from sr.files.metadata import Metadata, extract_metadata

# Some of Pillow's other plugins run outside programs. TGA has no signature, so it is tried last.
_PILLOW_FORMATS = ("BMP", "PPM", "JPEG2000", "QOI", "TGA")
# Pillow reads grey at its full depth, but narrows these modes to 8 bits.
_NARROWED_MODES = ("RGB", "RGBA", "LA")

_BMP_HEADER = struct.Struct("<14xIii")  # the length of the information header, the width and the height
_BMP_HEADER_WITH_ALPHA = 56  # From this length on, the information header has a mask for alpha.
_BMP_ALPHA_MASK = slice(66, 70)

_JPEG2000_HEADER_BYTES = 2**20  # The box with the profile comes near the start of the file.
_JPEG2000_START = b"\xff\x4f\xff\x51"  # the markers for the start of the codestream and for its sizes
_JPEG2000_SIZES = struct.Struct(">38xB")  # What follows them has the first component's bits, less one.
_JPEG2000_COLOURS = struct.Struct(">B2x")  # The method of a `colr` box comes before its data.
_JPEG2000_ICC_METHODS = (2, 3)


def read(file: BinaryIO) -> Contents:
    """Open a file of one of these formats as a still picture."""
    try:
        image = Image.open(file, formats=_PILLOW_FORMATS)
    except OSError as error:
        if "BMP bitfields" in str(error):
            return _read_unusual_bmp(_whole(file))
        raise
    if image.format == "JPEG2000":
        return _read_jpeg2000(image, file)
    metadata, _ = extract_metadata(image.info)
    frames = _pnm_frames(image, file) if image.format == "PPM" else pillow_frames(image)
    return Contents((image.size,), metadata, frames)


def _whole(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read()


def _read_unusual_bmp(data: bytes) -> Contents:
    """Read a BMP whose channels lie in bit fields that Pillow does not know."""
    header_length, width, height = _BMP_HEADER.unpack_from(data)
    has_alpha_mask = header_length >= _BMP_HEADER_WITH_ALPHA and any(data[_BMP_ALPHA_MASK])
    channels = 4 if has_alpha_mask else 3  # imagecodecs would take any spare bits for alpha.

    def frames() -> TimedFrames:
        yield imagecodecs.bmp_decode(data)[..., :channels], None

    size = (width, abs(height))  # A negative height says that the rows are stored from the top.
    return Contents((size,), Metadata(), frames())


def _read_jpeg2000(image: Image.Image, file: BinaryIO) -> Contents:
    """Read a JPEG 2000 at its full depth and with its profile, neither of which Pillow gives."""
    icc = None
    file.seek(0)
    colours = bytes(find(file.read(_JPEG2000_HEADER_BYTES), b"jp2h", b"colr"))
    if colours and _JPEG2000_COLOURS.unpack_from(colours)[0] in _JPEG2000_ICC_METHODS:
        icc = colours[_JPEG2000_COLOURS.size :]
    metadata, _ = extract_metadata(image.info | {"icc_profile": icc, "comment": None})  # The comment names the encoder.

    def frames() -> TimedFrames:
        data = _whole(file)
        start = data.index(_JPEG2000_START)
        (bits_less_one,) = _JPEG2000_SIZES.unpack_from(data, start + len(_JPEG2000_START))
        bits = bits_less_one + 1
        if image.mode in _NARROWED_MODES and 8 < bits <= 16:
            # Some versions of imagecodecs apply a profile that they find. The bare codestream has none.
            samples = imagecodecs.jpeg2k_decode(data[start:] if icc else data)
            yield to_full_range(samples, bits), None
        else:
            yield from pillow_frames(image)

    return Contents((image.size,), metadata, frames())


def _pnm_frames(image: Any, file: BinaryIO) -> TimedFrames:
    """Decode a PNM, at its full depth if that is more than 8 bits."""
    tile = image.tile[0]
    white = tile.args[-1] if tile.codec_name == "ppm" else 255
    if image.mode in _NARROWED_MODES and white > 255:
        samples = np.frombuffer(_whole(file), ">u2", count=3 * image.width * image.height, offset=tile.offset)
        yield to_full_range(samples.reshape(image.height, image.width, 3) / np.float32(white)), None
    else:
        yield from pillow_frames(image)
