"""Read and write WebP, with Pillow."""

import os
import struct
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import BinaryIO

import numpy as np
from PIL import Image

from sr.files import animation
from sr.files.contents import Contents, pillow_frames
from sr.files.formats import FORMATS
from sr.files.metadata import Metadata, extract_metadata
from sr.files.pixels import to_image

_DEFAULT_QUALITY = 95
_MOST_PLAYS = 65535
_FILE_HEADER_BYTES = 12
_FRAME_HEADER_BYTES = 16
_CHUNK_HEADER = struct.Struct("<4sI")  # name and length


def read(file: BinaryIO) -> Contents:
    """Open a WebP still or animation."""
    image = Image.open(file, formats=["WEBP"])
    count = getattr(image, "n_frames", 1)
    metadata, orientation = extract_metadata(image.info)
    metadata = replace(metadata, format=FORMATS["webp"], loop=image.info["loop"], lossless=_is_lossless(file))
    return Contents.from_stored(image.size, count, orientation, metadata, pillow_frames(image, count))


def _is_lossless(file: BinaryIO) -> bool:
    """Tell whether no frame of the file is coded with loss, which Pillow does not report."""
    file.seek(_FILE_HEADER_BYTES)
    while True:
        header = file.read(_CHUNK_HEADER.size)
        if len(header) < _CHUNK_HEADER.size:
            return True
        name, length = _CHUNK_HEADER.unpack(header)
        if name == b"VP8 ":  # The lossless kind is "VP8L".
            return False
        if name == b"ANMF":  # A frame of an animation holds chunks of its own.
            file.seek(_FRAME_HEADER_BYTES, os.SEEK_CUR)
        else:
            even_padding = length % 2
            file.seek(length + even_padding, os.SEEK_CUR)


def write(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    """Write a still or an animation, and return a line if equal frames were joined."""
    options = metadata.pillow_options() | animation.pillow_options(frames, metadata.durations)
    options["exif"] = metadata.exif_block()
    # Slower methods save a few per cent, in twice the time or more and in up to twice the memory.
    if metadata.lossless:
        options.update(lossless=True, quality=25, method=0)  # Without loss, `quality` is the effort.
    else:
        options.update(quality=metadata.quality or _DEFAULT_QUALITY, method=2)
    to_image(frames[0]).save(file, "WEBP", loop=min(metadata.loop, _MOST_PLAYS), exact=True, **options)

    repeats = sum(np.array_equal(before, after) for before, after in pairwise(frames))
    if repeats:
        return [f"WebP joins equal frames: {repeats} were joined to the frame before, which now shows for longer"]
    return []
