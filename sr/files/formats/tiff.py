"""TIFF, read by tifffile. Its directories are written by Pillow, since tifffile cannot point at EXIF's."""

import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import tifffile
from PIL import Image, TiffTags
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from sr.files.colour import from_cmyk
from sr.files.contents import Contents, TimedFrames, Unreadable, frame_from_pillow, to_full_range
from sr.files.exif import DESCRIPTIVE
from sr.files.formats import FORMATS
from sr.files.limits import INPUT_PIXELS
from sr.files.metadata import Metadata, extract_metadata
from sr.files.pixels import bands, by_bands, has_alpha, is_grey, to_8_bits, unpremultiply, upright, upright_pair

_COLOURS = {0: 1, 1: 1, 2: 3, 3: 1, 5: 4}  # by photometric: white or black is zero, RGB, palette and CMYK
_ARRAY_DESCRIPTIONS = ('{"shape"', "ImageJ=", "<?xml")  # programs trust these over the pages' own sizes
_CLASSIC_BYTES = 4 * 10**9  # under 2³², with room for metadata and for pixels that will not deflate
_LAYERS = 37724


def read(file: BinaryIO) -> Contents:
    every: list[Any] = list(tifffile.TiffFile(file, name="tiff", _multifile=False, _useframes=False).pages)
    end = file.seek(0, 2)
    if not every or any(max(np.add(page.dataoffsets, page.databytecounts), default=end + 1) > end for page in every):
        raise Unreadable("truncated")
    file.seek(every[-1].parent.pages.next_page_offset)
    if int.from_bytes(file.read(4), "little" if every[0].parent.byteorder == "<" else "big") >= end:
        raise Unreadable("truncated")  # tifffile only logs a missing page
    if every[0].is_dng:
        raise Unreadable("a camera's raw file, which must be developed first")
    pages = [page for page in every if not (page.is_reduced or page.is_mask)] or every
    described, orientations = zip(*(_describe(file, page) for page in pages), strict=True)

    def frames() -> TimedFrames:
        for page, orientation in zip(pages, orientations, strict=True):
            if page.photometric in _COLOURS or page.compression == COMPRESSION.JPEG:
                yield upright(_decode(page), orientation), None
            else:  # Lab and the like, which Pillow converts and turns
                (image := Image.open(file, formats=["TIFF"])).seek(page.index)
                yield frame_from_pillow(image), None

    sizes = (upright_pair((p.imagewidth, p.imagelength), turn) for p, turn in zip(pages, orientations, strict=True))
    return Contents(tuple(sizes), replace(described[0], format=FORMATS["tiff"], later_pages=described[1:]), frames())


def _describe(file: BinaryIO, page: Any) -> tuple[Metadata, int]:
    def stored(code: int) -> bytes:
        return file.read(tag.valuebytecount) if (tag := page.tags.get(code)) and file.seek(tag.valueoffset) else b""

    tags = Image.Exif()
    if page.parent.is_bigtiff and page.parent.byteorder == ">":  # which Pillow cannot parse
        codes = *DESCRIPTIVE, Tag.Software, Tag.Orientation, Tag.ResolutionUnit
        tags.update({code: value for code in codes if isinstance(value := page.tags.valueof(code), str | int)})
        tags[Tag.XResolution], tags[Tag.YResolution] = page.resolution
    else:
        tags.bigtiff, tags.endian = page.parent.is_bigtiff, page.parent.byteorder
        with suppress(Exception):  # damaged EXIF is no reason to refuse the pixels
            tags.load_from_fp(file, page.offset)
    if str(tags.get(Tag.ImageDescription)).startswith(_ARRAY_DESCRIPTIONS):
        del tags[Tag.ImageDescription]
    parts = {"icc_profile": Tag.InterColorProfile, "xmp": Tag.XMLPacket, "iptc": Tag.IPTCNAA}
    metadata, orientation = extract_metadata({name: stored(code) for name, code in parts.items()}, tags)
    lost = {"the layers": _LAYERS in page.tags, "the camera's EXIF": IFD.Exif in page.tags and IFD.Exif not in tags}
    others = len(page.extrasamples) - any(page.extrasamples)  # than alpha
    return metadata.with_left_out(
        lost | {"the map coordinates": page.is_geotiff, "the extra channels": others}
    ), orientation


