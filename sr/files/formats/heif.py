"""Read HEIC at its full depth, with pillow-heif."""

from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from sr.files.contents import Contents, TimedFrames, Unreadable
from sr.files.formats import FORMATS
from sr.files.formats.boxes import find
from sr.files.metadata import Metadata, extract_metadata
from sr.files.pixels import by_bands, unpremultiply


def read(file: BinaryIO) -> Contents:
    """Open a HEIF file. Any pictures after the primary one become pages."""
    import pillow_heif  # It loads large codecs, which most runs do not need.

    data = file.read()
    has_sequence = bool(find(data, b"moov"))  # pillow-heif sees only a file's still pictures.
    if has_sequence and not find(data, b"meta"):
        raise Unreadable("unsupported: an animation in HEIF; save it as APNG or WebP")
    images = list(pillow_heif.open_heif(data, convert_hdr_to_8bit=False))
    images.sort(key=lambda image: not image.info["primary"])  # The primary picture comes first.

    metadata, *later_pages = (_read_metadata(image.info) for image in images)
    nearest_format = FORMATS["tiff"] if later_pages else FORMATS["jpeg"]
    metadata = replace(metadata, format=nearest_format, lossless=False, later_pages=tuple(later_pages))
    if has_sequence:
        metadata = metadata.with_left_out("the animation")
    return Contents(tuple(image.size for image in images), metadata, _decode(images))


def _decode(images: list[Any]) -> TimedFrames:
    """Decode the pictures one at a time. libheif crops and turns them as the file says."""
    for image in images:
        width, _ = image.size
        frame = np.atleast_3d(np.array(image))[:, :width]  # Rows may be padded.
        if image.premultiplied_alpha:
            frame = by_bands(unpremultiply, frame)
        yield frame, None


def _read_metadata(info: dict[str, Any]) -> Metadata:
    """Return the metadata of one of the file's pictures."""
    metadata, _ = extract_metadata(info)  # EXIF's orientation only repeats what libheif has applied.
    colours = info.get("nclx_profile")
    if colours:
        metadata = metadata.with_code_points(colours["color_primaries"], colours["transfer_characteristics"])
    if info.get("depth_images"):
        metadata = metadata.with_left_out("the depth map")
    if info.get("aux"):
        metadata = metadata.with_left_out("the gain map or mattes")
    return metadata
