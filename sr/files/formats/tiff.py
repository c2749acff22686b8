"""Read TIFF with tifffile, and write it with Pillow's directories, since tifffile cannot point at EXIF's."""

import os
import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import tifffile
from PIL import Image, TiffTags
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PREDICTOR

from sr.files.colour import from_cmyk
from sr.files.contents import Contents, TimedFrames, Unreadable, frame_from_pillow, to_full_range
from sr.files.exif import DESCRIPTIVE_TAGS
from sr.files.formats import FORMATS
from sr.files.limits import INPUT_PIXELS
from sr.files.metadata import Metadata, extract_metadata
from sr.files.pixels import (
    band_height,
    bands,
    bit_depth,
    by_bands,
    has_alpha,
    is_grey,
    to_8_bits,
    unpremultiply,
    upright,
    upright_pair,
)

Page = Any  # a page of tifffile's, most of whose attributes are untyped

_COLOUR_CHANNELS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.SEPARATED: 4,  # CMYK
}
_MOST_SAMPLES = 4 * INPUT_PIXELS
_PHOTOSHOP_LAYERS = 37724
# Programs trust a description that begins like this over the pages' own sizes, so it must not outlive them.
_ARRAY_DESCRIPTIONS = ('{"shape"', "ImageJ=", "<?xml")
# Pixels of up to so many bytes fit under 2³², with room for metadata and for pixels that will not deflate.
_CLASSIC_BYTES = 4 * 10**9


@dataclass(frozen=True)
class _Layout:
    """The sizes in which classic TIFF and BigTIFF differ."""

    signature: bytes
    offset: struct.Struct
    offset_type: int
    count_bytes: int  # of the number of entries, which begins a directory
    entry_bytes: int

    @property
    def header(self) -> bytes:
        """The file's header, with no offset of a first page yet."""
        return self.signature + self.offset.pack(0)


_CLASSIC = _Layout(b"II*\0", struct.Struct("<I"), TiffTags.LONG, count_bytes=2, entry_bytes=12)
_BIG = _Layout(b"II+\0\x08\0\0\0", struct.Struct("<Q"), TiffTags.LONG8, count_bytes=8, entry_bytes=20)


def read(file: BinaryIO) -> Contents:
    """Open a TIFF's pages, without its previews and masks."""
    tiff = tifffile.TiffFile(file, name="tiff", _multifile=False, _useframes=False)
    all_pages: list[Page] = list(tiff.pages)
    if _is_truncated(file, tiff, all_pages):
        raise Unreadable("truncated")
    if all_pages[0].is_dng:
        raise Unreadable("it is a camera's raw file, which must be developed first")
    pages = [page for page in all_pages if not (page.is_reduced or page.is_mask)] or all_pages

    sizes = []
    page_metadata = []
    orientations = []
    for page in pages:
        metadata, orientation = _read_metadata(file, page)
        sizes.append(upright_pair((page.imagewidth, page.imagelength), orientation))
        page_metadata.append(metadata)
        orientations.append(orientation)
    metadata = replace(page_metadata[0], format=FORMATS["tiff"], later_pages=tuple(page_metadata[1:]))
    return Contents(tuple(sizes), metadata, _upright_frames(file, pages, orientations))


def _is_truncated(file: BinaryIO, tiff: tifffile.TiffFile, pages: list[Page]) -> bool:
    """Tell whether any pixels or any page lie past the end of the file, which tifffile would only log."""
    if not pages:
        return True
    file_length = file.seek(0, os.SEEK_END)
    for page in pages:
        ends = np.add(page.dataoffsets, page.databytecounts)
        if not ends.size or ends.max() > file_length:
            return True
    file.seek(tiff.pages.next_page_offset or 0)
    next_page = int.from_bytes(file.read(tiff.tiff.offsetsize), "little" if tiff.byteorder == "<" else "big")
    return next_page >= file_length


