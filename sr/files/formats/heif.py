"""HEIC, read by pillow-heif at its full depth."""

from dataclasses import replace
from typing import BinaryIO

import numpy as np

from sr.files.contents import Contents, TimedFrames
from sr.files.formats import FORMATS
from sr.files.metadata import Metadata, extract_metadata
from sr.files.pixels import by_bands, unpremultiply


def read(file: BinaryIO) -> Contents:
    import pillow_heif

    images = sorted(pillow_heif.open_heif(file, convert_hdr_to_8bit=False), key=lambda image: not image.info["primary"])
    first, *later = (_metadata(image.info) for image in images)
    metadata = replace(first, format=FORMATS["tiff" if later else "jpeg"], lossless=False, later_pages=tuple(later))

    def frames() -> TimedFrames:
        for image in images:
            frame = np.atleast_3d(np.array(image))[:, : image.size[0]]
            yield by_bands(unpremultiply, frame) if image.premultiplied_alpha else frame, None

    return Contents(tuple(image.size for image in images), metadata, frames())


def _metadata(info: dict) -> Metadata:
    metadata, _ = extract_metadata(info)  # libheif turns the pixels as the container says; EXIF only repeats that
    if nclx := info.get("nclx_profile"):
        metadata = metadata.with_code_points(nclx["color_primaries"], nclx["transfer_characteristics"])
    return metadata.with_left_out(
        {"the depth map": info.get("depth_images"), "the gain map or mattes": info.get("aux")}
    )
