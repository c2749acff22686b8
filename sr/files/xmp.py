"""Keep an XMP packet true when its picture is turned, cropped or resized.

The packet is edited as text, so that all else stays byte for byte, even in a packet that is not well-formed XML.
Properties are given as regular expressions for their names. Each function that can lose something returns the
packet and the names of what it left out.
"""

import re
from collections.abc import Callable, Mapping
from functools import partial

from sr.files.pixels import TRANSPOSED, UPRIGHT, Size, upright_point

GAIN_MAP = "the HDR gain map"

# These describe how the source was stored.
_STORAGE = rb"tiff:(?:Orientation|[XY]Resolution|ResolutionUnit)|x[ma]p:Thumbnails|G?Container:Directory"
# These point at other parts of the source's file.
_ATTACHMENTS = {
    rb"hdrgm:Version": GAIN_MAP,
    rb"G?Camera:(?:MotionPhoto|MicroVideo)": "the video",
    rb"xmpNote:HasExtendedXMP": "the extended XMP",
}

_IMAGE_WIDTH = rb"tiff:ImageWidth|exif:PixelXDimension"
_IMAGE_HEIGHT = rb"tiff:ImageLength|exif:PixelYDimension"
_HORIZONTAL_PIXELS = rb"stDim:w|GPano:\w+(?:Width|Left)Pixels"
_VERTICAL_PIXELS = rb"stDim:h|GPano:\w+(?:Height|Top)Pixels"
_PAPER_SIZE = re.compile(rb"(<xmpTPg:MaxPageSize.{0,500}?(?:/>|:MaxPageSize>))", re.DOTALL)

# The Metadata Working Group defines its regions on the stored picture, so they can be turned with it.
_MWG_NAMESPACE = rb"http://www.metadataworkinggroup.com/schemas/regions/"
_MWG_REGIONS = "the face and focus regions"
_OTHER_REGIONS = {
    rb"MP:RegionInfo": "Microsoft's face regions",
    rb"acdsee-rs:Regions": "ACDSee's face regions",
    rb"Iptc4xmpExt:ImageRegion": "IPTC's image regions",
}
_REGION_ANGLES = rb"[\w-]+:(?:Rotation|AngleInfoRoll|AngleInfoYaw)"
_REGION_UNIT = rb"stArea:unit|Iptc4xmpExt:rbUnit"


def clean(packet: bytes, orientation: int) -> tuple[bytes, list[str]]:
    """Adapt a file's packet to the upright picture alone, without the rest of that file."""
    left_out = [name for pattern, name in _ATTACHMENTS.items() if re.search(pattern, packet)]
    packet = _remove(packet, b"|".join([_STORAGE, *_ATTACHMENTS]))
    if orientation == UPRIGHT:
        return packet, left_out

    unturnable = dict(_OTHER_REGIONS)
    prefix = _mwg_prefix(packet)
    try:
        packet = _edit_elements(packet, prefix + b":Regions", partial(_turn_regions, prefix, orientation))
    except ValueError:
        unturnable[prefix + b":Regions"] = _MWG_REGIONS
    packet, lost_regions = _remove_named(packet, unturnable)
    return packet, left_out + lost_regions


def remove_regions(packet: bytes) -> tuple[bytes, list[str]]:
    """Remove all regions, whose places a crop has made wrong."""
    return _remove_named(packet, _all_regions(packet))


def resize(packet: bytes, size: Size, x_scale: float, y_scale: float) -> tuple[bytes, list[str]]:
    """Put a new size into the packet, and scale the lengths that it gives in pixels."""
    width, height = size
    pieces = _PAPER_SIZE.split(packet)
    for index in range(0, len(pieces), 2):  # The pieces between are sizes of paper, which are not in pixels.
        piece = _edit_integers(pieces[index], _IMAGE_WIDTH, lambda _: width)
        piece = _edit_integers(piece, _IMAGE_HEIGHT, lambda _: height)
        piece = _edit_integers(piece, _HORIZONTAL_PIXELS, lambda length: round(length * x_scale))
        pieces[index] = _edit_integers(piece, _VERTICAL_PIXELS, lambda length: round(length * y_scale))
    packet = b"".join(pieces)

    # Nearly all regions are given in fractions of the picture, which stay true.
    stale = {}
    if x_scale != 1 or y_scale != 1:
        for pattern, name in _all_regions(packet).items():
            regions = re.search(_element(pattern), packet)
            if regions and _is_in_pixels(regions[0]):
                stale[pattern] = name
    return _remove_named(packet, stale)


