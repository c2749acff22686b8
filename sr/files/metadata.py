"""What a picture carries besides its pixels, and how that stays true when the picture is turned or resized."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from sr.files.colour import profile_mode
from sr.files.formats import Format
from sr.files.limits import Size
from sr.files.pixels import turned

SOFTWARE = "SR Lab"

# The rest of EXIF's first directory says how the source's pixels were stored.
_DESCRIPTIVE = (
    *(Tag.DocumentName, Tag.ImageDescription, Tag.Make, Tag.Model, Tag.PageName, Tag.DateTime, Tag.Artist),
    *(Tag.HostComputer, Tag.Rating, Tag.RatingPercent, Tag.Copyright, IFD.Exif, IFD.GPSInfo),
    *(Tag.XPTitle, Tag.XPComment, Tag.XPAuthor, Tag.XPKeywords, Tag.XPSubject),
)
_DIRECTORIES = (IFD.Exif, IFD.GPSInfo, IFD.Interop)
_UNITS_IN_AN_INCH = {2: 1.0, 3: 2.54}

# XMP properties, as patterns. The second list points at thumbnails, gain maps and videos that a result lacks.
_XMP_SUPERSEDED = r"tiff:(?:Orientation|[XY]Resolution|ResolutionUnit)"
_XMP_ATTACHMENTS = (
    r"x[ma]p:Thumbnails|xmpNote:HasExtendedXMP|G?Container:Directory|hdrgm:Version|G?Camera:(?:MotionPhoto|MicroVideo)"
)
_XMP_SIDES = (r"tiff:ImageWidth|exif:PixelXDimension", r"tiff:ImageLength|exif:PixelYDimension")


@dataclass(frozen=True, repr=False)
class Metadata:
    icc: bytes | None = None
    exif: bytes | None = None  # less the orientation and thumbnail; resolution and software are fields of their own
    xmp: bytes | None = None
    dpi: tuple[float, float] | None = None
    software: str = ""
    durations: tuple[float, ...] = ()  # milliseconds, one a frame; none for a still or for pages
    loop: int = 0  # how many times an animation plays; 0 is for ever
    format: Format | None = None  # the source's, or the nearest that can be written
    lossless: bool = True  # whether the source was
    png_chunks: tuple[tuple[bytes, bytes], ...] = ()  # text and colour chunks, which only a PNG can take over
    later_pages: tuple["Metadata", ...] = ()  # each page of a document has its own profile and resolution

    def of_frame(self, index: int) -> "Metadata":
        return self.later_pages[index - 1] if 0 < index <= len(self.later_pages) else self

    def resized(self, old: Sequence[Size], new: Sequence[Size]) -> "Metadata":
        """The same for frames of other sizes, which are to print as large as before."""
        (old_width, old_height), (width, height) = old[0], new[0]
        pages = zip(self.later_pages, old[1:], new[1:], strict=False)
        return replace(
            self,
            exif=self.exif and _exif_resized(self.exif, width, height),
            xmp=self.xmp and _xmp_resized(self.xmp, new[0]),
            dpi=self.dpi and (self.dpi[0] * width / old_width, self.dpi[1] * height / old_height),
            durations=self.durations[: len(new)] if len(new) > 1 else (),
            later_pages=tuple(page.resized([before], [after]) for page, before, after in pages),
        )

    def exif_to_write(self) -> dict[int, Any]:
        exif = _unpack_exif(self.exif)
        exif[Tag.Software] = self.software
        if self.dpi:
            exif[Tag.XResolution], exif[Tag.YResolution] = self.dpi
            exif[Tag.ResolutionUnit] = 2
        return exif


class _StoredText(str):
    """Pillow reads EXIF's text as Latin-1 and writes it as ASCII, which would turn © and é into question marks."""

    def encode(self, encoding: str = "", errors: str = "") -> bytes:
        return super().encode("latin-1" if max(self, default="") <= "\xff" else "utf-8")


