"""What a picture carries besides its pixels, and how that stays true when the picture is turned or resized."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from PIL import Image
from PIL.ExifTags import Base as Tag

from sr.files import exif, xmp
from sr.files.colour import profile_from, profile_mode
from sr.files.exif import Tags
from sr.files.formats import Format
from sr.files.pixels import UPRIGHT, Size, upright_pair
from sr.imaging.light import GAMMAS, HLG, PQ, PRIMARIES, SRGB, Hdr

SOFTWARE = "SR Lab"

# The values of EXIF's ResolutionUnit.
_INCH = 2
_CENTIMETRE = 3
_UNITS_IN_AN_INCH = {_INCH: 1.0, _CENTIMETRE: 2.54}


class Origin(NamedTuple):
    """What made a result, as its software tag says. No field holds a space or a path."""

    operation: str
    source: str = ""  # a fingerprint of the source's content
    settings: str = ""  # a fingerprint of the settings
    degradation: str = ""  # what `sr degrade` did to the picture, or to its source


@dataclass(frozen=True, repr=False)
class Metadata:
    """Everything in a file besides its pixels, in a form that is the same for all formats."""

    icc: bytes | None = None
    exif: bytes | None = None  # without orientation and thumbnail; resolution and software are fields of their own
    xmp: bytes | None = None
    dpi: tuple[float, float] | None = None
    software: str = ""
    durations: tuple[float, ...] = ()  # milliseconds for each frame; empty for a still or for pages
    loop: int = 0  # how many times an animation plays; 0 is for ever
    format: Format | None = None  # the source's, or the nearest that can be written
    lossless: bool = True  # whether the source was stored without loss
    png_chunks: tuple[tuple[bytes, bytes], ...] = ()  # text and colour chunks, which only a PNG can take over
    later_pages: tuple["Metadata", ...] = ()  # each page of a document has its own profile and resolution
    hdr: Hdr | None = None
    iptc: bytes | None = None
    comment: bytes | None = None
    left_out: tuple[str, ...] = ()  # the names of what the source had that no result can carry
    quality: int | None = None  # to write a lossy format with, in place of its usual one

    @property
    def origin(self) -> Origin | None:
        """What made the picture, if its software tag says that it is one of our results."""
        if not self.software.startswith(f"{SOFTWARE} "):
            return None
        words = self.software.removeprefix(SOFTWARE).split()
        return Origin(*words[: len(Origin._fields)]) if words else None

    def of_frame(self, index: int) -> "Metadata":
        """Return the metadata of one page. The frames of an animation all share this one."""
        if 0 < index <= len(self.later_pages):
            return self.later_pages[index - 1]
        return self

    def with_code_points(self, primaries: int, transfer: int) -> "Metadata":
        """Add the colours that a file states by ITU-T H.273. An ICC profile takes precedence, unless they are HDR."""
        if transfer in (PQ, HLG):
            return replace(self, icc=None, hdr=(primaries, transfer))
        if self.icc:
            return self
        # Viewers show every other transfer function that is not a plain power with sRGB's curve.
        return replace(self, icc=profile_from(PRIMARIES.get(primaries, SRGB), GAMMAS.get(transfer)))

    def with_left_out(self, *names: str) -> "Metadata":
        """Record parts of the source that no result can carry, so that the writer can report them."""
        return replace(self, left_out=(*self.left_out, *names))

    def cropped(self) -> "Metadata":
        """Return the metadata for a part of the picture, which is without the regions that were marked on the whole."""
        if not self.xmp:
            return self
        packet, left_out = xmp.remove_regions(self.xmp)
        return replace(self, xmp=packet).with_left_out(*left_out)

    def resized(self, old: Sequence[Size], new: Sequence[Size]) -> "Metadata":
        """Return the metadata for frames of `new` sizes, which are to print as large as the `old` ones."""
        old_width, old_height = old[0]
        width, height = new[0]
        x_scale = width / old_width
        y_scale = height / old_height
        pages = zip(self.later_pages, old[1:], new[1:], strict=False)
        result = replace(
            self,
            software="",
            durations=self.durations[: len(new)] if len(new) > 1 else (),
            later_pages=tuple(page.resized([before], [after]) for page, before, after in pages),
        )
        if self.dpi:
            result = replace(result, dpi=(self.dpi[0] * x_scale, self.dpi[1] * y_scale))
        if self.exif:
            result = replace(result, exif=exif.resize(self.exif, width, height))
        if self.xmp:
            packet, left_out = xmp.resize(self.xmp, (width, height), x_scale, y_scale)
            result = replace(result, xmp=packet).with_left_out(*left_out)
        return result

    def exif_tags(self) -> Tags:
        """Return the EXIF tags to write, with the software and the resolution among them."""
        tags = exif.decode(self.exif)
        tags[Tag.Software] = self.software
        if self.dpi:
            tags[Tag.XResolution] = self.dpi[0]
            tags[Tag.YResolution] = self.dpi[1]
            tags[Tag.ResolutionUnit] = _INCH
        return tags

    def exif_block(self) -> bytes:
        """Return the EXIF to write, from its TIFF header on."""
        return exif.encode(self.exif_tags()).removeprefix(exif.PREFIX)

    def pillow_options(self) -> dict[str, Any]:
        """Return the options that make Pillow's `save` write the profile, the EXIF and the XMP."""
        return {"icc_profile": self.icc, "exif": exif.encode(self.exif_tags()), "xmp": self.xmp or b""}