def _all_regions(packet: bytes) -> dict[bytes, str]:
    """Return the pattern and the name of each kind of region."""
    return {_mwg_prefix(packet) + b":Regions": _MWG_REGIONS, **_OTHER_REGIONS}


def _mwg_prefix(packet: bytes) -> bytes:
    """Return the prefix by which the packet names the Metadata Working Group's regions."""
    declaration = re.search(rb"""xmlns:([\w-]+)\s*=\s*["']""" + re.escape(_MWG_NAMESPACE), packet)
    return declaration[1] if declaration else b"mwg-rs"


def _is_in_pixels(regions: bytes) -> bool:
    return re.search(_before_value(_REGION_UNIT) + b"pixel", regions) is not None


def _turn_regions(prefix: bytes, orientation: int, regions: bytes) -> bytes:
    """Move the Metadata Working Group's regions to the upright picture. Raise ValueError if that cannot be done."""
    if _is_in_pixels(regions):
        raise ValueError("the regions are not given in fractions of the picture")
    regions = _edit_elements(regions, prefix + b":Area", partial(_turn_centre, orientation))
    if orientation in TRANSPOSED:
        # Swapping the names swaps the values, of each area and of the picture's own dimensions.
        other_side = {b"w": b"h", b"h": b"w"}
        regions = re.sub(rb"(?<=\w:)[wh](?=\s*[=>])", lambda side: other_side[side[0]], regions)
    return _remove(regions, _REGION_ANGLES)  # A face's tilt was measured on the stored picture.


def _turn_centre(orientation: int, area: bytes) -> bytes:
    """Move the centre of one area to the upright picture. Raise ValueError if it has none."""
    x_pattern = re.compile(_before_value(rb"[\w-]+:x") + rb"(?P<number>[-+.\deE]+)")
    y_pattern = re.compile(_before_value(rb"[\w-]+:y") + rb"(?P<number>[-+.\deE]+)")
    stored_x = x_pattern.search(area)
    stored_y = y_pattern.search(area)
    if stored_x is None or stored_y is None:
        raise ValueError("the area has no centre")
    x, y = upright_point(float(stored_x["number"]), float(stored_y["number"]), orientation)
    area = x_pattern.sub(rb"\g<before>%.6f" % x, area)
    return y_pattern.sub(rb"\g<before>%.6f" % y, area)


def _before_value(names: bytes) -> bytes:
    """Return a pattern for a property up to the start of its value, whether it is an attribute or an element."""
    return rb"""(?P<before>[\s<](?:%s)(?:\s*=\s*["']|>)\s*)""" % names


def _element(names: bytes) -> bytes:
    """Return a pattern for a whole element, from its opening tag to its closing one."""
    opening = rb"<(?P<name>%s)(?:\s[^<>]*?)?" % names
    # Stopping at the next opening tag of the same name keeps the search linear when closing tags are missing.
    content = rb"(?s:(?!<(?P=name)).)*?"
    return opening + rb"(?:/>|>" + content + rb"</(?P=name)\s*>)"


def _edit_elements(packet: bytes, names: bytes, edit: Callable[[bytes], bytes]) -> bytes:
    """Replace each element of these names with `edit` of it."""
    return re.sub(_element(names), lambda element: edit(element[0]), packet)


def _edit_integers(packet: bytes, names: bytes, edit: Callable[[int], int]) -> bytes:
    """Replace the whole number in each property of these names with `edit` of it."""
    pattern = _before_value(names) + rb"(?P<number>\d{1,10})"
    return re.sub(pattern, lambda found: b"%s%d" % (found["before"], edit(int(found["number"]))), packet)


def _remove(packet: bytes, names: bytes) -> bytes:
    """Remove the properties of these names, whether they are attributes or elements."""
    attribute = rb"""\s(?:%s)\s*=\s*(?:"[^"]*"|'[^']*')""" % names
    return re.sub(attribute + b"|" + _element(names), b"", packet)


def _remove_named(packet: bytes, properties: Mapping[bytes, str]) -> tuple[bytes, list[str]]:
    """Remove properties, each given as its pattern and its name for the user."""
    left_out = []
    for pattern, name in properties.items():
        shorter = _remove(packet, pattern)
        if len(shorter) < len(packet):
            left_out.append(name)
        packet = shorter
    return packet, left_out
