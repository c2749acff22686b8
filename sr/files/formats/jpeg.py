"""Read and write JPEG, with Pillow."""

import struct
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from typing import BinaryIO

import numpy as np
from PIL.ExifTags import Base as Tag
from PIL.JpegImagePlugin import JpegImageFile

from sr.files import exif, xmp
from sr.files.contents import Contents, pillow_frames
from sr.files.formats import FORMATS
from sr.files.metadata import Metadata, extract_metadata
from sr.files.pixels import to_image

SIGNATURE = b"\xff\xd8\xff"

_DEFAULT_QUALITY = 95
_SEGMENT_BYTES = 65500  # A segment holds 65535 bytes, and a few of them go to its length and its label.
_LARGEST_DPI = 65535

# Photoshop keeps numbered resources in the segment APP13.
_APP13 = b"\xff\xed"
_RESOURCE_PREFIX = b"Photoshop 3.0\0" + b"8BIM"
_IPTC_RESOURCE = 1028
_PATH_RESOURCES = range(2000, 2998)


def read(file: BinaryIO) -> Contents:
    """Open a JPEG as one still picture."""
    # `Image.open` would take any further pictures for frames, but they are previews, depth maps or gain maps.
    image = JpegImageFile(file)
    resources = image.info.get("photoshop", {})
    comment = b"\n".join(data for name, data in image.applist if name == "COM")
    metadata, orientation = extract_metadata(image.info | {"iptc": resources.get(_IPTC_RESOURCE), "comment": comment})
    metadata = replace(metadata, format=FORMATS["jpeg"], lossless=False)

    if "mp" in image.info and xmp.GAIN_MAP not in metadata.left_out:
        metadata = metadata.with_left_out("the second picture (a gain map, depth map or preview)")
    if any(name == "APP11" and b"c2pa" in data for name, data in image.applist):
        metadata = metadata.with_left_out("the content credentials")
    if any(number in _PATH_RESOURCES for number in resources):
        metadata = metadata.with_left_out("the clipping path")
    return Contents.from_stored(image.size, 1, orientation, metadata, pillow_frames(image))


def write(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    """Write the first frame, and return a line for any metadata that is too long."""
    options = metadata.pillow_options()
    notes = []
    if len(options["exif"]) > _SEGMENT_BYTES:
        options["exif"], note = _shorten_exif(metadata)
        notes.append(note)

    options["comment"] = metadata.comment or b""
    options["extra"] = _iptc_segment(metadata.iptc) if metadata.iptc else b""
    for option, name in (("xmp", "XMP"), ("comment", "comment"), ("extra", "IPTC")):
        if len(options[option]) > _SEGMENT_BYTES:
            del options[option]
            notes.append(f"JPEG holds at most 64 kB of {name}: the {name} was left out")
    if metadata.dpi and max(metadata.dpi) <= _LARGEST_DPI:
        options["dpi"] = metadata.dpi

    # Given a real file, Pillow writes to its descriptor, and misses a disk that fills during the last block.
    encoded = BytesIO()
    quality = metadata.quality or _DEFAULT_QUALITY
    to_image(frames[0]).save(encoded, "JPEG", quality=quality, subsampling="4:4:4", **options)
    file.write(encoded.getbuffer())
    return notes


def _shorten_exif(metadata: Metadata) -> tuple[bytes, str]:
    """Return an EXIF block that fits into one segment, and a line that says what it lacks."""
    tags = metadata.exif_tags()
    exif.remove_maker_note(tags)
    block = exif.encode(tags)
    if len(block) <= _SEGMENT_BYTES:
        return block, "JPEG holds at most 64 kB of EXIF: the camera maker's notes were left out"
    return exif.encode({Tag.Software: metadata.software}), "JPEG holds at most 64 kB of EXIF: the EXIF was left out"


def _iptc_segment(iptc: bytes) -> bytes:
    """Wrap an IPTC record in a Photoshop resource, and that in a segment. The caller drops one that is too long."""
    fields = struct.pack(">H2xI", _IPTC_RESOURCE, len(iptc))  # The padding is the resource's empty name.
    even_padding = bytes(len(iptc) % 2)
    content = _RESOURCE_PREFIX + fields + iptc + even_padding
    length = min(2 + len(content), 65535)  # The length counts its own two bytes.
    return _APP13 + length.to_bytes(2) + content
