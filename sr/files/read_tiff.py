"""Reading TIFF.

Pillow narrows 16-bit colour and cannot open float colour, so pages of plain samples are put together here from their
strips or tiles. Pillow decodes the others: bilevel, palette, JPEG, YCbCr and Lab.
"""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from itertools import product
from typing import BinaryIO

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory

from sr.files.colour import from_cmyk
from sr.files.contents import Contents, TimedFrames, Unreadable, as_unsigned, frame_of
from sr.files.formats import FORMATS
from sr.files.limits import INPUT_PIXELS, Size
from sr.files.metadata import Metadata, describe
from sr.files.pixels import by_bands, straightened, to_8_bits, turned, upright

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

_WHITE_IS_ZERO, _GREY, _RGB, _CMYK = 0, 1, 2, 5
_COLOURS = {_WHITE_IS_ZERO: 1, _GREY: 1, _RGB: 3, _CMYK: 4}
_BYTE_COMPRESSIONS = (1, 5, 8, 32773, 32946, 34925, 50000)  # none, LZW, Deflate, PackBits, Deflate, LZMA, Zstandard
_PREMULTIPLIED, _STRAIGHT = 1, 2
_PREVIEW_OR_MASK = 0b101
_ARRAY_DESCRIPTIONS = ('{"shape"', "ImageJ=", "<?xml")  # programs trust these over the pages' own sizes


def open_tiff(file: BinaryIO) -> Contents:
    directories = list(enumerate(_directories(file)))
    if not directories:
        raise Unreadable("truncated")
    if Tag.DNGVersion in directories[0][1]:
        raise Unreadable("a camera's raw file, which must be developed first")
    pages = [page for page in directories if not page[1].get(Tag.NewSubfileType, 0) & _PREVIEW_OR_MASK] or directories
    described = [_describe(file, tags) for _, tags in pages]
    first, *later = (metadata for metadata, _ in described)

    def frames() -> TimedFrames:
        image = None
        for (index, tags), (_, orientation) in zip(pages, described, strict=True):
            if _is_plain(tags):
                yield upright(_interpret(_samples(file, tags), tags), orientation), None
            else:
                image = image or Image.open(file, formats=["TIFF"])
                image.seek(index)
                yield frame_of(image), None  # which Pillow has turned

    sizes = (turned(_size(tags), orientation) for (_, tags), (_, orientation) in zip(pages, described, strict=True))
    return Contents(tuple(sizes), replace(first, format=FORMATS["tiff"], later_pages=tuple(later)), frames())


def _directories(file: BinaryIO) -> Iterator[Directory]:
    header = file.read(8)
    header += file.read(8) if b"+" in header[2:4] else b""
    offset, seen = Directory(header).next, set()
    while offset and offset not in seen:
        seen.add(offset)
        tags = Directory(header)
        file.seek(offset)
        tags.load(file)
        if Tag.StripOffsets not in tags and Tag.TileOffsets not in tags:
            raise Unreadable("truncated")
        yield tags
        offset = tags.next


def _size(tags: Directory) -> Size:
    return int(tags[Tag.ImageWidth]), int(tags[Tag.ImageLength])


def _describe(file: BinaryIO, tags: Directory) -> tuple[Metadata, int]:
    exif = Image.Exif()
    file.seek(2)
    exif.bigtiff, exif.endian = b"+" in file.read(2), _byte_order(tags)
    exif.load_from_fp(file, tags.offset)
    if str(exif.get(Tag.ImageDescription)).startswith(_ARRAY_DESCRIPTIONS):
        del exif[Tag.ImageDescription]
    return describe({"icc_profile": tags.get(Tag.InterColorProfile), "xmp": exif.get(Tag.XMLPacket)}, exif)


def _byte_order(tags: Directory) -> str:
    return "<" if tags.prefix == b"II" else ">"


def _is_plain(tags: Directory) -> bool:
    return (
        set(tags.get(Tag.BitsPerSample, ())) in ({8}, {16}, {32}, {64})
        and tags.get(Tag.PhotometricInterpretation) in _COLOURS
        and tags.get(Tag.Compression, 1) in _BYTE_COMPRESSIONS
        and tags.get(Tag.FillOrder, 1) == 1
    )


