"""AVIF: by Pillow, and above 8 bits by imagecodecs."""

import os
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import Image

from sr.files import animation
from sr.files.contents import Contents, TimedFrames, pillow_frames, to_full_range
from sr.files.formats import FORMATS, avif_grid, avif_loop
from sr.files.metadata import Metadata, extract_metadata
from sr.files.pixels import squeeze_grey, to_image

_WHOLE_PIXELS = 14 * 10**6  # what half a gigabyte encodes in one piece


def read(file: BinaryIO) -> Contents:
    head, image = file.read(2**16).partition(b"mdat")[0], Image.open(file, formats=["AVIF"])
    (metadata, orientation), count = extract_metadata(image.info), getattr(image, "n_frames", 1)
    if nclx := head.partition(b"colrnclx")[2]:
        metadata = metadata.with_code_points(nclx[1], nclx[3])
    metadata = replace(metadata, format=FORMATS["avif"], loop=avif_loop.get(file) if count > 1 else 0, lossless=False)
    flags = int.from_bytes(head.partition(b"av1C")[2][2:3])
    bits = 8 if not flags & 0x40 else 12 if flags & 0x20 else 10

    def deep() -> TimedFrames:
        file.seek(0)
        frames = imagecodecs.avif_decode(file.read()).reshape(count, image.height, image.width, -1)
        times = (time for _, time in pillow_frames(image, count)) if count > 1 else [None]
        yield from zip((to_full_range(frame, bits) for frame in frames), times, strict=True)

    metadata = metadata.with_left_out({"the HDR gain map": b"tmap" in head})
    return Contents.from_stored(
        image.size, count, orientation, metadata, deep() if bits > 8 else pillow_frames(image, count)
    )


def write(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    first, quality = frames[0], metadata.quality or 90

    def cell(pixels: np.ndarray) -> bytes:
        primaries, transfer = metadata.hdr or (1, 13)
        bits, pixels = (10, np.rint(pixels / 64.0616).astype(np.uint16)) if pixels.itemsize > 1 else (8, pixels)
        how = {"primaries": primaries, "transfer": transfer, "matrix": 6, "numthreads": os.cpu_count()}
        return bytes(imagecodecs.avif_encode(squeeze_grey(pixels), quality, speed=8, bitspersample=bits, **how))  # type: ignore[arg-type]

    if len(frames) == 1 and (first[..., 0].size > _WHOLE_PIXELS or first.itemsize > 1 or metadata.hdr):
        avif_grid.write(file, first, metadata, cell)
        return []
    options = metadata.pillow_options() | animation.pillow_options(frames, metadata.durations)
    options["subsampling"] = "4:0:0" if first.shape[2] == 1 else "4:4:4"
    to_image(first).save(coded := BytesIO(), "AVIF", quality=quality, speed=8, **options)
    if len(frames) > 1 and metadata.loop:
        avif_loop.put(coded, metadata.loop)
    file.write(coded.getbuffer())
    return []
