"""EXIF, by way of Pillow: what describes the picture is kept, and what described its storage is not."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

DESCRIPTIVE = (
    *(Tag.DocumentName, Tag.ImageDescription, Tag.Make, Tag.Model, Tag.PageName, Tag.DateTime, Tag.Artist),
    *(Tag.HostComputer, Tag.Rating, Tag.RatingPercent, Tag.Copyright, IFD.Exif, IFD.GPSInfo),
    *(Tag.XPTitle, Tag.XPComment, Tag.XPAuthor, Tag.XPKeywords, Tag.XPSubject),
)


class _StoredText(str):
    """Pillow reads EXIF's text as Latin-1 and writes it as ASCII, which would turn © and é into question marks."""

    def encode(self, encoding: str = "", errors: str = "") -> bytes:
        return super().encode("latin-1" if max(self, default="") <= "\xff" else "utf-8")


def parsed(info: Mapping[Any, Any]) -> Image.Exif:
    """The EXIF in a Pillow image's `info`."""
    carrier = Image.Image()  # PNG's own method would decode the pixels first
    carrier.info = dict(info)
    try:
        dict(exif := carrier.getexif())  # entries are parsed on first use
    except Exception:  # damaged EXIF is no reason to refuse the pixels
        return Image.Exif()
    return exif


def entries(exif: Image.Exif, directory: Mapping[int, Any] | None = None) -> dict[int, Any]:
    """The entries, with directories as dicts, in the form in which Pillow writes them back unchanged."""
    found, directory = {}, exif if directory is None else directory
    for tag in directory:
        # Cameras write all sorts of nonsense, on which Pillow raises all sorts of errors: lose only that entry.
        with suppress(Exception):
            value = entries(exif, exif.get_ifd(tag)) if tag in (IFD.Exif, IFD.GPSInfo, IFD.Interop) else directory[tag]
            found[tag] = _StoredText(value) if isinstance(value, str) else value
    return found


def unpacked(data: bytes | None) -> dict[int, Any]:
    return entries(parsed({"exif": data}))


def packed(tags: Mapping[int, Any]) -> bytes:
    exif = Image.Exif()
    exif.update(tags)
    return exif.tobytes()


def descriptive(exif: Image.Exif) -> bytes | None:
    kept = {}
    for tag, value in entries(exif).items():
        if isinstance(value, dict):
            value = {key: entry for key, entry in value.items() if _can_write(tag, {key: entry})}
        if tag in DESCRIPTIVE and value and _can_write(tag, value):
            kept[tag] = value
    return packed(kept) if kept else None


def resized(data: bytes, width: int, height: int) -> bytes:
    if details := (tags := unpacked(data)).get(IFD.Exif):
        details.update({Tag.ExifImageWidth: width, Tag.ExifImageHeight: height})
        for place in (Tag.SubjectLocation, 0x9214):  # SubjectArea, too, is in the source's pixels
            details.pop(place, None)
    return packed(tags)


def _can_write(tag: int, value: Any) -> bool:
    with suppress(Exception):
        return bool(packed({tag: value}))
    return False
