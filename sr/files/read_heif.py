"""Reading HEIC, at its full depth."""

from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL import Image

from sr.files.contents import Contents, TimedFrames, exif_of
from sr.files.formats import FORMATS
from sr.files.metadata import Metadata, describe
from sr.files.pixels import by_bands, straightened
from sr.files.profiles import from_code_points


def open_heif(file: BinaryIO) -> Contents:
    import pillow_heif

    heif = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
    images = sorted(heif, key=lambda image: not image.info["primary"])
    first, *later = (_metadata(image.info) for image in images)
    metadata = replace(first, format=FORMATS["tiff" if later else "jpeg"], lossless=False, later_pages=tuple(later))

    def frames() -> TimedFrames:
        for image in images:
            frame = np.atleast_3d(np.array(image))[:, : image.size[0]]
            yield by_bands(straightened, frame) if image.premultiplied_alpha else frame, None

    return Contents(tuple(image.size for image in images), metadata, frames())


def _metadata(info: dict) -> Metadata:
    carrier = Image.Image()
    carrier.info = info
    # libheif turns the pixels as the container says; EXIF's orientation only repeats that.
    metadata, _ = describe(info, exif_of(carrier))
    if not metadata.icc and (nclx := info.get("nclx_profile")):
        return replace(metadata, icc=from_code_points(nclx["color_primaries"], nclx["transfer_characteristics"]))
    return metadata
