"""Read and write EXIF through Pillow. What describes the picture is kept, and what described its storage is not."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

Tags = dict[int, Any]  # A sub-directory is a nested dict.

PREFIX = b"Exif\0\0"  # JPEG and Pillow put this before the block.
DESCRIPTIVE_TAGS = (
    Tag.DocumentName,
    Tag.ImageDescription,
    Tag.Make,
    Tag.Model,
    Tag.PageName,
    Tag.DateTime,
    Tag.Artist,
    Tag.HostComputer,
    Tag.Rating,
    Tag.RatingPercent,
    Tag.Copyright,
    Tag.XPTitle,
    Tag.XPComment,
    Tag.XPAuthor,
    Tag.XPKeywords,
    Tag.XPSubject,
    IFD.Exif,
    IFD.GPSInfo,
)
_SUB_DIRECTORIES = (IFD.Exif, IFD.GPSInfo, IFD.Interop)
_SUBJECT_AREA = 0x9214

# Maker notes that begin like this have their own byte order, and count offsets from their own start. All others
# may depend on their place in the EXIF block and on its byte order, both of which change when it is rewritten.
_MOVABLE_MAKER_NOTES = (
    b"Apple iOS\0",
    b"FUJIFILM",
    b"Nikon\0\x02",
    b"OLYMPUS\0",
    b"OM SYSTEM\0",
    b"PENTAX \0",
    b"RICOH\0II",
    b"RICOH\0MM",
)


class _StoredText(str):
    """Text that keeps its bytes. Pillow reads Latin-1 but writes ASCII, which turns © and é into question marks."""

    def encode(self, encoding: str = "", errors: str = "") -> bytes:
        try:
            return super().encode("latin-1")
        except UnicodeEncodeError:
            return super().encode("utf-8")


def from_pillow_info(info: Mapping[Any, Any]) -> Image.Exif:
    """Parse the EXIF in a Pillow image's `info`. Damaged EXIF counts as none."""
    carrier = Image.Image()  # A PNG image's own `getexif` would decode the pixels first.
    carrier.info = dict(info)
    try:
        exif = carrier.getexif()
        dict(exif)  # Pillow parses each entry on first use, so this is where damage shows.
    except Exception:
        return Image.Exif()
    return exif


def decode(data: bytes | None) -> Tags:
    """Parse an EXIF block into tags that `encode` writes back unchanged."""
    exif = from_pillow_info({"exif": data})
    return _read_directory(exif, exif)


def encode(tags: Mapping[int, Any]) -> bytes:
    """Serialise tags as an EXIF block that begins with `PREFIX`."""
    exif = Image.Exif()
    exif.update(tags)
    return exif.tobytes()


def descriptive_tags(exif: Image.Exif) -> Tags:
    """Return the tags that describe the picture, without any that Pillow cannot write."""
    kept = {}
    for tag, value in _read_directory(exif, exif).items():
        if tag not in DESCRIPTIVE_TAGS:
            continue
        if isinstance(value, dict):
            value = {key: entry for key, entry in value.items() if _can_encode({tag: {key: entry}})}
        if value and _can_encode({tag: value}):
            kept[tag] = value
    return kept


def has_unmovable_maker_note(tags: Tags) -> bool:
    """Tell whether the tags hold a maker note that would be corrupt in a rewritten EXIF block."""
    note = tags.get(IFD.Exif, {}).get(Tag.MakerNote)
    if not note:
        return False
    return not (isinstance(note, bytes) and note.startswith(_MOVABLE_MAKER_NOTES))


def remove_maker_note(tags: Tags) -> None:
    """Remove the maker note from the tags, and its directory if that is then empty."""
    details = tags.get(IFD.Exif, {})
    details.pop(Tag.MakerNote, None)
    if not details:
        tags.pop(IFD.Exif, None)


def resize(data: bytes, width: int, height: int) -> bytes:
    """Put a new size into an EXIF block, and remove the positions that were given in the old pixels."""
    tags = decode(data)
    details = tags.get(IFD.Exif)
    if details:
        details[Tag.ExifImageWidth] = width
        details[Tag.ExifImageHeight] = height
        details.pop(Tag.SubjectLocation, None)
        details.pop(_SUBJECT_AREA, None)
    return encode(tags)


def _read_directory(exif: Image.Exif, directory: Mapping[int, Any]) -> Tags:
    """Copy one directory of `exif`, with its sub-directories."""
    tags = {}
    for tag in directory:
        # Cameras write all sorts of nonsense, on which Pillow raises all sorts of errors. Only that entry is lost.
        with suppress(Exception):
            value = _read_directory(exif, exif.get_ifd(tag)) if tag in _SUB_DIRECTORIES else directory[tag]
            tags[tag] = _StoredText(value) if isinstance(value, str) else value
    return tags


def _can_encode(tags: Tags) -> bool:
    try:
        encode(tags)
    except Exception:
        return False
    return True
