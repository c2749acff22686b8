"""Read and write JPEG XL (ISO/IEC 18181). imagecodecs codes the pixels, and the boxes of metadata are handled here."""

import os
from collections.abc import Buffer, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any, BinaryIO

import imagecodecs
import numpy as np

from sr.files import xmp
from sr.files.colour import profile_from
from sr.files.contents import Contents, TimedFrames, Unreadable, to_full_range
from sr.files.formats import FORMATS, jpeg, jxl_header
from sr.files.formats.boxes import iter_boxes, make_box
from sr.files.metadata import Metadata, extract_metadata
from sr.files.pixels import Size, by_bands, squeeze_grey, unpremultiply
from sr.imaging.light import (
    BT709_PRIMARIES,
    BT2020_PRIMARIES,
    DCI_P3_PRIMARIES,
    DISPLAY_P3_PRIMARIES,
    HLG,
    LINEAR_TRANSFER,
    PQ,
    PRIMARIES,
    SRGB_TRANSFER,
    Hdr,
)

CODESTREAM_SIGNATURE = b"\xff\x0a"
CONTAINER_SIGNATURE = b"\0\0\0\x0cJXL "

_DEFAULT_QUALITY = 95
_LOSSY_EFFORT = 3
_LOSSLESS_EFFORT = 2

_BOX_FIELD_BYTES = 4  # A part of a codestream, a compressed box and EXIF each begin with a field of this length.
_LARGEST_METADATA_BYTES = 2**24
_LARGEST_PACKED_JPEG = 2**28  # pixels; a larger one is decoded like any other JPEG XL


@dataclass(frozen=True)
class Header:
    """What a JPEG XL says of its picture. The colours are sRGB unless one of the last three fields says otherwise."""

    size: Size  # as it is stored
    orientation: int
    bits: int
    grey: bool
    premultiplied: bool
    lossy: bool
    icc: bytes | None = None
    hdr: Hdr | None = None
    needs_wide_gamut: bool = False  # whether the file is lossy and embeds a profile


def read(file: BinaryIO) -> Contents:
    """Open a JPEG XL still."""
    data = file.read()
    boxes = _read_boxes(data)
    header = _read_header(data, boxes[b"jxlc"])
    width, height = header.size
    if b"jbrd" in boxes and width * height < _LARGEST_PACKED_JPEG:
        return _read_packed_jpeg(data)

    if header.needs_wide_gamut:
        # Lossy pixels are stored in absolute colours, and not in the profile's. We decode them to a gamut that is
        # as wide as their depth can bear.
        primaries = DISPLAY_P3_PRIMARIES if header.bits <= 8 else BT2020_PRIMARIES
        icc = profile_from(PRIMARIES[primaries], None, header.grey)
        frames = _decode(data, header, primaries)
    else:
        icc = header.icc
        frames = _decode(data, header)

    info = {"icc_profile": icc, "exif": _exif_block(boxes.get(b"Exif", b"")), "xmp": boxes.get(b"xml ")}
    metadata, _ = extract_metadata(info, orientation=header.orientation)  # The header overrides EXIF's orientation.
    metadata = replace(metadata, format=FORMATS["jxl"], lossless=not header.lossy, hdr=header.hdr)
    if b"jhgm" in boxes:
        metadata = metadata.with_left_out(xmp.GAIN_MAP)
    return Contents.from_stored(header.size, 1, header.orientation, metadata, frames)


def _read_boxes(data: bytes) -> dict[bytes, bytes]:
    """Return the content of each box, by its name. Of the codestream, under "jxlc", return only enough for a header."""
    if data.startswith(CODESTREAM_SIGNATURE):
        return {b"jxlc": data[: jxl_header.HEADER_BYTES]}
    boxes = {b"jxlc": b""}
    for name, content in iter_boxes(data):
        if name in (b"jxlc", b"jxlp"):
            part = content[_BOX_FIELD_BYTES:] if name == b"jxlp" else content  # The field is the part's number.
            missing = jxl_header.HEADER_BYTES - len(boxes[b"jxlc"])
            boxes[b"jxlc"] += part[:missing]
        elif name == b"brob":  # This holds another box, compressed. The field is that box's name.
            inner = imagecodecs.brotli_decode(bytes(content[_BOX_FIELD_BYTES:]), out=_LARGEST_METADATA_BYTES)
            boxes.setdefault(bytes(content[:_BOX_FIELD_BYTES]), bytes(inner))
        else:
            boxes.setdefault(name, bytes(content))
    return boxes


