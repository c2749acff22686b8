"""WebP, by Pillow."""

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


def read(file: BinaryIO) -> Contents:
    image = Image.open(file, formats=["WEBP"])
    (metadata, orientation), count = extract_metadata(image.info), getattr(image, "n_frames", 1)
    metadata = replace(metadata, format=FORMATS["webp"], loop=image.info["loop"], lossless=_is_lossless(file))
    return Contents.from_stored(image.size, count, orientation, metadata, pillow_frames(image, count))


def _is_lossless(file: BinaryIO) -> bool:
    file.seek(12)
    while len(head := file.read(8)) == 8:
        name, length = struct.unpack("<4sI", head)
        if name == b"VP8 ":
            return False
        file.seek(16 if name == b"ANMF" else length + length % 2, 1)  # a frame's chunks follow 16 bytes of its own
    return True


def write(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    options = metadata.pillow_options() | animation.pillow_options(frames, metadata.durations)
    options["exif"] = metadata.exif_block()
    # Slower methods save a few per cent, in twice the time or more and up to twice the memory.
    lossy = {"quality": metadata.quality or 95, "method": 2}
    options |= {"lossless": True, "quality": 25, "method": 0} if metadata.lossless else lossy
    to_image(frames[0]).save(file, "WEBP", loop=min(metadata.loop, 65535), exact=True, **options)
    repeats = sum(np.array_equal(*pair) for pair in pairwise(frames))
    return [f"WebP joins equal frames: {repeats} were joined to the one before, with their time"] if repeats else []
