"""JPEG, by Pillow."""

import struct
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from typing import BinaryIO

import numpy as np
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.JpegImagePlugin import JpegImageFile

from sr.files import exif
from sr.files.contents import Contents, pillow_frames
from sr.files.formats import FORMATS
from sr.files.metadata import Metadata, extract_metadata
from sr.files.pixels import to_image

SIGNATURE = b"\xff\xd8\xff"
_SEGMENT = 65500  # bytes
_IPTC, _PATHS = 0x404, range(2000, 2998)  # among Photoshop's resources


def read(file: BinaryIO) -> Contents:
    image = JpegImageFile(file)  # any further pictures are previews and depth or gain maps, not frames
    resources = image.info.get("photoshop", {})
    comment = b"\n".join(data for name, data in image.applist if name == "COM")
    metadata, orientation = extract_metadata(image.info | {"iptc": resources.get(_IPTC), "comment": comment})
    lost = {
        "the second picture (a gain map, depth map or preview)": "mp" in image.info and not metadata.left_out,
        "the content credentials": any(name == "APP11" and b"c2pa" in data for name, data in image.applist),
        "the clipping path": any(code in _PATHS for code in resources),
    }
    metadata = replace(metadata.with_left_out(lost), format=FORMATS["jpeg"], lossless=False)
    return Contents.from_stored(image.size, 1, orientation, metadata, pillow_frames(image))


def write(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    options, notes = metadata.pillow_options() | {"comment": metadata.comment or b"", "extra": b""}, []
    if iptc := metadata.iptc:
        resource = b"Photoshop 3.0\x008BIM" + struct.pack(">H2xI", _IPTC, len(iptc)) + iptc + bytes(len(iptc) % 2)
        options["extra"] = b"\xff\xed" + min(len(resource) + 2, 65535).to_bytes(2) + resource
    if len(options["exif"]) > _SEGMENT:
        tags = metadata.exif_tags()
        tags.get(IFD.Exif, {}).pop(Tag.MakerNote, None)
        options["exif"], lost = exif.packed(tags), "the camera maker's notes were"
        if len(options["exif"]) > _SEGMENT:
            options["exif"], lost = exif.packed({Tag.Software: metadata.software}), "it was"
        notes.append(f"JPEG holds 64 kB of EXIF: {lost} left out")
    for key, name in (("xmp", "XMP"), ("comment", "comment"), ("extra", "IPTC")):
        if len(options[key]) > _SEGMENT:
            del options[key]
            notes.append(f"JPEG holds 64 kB of {name}: it was left out")
    if metadata.dpi and max(metadata.dpi) < 2**16:
        options["dpi"] = metadata.dpi
    # Given a real file, Pillow writes to its descriptor, and misses a disk that fills during the last block.
    to_image(frames[0]).save(coded := BytesIO(), "JPEG", quality=metadata.quality or 95, subsampling="4:4:4", **options)
    file.write(coded.getbuffer())
    return notes