def _decode(page: Any) -> np.ndarray:
    if max(page.size, np.prod(page.chunks, dtype=float)) > 4 * INPUT_PIXELS:
        raise Unreadable(f"too large: it has {page.samplesperpixel} channels")
    if page.compression in (COMPRESSION.NONE, COMPRESSION.PACKBITS):
        page.predictor = 1  # libtiff has none for these, whatever the tag says
    # The axes are planes, depth, rows, columns and samples.
    samples = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    colours = _COLOURS.get(page.photometric, 3)  # JPEG's YCbCr arrives as RGB
    # Programs that write a fourth channel without saying what it is mean alpha.
    kinds = (*page.extrasamples, EXTRASAMPLE.UNASSALPHA)[: samples.shape[2] - colours]
    extra = next(filter(None, kinds), None)
    kept = [*range(colours), colours + kinds.index(extra)] if extra else slice(colours)
    frame = to_full_range(samples[..., kept], page.bitspersample)
    if page.photometric == PHOTOMETRIC.PALETTE:
        table = page.colormap.T if page.colormap.max() < 256 else page.colormap.T >> 8
        table = table[:, :1] if (table == table[:, :1]).all() and not page.iccprofile else table
        frame = np.dstack([table.astype(np.uint8)[samples[..., 0].astype(np.uint16)], to_8_bits(frame[..., 1:])])
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        frame[..., 0] = ~frame[..., 0]
    if extra == EXTRASAMPLE.ASSOCALPHA:
        frame = by_bands(unpremultiply, frame)
    if page.photometric == PHOTOMETRIC.SEPARATED:
        frame = by_bands(to_8_bits, frame)
        inks = Image.frombytes("CMYK", (page.imagewidth, page.imagelength), frame[..., :4].tobytes())
        frame = np.dstack([from_cmyk(inks, page.iccprofile), frame[..., 4:]])
    return frame


def write(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    big = sum(frame.nbytes for frame in frames) > _CLASSIC_BYTES
    header, pointer = (b"II+\0\x08\0\0\0", struct.Struct("<Q")) if big else (b"II*\0", struct.Struct("<I"))
    link = file.write(header := header + pointer.pack(0)) - pointer.size  # where the next page's offset belongs
    for index, frame in enumerate(frames):
        steps = (imagecodecs.delta_encode(np.ascontiguousarray(frame[rows]), axis=1) for rows in bands(frame))
        strips, page = [imagecodecs.deflate_encode(step, 1) for step in steps], metadata.of_frame(index)  # type: ignore[arg-type]
        tags = Directory(header)
        tags.tagtype |= {Tag.StripOffsets: TiffTags.LONG8 if big else TiffTags.LONG, Tag.IPTCNAA: TiffTags.UNDEFINED}
        carried = {Tag.InterColorProfile: page.icc, Tag.XMLPacket: page.xmp, Tag.IPTCNAA: page.iptc}
        tags.update(page.exif_tags() | {tag: value for tag, value in carried.items() if value})
        tags.update({Tag.ExtraSamples: EXTRASAMPLE.UNASSALPHA.value} if has_alpha(frame) else {})
        tags[Tag.ImageLength], tags[Tag.ImageWidth], tags[Tag.SamplesPerPixel] = frame.shape
        tags[Tag.BitsPerSample] = (8 * frame.itemsize,) * frame.shape[2]
        tags[Tag.PhotometricInterpretation] = 1 if is_grey(frame) else 2
        tags[Tag.Compression], tags[Tag.Predictor] = 8, 2  # Deflate, of differences along a row
        tags[Tag.RowsPerStrip] = min(next(bands(frame)).stop, len(frame))
        tags[Tag.StripByteCounts] = lengths = tuple(map(len, strips))
        tags[Tag.StripOffsets] = tuple(accumulate(lengths[:-1], initial=0))  # Pillow adds where the directory ends
        start = file.tell() + file.tell() % 2
        file.seek(link)
        file.write(pointer.pack(start))
        file.seek(start)
        file.writelines([tags.tobytes(start), *strips])
        link = start + (8 + 20 * len(tags) if big else 2 + 12 * len(tags))
    return []