def _read_metadata(file: BinaryIO, page: Page) -> tuple[Metadata, int]:
    """Return a page's metadata and its EXIF orientation."""
    tags = _read_tags(file, page)
    if str(tags.get(Tag.ImageDescription)).startswith(_ARRAY_DESCRIPTIONS):
        del tags[Tag.ImageDescription]
    info = {
        "icc_profile": _read_raw_tag(file, page, Tag.InterColorProfile),
        "xmp": _read_raw_tag(file, page, Tag.XMLPacket),
        "iptc": _read_raw_tag(file, page, Tag.IPTCNAA),
    }
    metadata, orientation = extract_metadata(info, tags)

    left_out = []
    if _PHOTOSHOP_LAYERS in page.tags:
        left_out.append("the layers")
    if IFD.Exif in page.tags and IFD.Exif not in tags:
        left_out.append("the camera's EXIF")
    if page.is_geotiff:
        left_out.append("the map coordinates")
    if len(page.extrasamples) > 1 or EXTRASAMPLE.UNSPECIFIED in page.extrasamples:
        left_out.append("the extra channels")
    return metadata.with_left_out(*left_out), orientation


def _read_tags(file: BinaryIO, page: Page) -> Image.Exif:
    """Read a page's directory as EXIF."""
    tiff = page.parent
    tags = Image.Exif()
    if tiff.is_bigtiff and tiff.byteorder == ">":  # Pillow cannot parse this kind, so only plain values are taken.
        for code in (*DESCRIPTIVE_TAGS, Tag.Software, Tag.Orientation, Tag.ResolutionUnit):
            value = page.tags.valueof(code)
            if isinstance(value, str | int):
                tags[code] = value
        tags[Tag.XResolution], tags[Tag.YResolution] = page.resolution
        return tags
    tags.bigtiff = tiff.is_bigtiff
    tags.endian = tiff.byteorder
    with suppress(Exception):  # Damaged EXIF is no reason to refuse the pixels.
        tags.load_from_fp(file, page.offset)
    return tags


def _read_raw_tag(file: BinaryIO, page: Page, code: int) -> bytes:
    """Read a tag's value as it is stored, whatever type the file gives it. A missing tag has no bytes."""
    tag = page.tags.get(code)
    if tag is None or not tag.valueoffset:
        return b""
    file.seek(tag.valueoffset)
    return file.read(tag.valuebytecount)


def _upright_frames(file: BinaryIO, pages: list[Page], orientations: list[int]) -> TimedFrames:
    """Decode the pages one at a time."""
    for page, orientation in zip(pages, orientations, strict=True):
        if page.photometric in _COLOUR_CHANNELS or page.compression == COMPRESSION.JPEG:
            yield upright(_decode(page), orientation), None
        else:  # Pillow converts Lab and the like, and turns the page too.
            image = Image.open(file, formats=["TIFF"])
            image.seek(page.index)
            yield frame_from_pillow(image), None


def _decode(page: Page) -> np.ndarray:
    """Decode a page to a frame, without turning it."""
    samples = _read_samples(page)
    colours = _COLOUR_CHANNELS.get(page.photometric, 3)  # JPEG's YCbCr arrives as RGB.
    alpha_channel, premultiplied = _find_alpha(page, colours, channels=samples.shape[2])
    kept = samples[..., :colours] if alpha_channel is None else samples[..., [*range(colours), alpha_channel]]
    frame = to_full_range(kept, page.bitspersample)

    if page.photometric == PHOTOMETRIC.PALETTE:
        indices = samples[..., 0].astype(np.uint16)
        frame = np.dstack([_palette(page)[indices], to_8_bits(frame[..., colours:])])
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        frame[..., 0] = np.iinfo(frame.dtype).max - frame[..., 0]
    if premultiplied:
        frame = by_bands(unpremultiply, frame)
    if page.photometric == PHOTOMETRIC.SEPARATED:
        frame = by_bands(to_8_bits, frame)
        inks = Image.frombytes("CMYK", (page.imagewidth, page.imagelength), frame[..., :colours].tobytes())
        frame = np.dstack([from_cmyk(inks, page.iccprofile), frame[..., colours:]])
    return frame


def _read_samples(page: Page) -> np.ndarray:
    """Decompress all channels of a page, as (H, W, C) of the file's own type."""
    samples_in_a_tile = np.prod(page.chunks, dtype=float)
    if max(page.size, samples_in_a_tile) > _MOST_SAMPLES:
        raise Unreadable(f"too large: it has {page.samplesperpixel} channels")
    if page.compression in (COMPRESSION.NONE, COMPRESSION.PACKBITS):
        page.predictor = PREDICTOR.NONE  # libtiff writes these without one, whatever the tag says.
    # The axes are planes, depth, rows, columns and samples. The channels lie either in planes or in samples.
    planes = page.asarray(squeeze=False)[:, 0]
    return np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)