def describe(info: Mapping[Any, Any], exif: Image.Exif) -> tuple[Metadata, int]:
    """The metadata of the upright picture, and the orientation of the stored one, from what Pillow found."""
    orientation = int(exif[Tag.Orientation]) if exif.get(Tag.Orientation) in range(1, 9) else 1
    icc, xmp = info.get("icc_profile"), info.get("xmp")
    xmp = xmp.encode() if isinstance(xmp, str) else xmp
    dpi = _dpi(info, exif)
    return Metadata(
        icc=icc if isinstance(icc, bytes) and profile_mode(icc) in ("L", "RGB") else None,
        exif=_descriptive(exif),
        xmp=_xmp_without(xmp, f"{_XMP_SUPERSEDED}|{_XMP_ATTACHMENTS}") if xmp and isinstance(xmp, bytes) else None,
        dpi=dpi and turned(dpi, orientation),
        software=str(info.get("Software") or exif.get(Tag.Software, "")),
    ), orientation


def _unpack_exif(data: bytes | None) -> dict[int, Any]:
    exif = Image.Exif()
    exif.load(data or b"")
    return _exif_entries(exif)


def _exif_entries(exif: Image.Exif) -> dict[int, Any]:
    """The entries, with directories as dicts, in the form in which Pillow writes them back unchanged."""

    def entries(directory: Mapping[int, Any]) -> dict[int, Any]:
        found = {}
        for tag in directory:
            # Cameras write all sorts of nonsense, on which Pillow raises all sorts of errors: lose only that entry.
            with suppress(Exception):
                value = entries(exif.get_ifd(tag)) if tag in _DIRECTORIES else directory[tag]
                found[tag] = _StoredText(value) if isinstance(value, str) else value
        return found

    return entries(exif)


def pack_exif(entries: Mapping[int, Any]) -> bytes:
    exif = Image.Exif()
    exif.update(entries)
    return exif.tobytes()


def _descriptive(exif: Image.Exif) -> bytes | None:
    kept = {}
    for tag, value in _exif_entries(exif).items():
        if isinstance(value, dict):
            value = {key: entry for key, entry in value.items() if _can_write(tag, {key: entry})}
        if tag in _DESCRIPTIVE and value and _can_write(tag, value):
            kept[tag] = value
    return pack_exif(kept) if kept else None


def _can_write(tag: int, value: Any) -> bool:
    try:
        pack_exif({tag: value})
    except Exception:
        return False
    return True


def _dpi(info: Mapping[Any, Any], exif: Image.Exif) -> tuple[float, float] | None:
    with suppress(KeyError, TypeError, ValueError):
        made_up_by_pillow = info.get("dpi") == (72, 72) and "exif" in info and not info.get("jfif_unit")
        if "dpi" in info and not made_up_by_pillow:
            x, y = map(float, info["dpi"])
        else:
            units = _UNITS_IN_AN_INCH[exif.get(Tag.ResolutionUnit, 2)]
            x, y = float(exif[Tag.XResolution]) * units, float(exif[Tag.YResolution]) * units
        if 1 < x < 1e6 and 1 < y < 1e6:  # 0 and 1 stand for "unknown"
            return x, y
    return None


def _exif_resized(data: bytes, width: int, height: int) -> bytes:
    exif = _unpack_exif(data)
    if IFD.Exif not in exif:
        return data
    details = exif[IFD.Exif]
    details.update({Tag.ExifImageWidth: width, Tag.ExifImageHeight: height})
    for place in (Tag.SubjectLocation, 0x9214):  # SubjectArea, too, is in the source's pixels
        details.pop(place, None)
    return pack_exif(exif)


def _xmp_without(xmp: bytes, names: str) -> bytes:
    attribute = rf"""\s(?:{names})\s*=\s*(?:"[^"]*"|'[^']*')"""
    element = rf"<({names})(?:\s[^<>]*?)?(?:/>|>(?:(?!<\1).)*?</\1\s*>)"
    return re.sub(f"{attribute}|{element}".encode(), b"", xmp, flags=re.DOTALL)


def _xmp_resized(xmp: bytes, size: Size) -> bytes:
    for names, side in zip(_XMP_SIDES, size, strict=True):
        xmp = re.sub(rf"""((?:{names})(?:\s*=\s*["']|>))\d+""".encode(), rb"\g<1>%d" % side, xmp)
    return xmp