def _samples(file: BinaryIO, tags: Directory) -> np.ndarray:
    """A page's (H, W, samples) numbers, whatever they stand for."""
    (width, height), samples = _size(tags), tags.get(Tag.SamplesPerPixel, 1)
    kind = {2: "i", 3: "f"}.get(tags.get(Tag.SampleFormat, (1,))[0], "u")
    dtype = np.dtype(f"{_byte_order(tags)}{kind}{tags[Tag.BitsPerSample][0] // 8}")
    together = 1 if tags.get(Tag.PlanarConfiguration) == 2 else samples
    if tiled := Tag.TileOffsets in tags:
        across, down = tags[Tag.TileWidth], tags[Tag.TileLength]
        places = zip(tags[Tag.TileOffsets], tags[Tag.TileByteCounts], strict=True)
    else:
        across, down = width, min(tags.get(Tag.RowsPerStrip, height), height)
        places = zip(tags[Tag.StripOffsets], tags[Tag.StripByteCounts], strict=True)
    if max(width * height, across * down) * samples > 4 * INPUT_PIXELS:
        raise Unreadable(f"too large: it has {samples} channels")

    page = np.empty((height, width, samples), dtype.newbyteorder("="))
    corners = product(range(0, samples, together), range(0, height, down), range(0, width, across))
    for (sample, top, left), (offset, length) in zip(corners, places, strict=True):
        if offset + length > file.seek(0, 2):
            raise Unreadable("truncated")
        file.seek(offset)
        rows = down if tiled else min(down, height - top)
        data = _decompress(file.read(length), tags.get(Tag.Compression, 1), rows, across * together * dtype.itemsize)
        block = _undo_predictor(data, tags.get(Tag.Predictor, 1), dtype, together)
        page[top : top + down, left : left + across, sample : sample + together] = block[: height - top, : width - left]
    return page


def _decompress(data: bytes, compression: int, rows: int, row_bytes: int) -> np.ndarray:
    if compression == 1:
        return np.frombuffer(data, np.uint8, rows * row_bytes).reshape(rows, row_bytes)
    # Pillow's libtiff has every codec, and gives the bytes untouched if they pose as an 8-bit grey picture.
    tags, posing = Directory(), BytesIO()
    tags.update({Tag.ImageWidth: row_bytes, Tag.ImageLength: rows, Tag.BitsPerSample: 8, Tag.Compression: compression})
    tags.update({Tag.PhotometricInterpretation: _GREY, Tag.StripOffsets: 0, Tag.StripByteCounts: len(data)})
    tags.save(posing)
    posing.write(data)
    return np.asarray(Image.open(posing, formats=["TIFF"]))


def _undo_predictor(data: np.ndarray, predictor: int, dtype: np.dtype, samples: int) -> np.ndarray:
    shape = (len(data), -1, samples)
    if predictor == 3:  # differences of bytes, a row's most significant first (Adobe's TIFF Technical Note 3)
        planes = data.reshape(shape).cumsum(axis=1, dtype=np.uint8).reshape(len(data), dtype.itemsize, -1)
        return planes.swapaxes(1, 2).copy().view(dtype.newbyteorder(">")).reshape(shape)
    if predictor == 2:
        whole = np.dtype(f"u{dtype.itemsize}")
        steps = data.view(whole.newbyteorder(dtype.byteorder)).reshape(shape)
        return steps.cumsum(axis=1, dtype=whole).view(dtype.newbyteorder("="))
    return data.view(dtype).reshape(shape)


def _interpret(page: np.ndarray, tags: Directory) -> np.ndarray:
    photometric = tags[Tag.PhotometricInterpretation]
    colours = _COLOURS[photometric]
    # Programs that write a fourth channel without saying what it is mean alpha.
    extra = tags.get(Tag.ExtraSamples, (_STRAIGHT,))[0] if page.shape[2] > colours else None
    frame = as_unsigned(page[..., : colours + (extra in (_PREMULTIPLIED, _STRAIGHT))])
    if photometric == _WHITE_IS_ZERO:
        frame[..., 0] = ~frame[..., 0]
    if extra == _PREMULTIPLIED:
        frame = by_bands(straightened, frame)
    if photometric == _CMYK:
        frame = by_bands(to_8_bits, frame)
        inks = Image.frombytes("CMYK", _size(tags), frame[..., :4].tobytes())
        frame = np.dstack([from_cmyk(inks, tags.get(Tag.InterColorProfile)), frame[..., 4:]])
    return frame