def _find_alpha(page: Page, colours: int, channels: int) -> tuple[int | None, bool]:
    """Return the index of a page's alpha channel, or None, and whether the colours are premultiplied by it."""
    # Programs that write a further channel without declaring it mean alpha.
    kinds = (*page.extrasamples, EXTRASAMPLE.UNASSALPHA)
    for channel, kind in zip(range(colours, channels), kinds, strict=False):
        if kind != EXTRASAMPLE.UNSPECIFIED:
            return channel, kind == EXTRASAMPLE.ASSOCALPHA
    return None, False


def _palette(page: Page) -> np.ndarray:
    """Return a page's palette as (N, 3) of uint8, or as (N, 1) if it is grey and has no profile."""
    table = page.colormap.T
    if table.max() > 255:  # The standard asks for 16 bits, but some programs write 8.
        table = table >> 8
    is_all_grey = (table == table[:, :1]).all()
    if is_all_grey and not page.iccprofile:
        table = table[:, :1]
    return table.astype(np.uint8)


def write(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    """Write each frame as a page, without loss."""
    layout = _BIG if sum(frame.nbytes for frame in frames) > _CLASSIC_BYTES else _CLASSIC
    file.write(layout.header)
    link_position = len(layout.signature)  # where the offset of the next page belongs
    for index, frame in enumerate(frames):
        strips = [_compress_strip(frame[rows]) for rows in bands(frame)]
        directory = _make_directory(layout, frame, metadata.of_frame(index), [len(strip) for strip in strips])
        start = file.tell()
        start += start % 2  # A directory begins at an even offset.
        file.seek(link_position)
        file.write(layout.offset.pack(start))
        file.seek(start)
        file.write(directory.tobytes(start))
        file.writelines(strips)
        link_position = start + layout.count_bytes + layout.entry_bytes * len(directory)
    return []


def _compress_strip(rows: np.ndarray) -> bytes:
    """Deflate the differences between neighbours in each row."""
    differences: Any = imagecodecs.delta_encode(np.ascontiguousarray(rows), axis=1)
    return bytes(imagecodecs.deflate_encode(differences, level=1))


def _make_directory(
    layout: _Layout, frame: np.ndarray, metadata: Metadata, strip_lengths: list[int]
) -> ImageFileDirectory_v2:
    """Make the directory of a page whose strips follow right after it."""
    directory = ImageFileDirectory_v2(layout.header)
    directory.tagtype[Tag.StripOffsets] = layout.offset_type
    directory.tagtype[Tag.IPTCNAA] = TiffTags.UNDEFINED

    directory.update(metadata.exif_tags())
    if metadata.icc:
        directory[Tag.InterColorProfile] = metadata.icc
    if metadata.xmp:
        directory[Tag.XMLPacket] = metadata.xmp
    if metadata.iptc:
        directory[Tag.IPTCNAA] = metadata.iptc

    height, width, channels = frame.shape
    photometric = PHOTOMETRIC.MINISBLACK if is_grey(frame) else PHOTOMETRIC.RGB
    directory[Tag.ImageWidth] = width
    directory[Tag.ImageLength] = height
    directory[Tag.SamplesPerPixel] = channels
    directory[Tag.BitsPerSample] = (bit_depth(frame),) * channels
    directory[Tag.PhotometricInterpretation] = photometric.value
    if has_alpha(frame):
        directory[Tag.ExtraSamples] = EXTRASAMPLE.UNASSALPHA.value

    directory[Tag.Compression] = COMPRESSION.ADOBE_DEFLATE.value
    directory[Tag.Predictor] = PREDICTOR.HORIZONTAL.value
    directory[Tag.RowsPerStrip] = min(band_height(frame), height)
    directory[Tag.StripByteCounts] = tuple(strip_lengths)
    # Pillow adds the offset at which the directory ends to each of these.
    directory[Tag.StripOffsets] = tuple(accumulate(strip_lengths[:-1], initial=0))
    return directory
