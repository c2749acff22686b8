"""What a picture carries besides its pixels, and how that stays true when the picture is turned or resized."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from PIL import Image
from PIL.ExifTags import Base as Tag

from sr.files import exif
from sr.files.colour import profile_from, profile_mode
from sr.files.formats import Format
from sr.files.pixels import Size, upright_pair
from sr.imaging.light import GAMMAS, HLG, PQ, PRIMARIES, SRGB, Hdr

SOFTWARE = "SR Lab"
_UNITS_IN_AN_INCH = {2: 1.0, 3: 2.54}

# XMP properties, as patterns: those that a result does without; those that point at what it lacks, and its name.
_XMP_SUPERSEDED = r"tiff:(?:Orientation|[XY]Resolution|ResolutionUnit)|x[ma]p:Thumbnails|G?Container:Directory"
_XMP_ATTACHMENTS = {
    r"hdrgm:Version": "the HDR gain map",
    r"G?Camera:(?:MotionPhoto|MicroVideo)": "the video",
    r"xmpNote:HasExtendedXMP": "the extended XMP",
}
_XMP_SIDES = r"tiff:ImageWidth|exif:PixelXDimension", r"tiff:ImageLength|exif:PixelYDimension"
_XMP_LENGTHS = r"stDim:w|GPano:\w+(?:Width|Left)Pixels", r"stDim:h|GPano:\w+(?:Height|Top)Pixels"


class Origin(NamedTuple):
    """What made a result, as its software tag says. No field holds a space or a path."""

    operation: str
    source: str = ""  # a fingerprint of the source's content
    settings: str = ""  # a fingerprint of the settings
    degradation: str = ""  # what `sr degrade` did to the picture, or to its source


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
    hdr: Hdr | None = None
    iptc: bytes | None = None
    comment: bytes | None = None
    left_out: tuple[str, ...] = ()  # what the source had that no result can carry
    quality: int | None = None  # to write a lossy format with, in place of its usual one

    @property
    def origin(self) -> Origin | None:
        words = self.software.removeprefix(SOFTWARE).split()[:4]
        return Origin(*words) if words and self.software.startswith(f"{SOFTWARE} ") else None

    def of_frame(self, index: int) -> "Metadata":
        return self.later_pages[index - 1] if 0 < index <= len(self.later_pages) else self

    def with_code_points(self, primaries: int, transfer: int) -> "Metadata":
        """With the colours that a file states by ITU-T H.273. A profile counts for more, unless they are HDR."""
        if transfer in (PQ, HLG):
            return replace(self, icc=None, hdr=(primaries, transfer))
        return replace(self, icc=self.icc or profile_from(PRIMARIES.get(primaries, SRGB), GAMMAS.get(transfer)))

    def with_left_out(self, parts: Mapping[str, object]) -> "Metadata":
        """With a record of those `parts`, by name, that the source has."""
        return replace(self, left_out=(*self.left_out, *(name for name, present in parts.items() if present)))

    def resized(self, old: Sequence[Size], new: Sequence[Size]) -> "Metadata":
        """The same for frames of other sizes, which are to print as large as before."""
        ratios = new[0][0] / old[0][0], new[0][1] / old[0][1]
        pages = zip(self.later_pages, old[1:], new[1:], strict=False)
        return replace(
            self,
            exif=self.exif and exif.resized(self.exif, *new[0]),
            xmp=self.xmp and _xmp_resized(self.xmp, new[0], ratios),
            dpi=self.dpi and (self.dpi[0] * ratios[0], self.dpi[1] * ratios[1]),
            software="",
            durations=self.durations[: len(new)] if len(new) > 1 else (),
            later_pages=tuple(page.resized([before], [after]) for page, before, after in pages),
        )

    def exif_tags(self) -> dict[int, Any]:
        tags = exif.unpacked(self.exif) | {Tag.Software: self.software}
        if self.dpi:
            tags |= {Tag.XResolution: self.dpi[0], Tag.YResolution: self.dpi[1], Tag.ResolutionUnit: 2}
        return tags

    def exif_block(self) -> bytes:
        return exif.packed(self.exif_tags()).removeprefix(b"Exif\0\0")

    def pillow_options(self) -> dict[str, Any]:
        return {"icc_profile": self.icc, "exif": exif.packed(self.exif_tags()), "xmp": self.xmp or b""}


def extract_metadata(info: Mapping[Any, Any], tags: Image.Exif | None = None) -> tuple[Metadata, int]:
    """The metadata of the upright picture, and the orientation of the stored one, from Pillow's `info`."""
    tags = exif.parsed(info) if tags is None else tags
    orientation = int(tags[Tag.Orientation]) if tags.get(Tag.Orientation) in range(1, 9) else 1
    texts = (info.get(key) for key in ("icc_profile", "xmp", "comment", "iptc"))
    icc, xmp, comment, iptc = (t.encode() if isinstance(t, str) else t if isinstance(t, bytes) else b"" for t in texts)
    dpi = _dpi(info, tags)
    return Metadata(
        icc=icc if profile_mode(icc) in ("L", "RGB") else None,
        exif=exif.descriptive(tags),
        xmp=_xmp_without(xmp, "|".join([_XMP_SUPERSEDED, *_XMP_ATTACHMENTS])) or None,
        dpi=dpi and upright_pair(dpi, orientation),
        software=str(info.get("Software") or tags.get(Tag.Software, "")),
        iptc=iptc or None,
        comment=comment or None,
    ).with_left_out({name: re.search(key.encode(), xmp) for key, name in _XMP_ATTACHMENTS.items()}), orientation


def _dpi(info: Mapping[Any, Any], tags: Image.Exif) -> tuple[float, float] | None:
    with suppress(KeyError, TypeError, ValueError):
        made_up_by_pillow = info.get("dpi") == (72, 72) and "exif" in info and not info.get("jfif_unit")
        if "dpi" in info and not made_up_by_pillow:
            x, y = map(float, info["dpi"])
        else:
            units = _UNITS_IN_AN_INCH[tags.get(Tag.ResolutionUnit, 2)]
            x, y = float(tags[Tag.XResolution]) * units, float(tags[Tag.YResolution]) * units
        if 1 < x < 1e6 and 1 < y < 1e6:  # 0 and 1 stand for "unknown"
            return x, y
    return None


def _xmp_without(xmp: bytes, names: str) -> bytes:
    attribute = rf"""\s(?:{names})\s*=\s*(?:"[^"]*"|'[^']*')"""
    element = rf"<({names})(?:\s[^<>]*?)?(?:/>|>(?:(?!<\1).)*?</\1\s*>)"
    return re.sub(f"{attribute}|{element}".encode(), b"", xmp, flags=re.DOTALL)


def _xmp_resized(xmp: bytes, size: Size, ratios: tuple[float, float]) -> bytes:
    def new(found: re.Match[bytes]) -> bytes:
        axis = not (found[2] or found[4])
        number = size[axis] if found[2] or found[3] else round(int(found[6] or 0) * ratios[axis])
        return found[1] + b"%d" % number if found[1] else found[0]

    names = "|".join(f"({names})" for names in (*_XMP_SIDES, *_XMP_LENGTHS))
    paper = "<xmpTPg:MaxPageSize.{0,500}?(?:/>|:MaxPageSize>)"  # which is not in pixels, and is passed over
    return re.sub(rf"""(?s){paper}|((?:{names})(?:\s*=\s*["']|>)\s*)(\d{{1,10}})""".encode(), new, xmp)
