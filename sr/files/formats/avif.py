"""Read and write AVIF, with Pillow for 8 bits and with imagecodecs for more."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import Image

from sr.files import animation, xmp
from sr.files.contents import Contents, TimedFrames, pillow_frames, to_full_range
from sr.files.formats import FORMATS, avif_grid, avif_loop
from sr.files.formats.avif_properties import Crop, read_properties
from sr.files.metadata import Metadata, extract_metadata
from sr.files.pixels import bit_depth, size_of, squeeze_grey, to_image
from sr.imaging.light import BT709_PRIMARIES, SRGB_TRANSFER, Hdr

# Only Pillow writes animations with their metadata, and it has neither 10 bits nor HDR.
ANIMATION_FORMAT = replace(FORMATS["avif"], bits=8, holds=("EXIF", "XMP"))

_DEFAULT_QUALITY = 90
_SPEED = 8  # on the encoder's scale from 0, the slowest, to 10
_BT601_MATRIX = 6  # the code point of ITU-T H.273 for the usual conversion to YCbCr
_WHOLE_PIXELS = 14 * 10**6  # So many pixels can be encoded in one piece within half a gigabyte.


def read(file: BinaryIO) -> Contents:
    """Open an AVIF still or animation."""
    data = file.read()
    image = Image.open(BytesIO(data), formats=["AVIF"])
    count = getattr(image, "n_frames", 1)
    properties = read_properties(data, image.size, animated=count > 1)

    metadata, orientation = extract_metadata(image.info)
    metadata = replace(metadata, format=FORMATS["avif"], lossless=False)
    if count > 1:
        metadata = replace(metadata, loop=avif_loop.read_play_count(data))
    if properties.code_points:
        metadata = metadata.with_code_points(*properties.code_points)
    if properties.has_gain_map:
        metadata = metadata.with_left_out(xmp.GAIN_MAP)
    size = image.size
    if properties.crop:
        size = properties.crop.size
        metadata = metadata.cropped()

    def contents_of(stored: TimedFrames) -> Contents:
        # The standard has the crop applied before the picture is turned.
        return Contents.from_stored(size, count, orientation, metadata, _crop_frames(stored, properties.crop))

    if properties.bits == 8:
        return contents_of(pillow_frames(image, count))
    contents = contents_of(_deep_frames(data, image, count, properties.bits))
    if count == 1:
        return contents
    first_only = contents_of(_first_deep_frame(data, properties.bits))
    return replace(contents, first_frame=first_only.frames)


def _crop_frames(frames: TimedFrames, crop: Crop | None) -> TimedFrames:
    """Cut out the part of each frame that is to be shown, which neither library does."""
    for frame, milliseconds in frames:
        if crop:
            frame = frame[crop.top : crop.top + crop.height, crop.left : crop.left + crop.width]
        yield frame, milliseconds


def _deep_frames(data: bytes, image: Image.Image, count: int, bits: int) -> TimedFrames:
    """Decode all frames of a 10-bit or 12-bit file to 16 bits."""
    frames = imagecodecs.avif_decode(data).reshape(count, image.height, image.width, -1)
    if count == 1:
        yield to_full_range(frames[0], bits), None
        return
    # Only Pillow tells the durations.
    for frame, (_, milliseconds) in zip(frames, pillow_frames(image, count), strict=True):
        yield to_full_range(frame, bits), milliseconds


def _first_deep_frame(data: bytes, bits: int) -> TimedFrames:
    """Decode just the first frame of a 10-bit or 12-bit animation. Its duration is not looked up."""
    frame = to_full_range(np.atleast_3d(imagecodecs.avif_decode(data, index=0)), bits)
    yield frame, 0.0


def write(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    """Write a still or an animation, with loss."""
    first = frames[0]
    width, height = size_of(first)
    quality = metadata.quality or _DEFAULT_QUALITY
    is_beyond_pillow = width * height > _WHOLE_PIXELS or bit_depth(first) > 8 or metadata.hdr is not None
    if len(frames) == 1 and is_beyond_pillow:
        avif_grid.write(file, first, metadata, partial(_encode_cell, quality=quality, hdr=metadata.hdr))
        return []

    options = metadata.pillow_options() | animation.pillow_options(frames, metadata.durations)
    subsampling = "4:0:0" if first.shape[2] == 1 else "4:4:4"
    encoded = BytesIO()
    to_image(first).save(encoded, "AVIF", quality=quality, speed=_SPEED, subsampling=subsampling, **options)
    if len(frames) > 1 and metadata.loop:
        avif_loop.set_play_count(encoded.getbuffer(), metadata.loop)
    file.write(encoded.getbuffer())
    return []


def _encode_cell(pixels: np.ndarray, quality: int, hdr: Hdr | None) -> bytes:
    """Encode a frame without alpha as an AVIF file without metadata. 16 bits are rounded to 10."""
    bits = 8
    if pixels.dtype == np.uint16:
        bits = 10
        pixels = np.rint(pixels * (1023 / 65535)).astype(np.uint16)
    primaries, transfer = hdr or (BT709_PRIMARIES, SRGB_TRANSFER)
    encoded = imagecodecs.avif_encode(
        squeeze_grey(pixels),
        quality,
        speed=_SPEED,
        bitspersample=bits,
        primaries=primaries,
        transfer=transfer,
        matrix=_BT601_MATRIX,
        numthreads=os.cpu_count(),
    )
    return bytes(encoded)