def _exif_block(box: bytes) -> bytes:
    """Return the EXIF in a box, whose first field says how many bytes come before it."""
    offset = int.from_bytes(box[:_BOX_FIELD_BYTES])
    return box[_BOX_FIELD_BYTES + offset :]


def _read_header(data: bytes, codestream: bytes) -> Header:
    """Describe a file's picture. Refuse an animation, and channels other than colour and alpha."""
    constants = imagecodecs.JPEGXL
    info = imagecodecs.jpegxl_info(data, keeporientation=True)
    if info["animation"] or info["frames"] > 1:
        raise Unreadable("unsupported: an animation in JPEG XL; save it as APNG or WebP")
    has_alpha = bool(info["extrachannels"])
    if has_alpha and info["extrachannels"] != (constants.CHANNEL.ALPHA,):
        raise Unreadable("unsupported: a JPEG XL with channels other than colour and alpha")
    height, width = info["shape"][:2]
    grey = info["colorspace"] == constants.COLOR_SPACE.GRAY
    header = Header(
        size=(width, height),
        orientation=int(info["orientation"]),
        bits=info["bitspersample"],
        grey=grey,
        premultiplied=has_alpha and jxl_header.is_premultiplied(codestream),
        lossy=info["xyb"],
    )

    primaries = int(info["primaries"] or BT709_PRIMARIES)  # Grey has none.
    transfer = info["transfer"]
    has_srgb_gamut = primaries == BT709_PRIMARIES and info["whitepoint"] == constants.WHITE_POINT.D65
    if transfer in (PQ, HLG):
        if primaries == DCI_P3_PRIMARIES:
            primaries = DISPLAY_P3_PRIMARIES  # In ITU-T H.273, the code for P3 includes the white point.
        return replace(header, hdr=(primaries, int(transfer)))
    if has_srgb_gamut and transfer == SRGB_TRANSFER:
        return header
    if has_srgb_gamut and transfer == LINEAR_TRANSFER and header.lossy:
        # This is how libjxl reports a lossy file with a profile. Decoded so, it would lose shadows and gamut.
        return replace(header, needs_wide_gamut=True)
    return replace(header, icc=info["iccprofile"])


def _read_packed_jpeg(data: bytes) -> Contents:
    """Read a JPEG that was packed without loss. Unpacked, it has all its metadata."""
    contents = jpeg.read(BytesIO(imagecodecs.jpegxl_decode_jpeg(data, numthreads=1)))
    return replace(contents, metadata=replace(contents.metadata, format=FORMATS["jxl"]))


def _decode(data: bytes, header: Header, primaries: int | None = None) -> TimedFrames:
    """Decode the picture as it is stored. Given `primaries`, convert a lossy one to them, with sRGB's curve."""
    if primaries == DISPLAY_P3_PRIMARIES:
        primaries = DCI_P3_PRIMARIES  # JPEG XL has one code for both, and states the white point apart.
    colours: dict[str, Any] = {} if primaries is None else {"primaries": primaries, "transfer": SRGB_TRANSFER}
    samples = imagecodecs.jpegxl_decode(data, keeporientation=True, **colours)
    frame = to_full_range(np.atleast_3d(samples), header.bits)
    if header.premultiplied:
        frame = by_bands(unpremultiply, frame)
    yield frame, None


def write(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    """Write the first frame as sRGB, without loss if it has 16 bits or its source had no loss."""
    frame = frames[0]
    if frame.dtype == np.uint8 and not metadata.lossless:
        encoded = _encode(frame, level=metadata.quality or _DEFAULT_QUALITY, effort=_LOSSY_EFFORT)
    else:
        encoded = _encode(frame, lossless=True, effort=_LOSSLESS_EFFORT)

    file.write(encoded)
    no_offset = bytes(_BOX_FIELD_BYTES)
    file.write(make_box(b"Exif", no_offset, metadata.exif_block()))
    if metadata.xmp:
        file.write(make_box(b"xml ", metadata.xmp))
    return []


def _encode(frame: np.ndarray, **options: Any) -> Buffer:
    """Encode a frame in a container, to which further boxes can be added."""
    return imagecodecs.jpegxl_encode(squeeze_grey(frame), usecontainer=True, numthreads=os.cpu_count(), **options)
