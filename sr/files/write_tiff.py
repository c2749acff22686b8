"""Writing TIFF: pages of any depth and kind, deflated, each with its own profile and its EXIF directories."""

import struct
import zlib
from collections.abc import Sequence
from itertools import accumulate
from typing import BinaryIO

import numpy as np
from PIL import TiffTags
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory

from sr.files.metadata import Metadata
from sr.files.pixels import bands, has_alpha, is_grey

_CLASSIC_HEADER, _BIG_HEADER = b"II*\0" + bytes(4), b"II+\0\x08\0\0\0" + bytes(8)
_CLASSIC_BYTES = 4 * 10**9  # under 2³², with room for metadata and for pixels that will not deflate


def write_tiff(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    big = sum(frame.nbytes for frame in frames) > _CLASSIC_BYTES
    header, pointer = (_BIG_HEADER, struct.Struct("<Q")) if big else (_CLASSIC_HEADER, struct.Struct("<I"))
    link = file.write(header) - pointer.size  # where the next page's offset belongs
    for index, frame in enumerate(frames):
        strips = [_strip(frame[rows]) for rows in bands(frame)]
        tags = Directory(header)
        tags.tagtype[Tag.StripOffsets] = TiffTags.LONG8 if big else TiffTags.LONG
        tags.update(_page_tags(frame, metadata.of_frame(index), [len(strip) for strip in strips]))
        start = file.tell() + file.tell() % 2
        file.seek(link)
        file.write(pointer.pack(start))
        file.seek(start)
        file.writelines([tags.tobytes(start), *strips])
        link = start + (8 + 20 * len(tags) if big else 2 + 12 * len(tags))
    return []


def _strip(band: np.ndarray) -> bytes:
    steps = band.astype(band.dtype.newbyteorder("<"), order="C")
    steps[:, 1:] -= band[:, :-1]
    deflater = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return deflater.compress(steps.data) + deflater.flush()


def _page_tags(frame: np.ndarray, metadata: Metadata, lengths: list[int]) -> dict[int, object]:
    height, width, channels = frame.shape
    optional = {
        Tag.ExtraSamples: 2 if has_alpha(frame) else None,  # straight alpha
        Tag.InterColorProfile: metadata.icc,
        Tag.XMLPacket: metadata.xmp,
    }
    return {
        **metadata.exif_to_write(),
        **{tag: value for tag, value in optional.items() if value},
        Tag.ImageWidth: width,
        Tag.ImageLength: height,
        Tag.SamplesPerPixel: channels,
        Tag.BitsPerSample: (8 * frame.itemsize,) * channels,
        Tag.PhotometricInterpretation: 1 if is_grey(frame) else 2,
        Tag.Compression: 8,  # Deflate
        Tag.Predictor: 2,  # differences along a row
        Tag.RowsPerStrip: min(next(bands(frame)).stop, height),
        Tag.StripOffsets: tuple(accumulate(lengths[:-1], initial=0)),  # Pillow adds where the directory ends
        Tag.StripByteCounts: tuple(lengths),
    }