def extract_metadata(
    info: Mapping[Any, Any], tags: Image.Exif | None = None, orientation: int | None = None
) -> tuple[Metadata, int]:
    """Return the metadata of the upright picture, and the EXIF orientation of the stored one.

    `info` has the keys of a Pillow image's `info`. `tags` and `orientation`, if given, replace what is found there.
    """
    if tags is None:
        tags = exif.from_pillow_info(info)
    if orientation is None:
        stated = tags.get(Tag.Orientation)
        orientation = int(stated) if stated is not None and stated in range(1, 9) else UPRIGHT

    packet, left_out = xmp.clean(_as_bytes(info.get("xmp")) or b"", orientation)
    kept_tags = exif.descriptive_tags(tags)
    if exif.has_unmovable_maker_note(kept_tags):
        exif.remove_maker_note(kept_tags)
        left_out.append("the camera maker's notes")

    icc = _as_bytes(info.get("icc_profile"))
    dpi = _read_dpi(info, tags)
    metadata = Metadata(
        icc=icc if profile_mode(icc) in ("L", "RGB") else None,
        exif=exif.encode(kept_tags) if kept_tags else None,
        xmp=packet or None,
        dpi=upright_pair(dpi, orientation) if dpi else None,
        software=str(info.get("Software") or tags.get(Tag.Software, "")),
        iptc=_as_bytes(info.get("iptc")),
        comment=_as_bytes(info.get("comment")),
        left_out=tuple(left_out),
    )
    return metadata, orientation


def _as_bytes(value: object) -> bytes | None:
    """Return text or bytes as bytes, and None for anything that is empty or of another type."""
    if isinstance(value, str):
        value = value.encode()
    return value if isinstance(value, bytes) and value else None


def _read_dpi(info: Mapping[Any, Any], tags: Image.Exif) -> tuple[float, float] | None:
    """Return the stored picture's dots per inch, or None if the file states nothing usable."""
    # Pillow makes up 72 dpi for a JPEG whose EXIF has no resolution.
    is_made_up = info.get("dpi") == (72, 72) and "exif" in info and not info.get("jfif_unit")
    try:
        if "dpi" in info and not is_made_up:
            x, y = map(float, info["dpi"])
        else:
            units = _UNITS_IN_AN_INCH[tags.get(Tag.ResolutionUnit, _INCH)]
            x = float(tags[Tag.XResolution]) * units
            y = float(tags[Tag.YResolution]) * units
    except (KeyError, TypeError, ValueError):
        return None
    if 1 < x < 1e6 and 1 < y < 1e6:  # 0 and 1 stand for "unknown".
        return x, y
    return None
