"""What each format that can be written can hold. The modules beside this read and write one format each."""

from dataclasses import dataclass
from pathlib import Path

from sr.errors import SettingError


@dataclass(frozen=True)
class Format:
    name: str  # its key in FORMATS
    label: str  # as people spell it
    suffixes: tuple[str, ...]  # the usual one first
    largest_side: int
    bits: int = 8
    alpha: bool = True
    profiles: tuple[str, ...] = ("L", "RGB")  # the kinds of colour profile, as Pillow's modes
    animation: bool = True
    pages: bool = False
    holds: tuple[str, ...] = ("EXIF", "XMP")  # of these, "IPTC", "comment" and "HDR"

    @property
    def suffix(self) -> str:
        return self.suffixes[0]


_TEXTS = "EXIF", "XMP", "IPTC", "comment"
FORMATS = {
    format.name: format
    for format in (
        Format("png", "PNG", (".png", ".apng"), 10**6, 16, holds=("EXIF", "XMP", "comment", "HDR")),  # libpng's limit
        Format("jpeg", "JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), 65500, alpha=False, animation=False, holds=_TEXTS),
        Format("webp", "WebP", (".webp",), 16383, profiles=("RGB",)),
        # AV1 allows more, but libavif, and so every browser, opens nothing above 16384² pixels.
        Format("avif", "AVIF", (".avif",), 16384, 10, profiles=("RGB",), holds=("EXIF", "XMP", "HDR")),
        Format("jxl", "JPEG XL", (".jxl",), 2**30, 16, profiles=(), animation=False),
        Format("tiff", "TIFF", (".tif", ".tiff"), 2**32 - 1, 16, animation=False, pages=True, holds=_TEXTS[:3]),
        Format("gif", "GIF", (".gif",), 65535, profiles=(), holds=("comment",)),
    )
}

_ONLY_READ = (".heic", ".heif", ".hif", ".mpo", ".bmp", ".jp2", ".pbm", ".pgm", ".pnm", ".ppm", ".qoi", ".tga")
_BY_SUFFIX = {suffix: format for format in FORMATS.values() for suffix in format.suffixes}
PICTURE_SUFFIXES = (*_BY_SUFFIX, *_ONLY_READ)
# Pictures to their owners, which can be neither read nor written.
FOREIGN_SUFFIXES = (
    *(".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".raw", ".rw2", ".dds", ".exr", ".hdr", ".ico", ".jxr"),
    *(".pcx", ".psd", ".xcf", ".eps", ".pdf", ".svg", ".avi", ".mkv", ".mov", ".mp4", ".webm"),
)


def format_named(text: str) -> Format:
    """The format that a name or a suffix means: "jpg", "TIF", ".png"."""
    if format := _BY_SUFFIX.get("." + text.lower().removeprefix(".")):
        return format
    raise SettingError(f"format must be one of {', '.join(FORMATS)}, not {text!r}")


def format_of(path: str | Path) -> Format | None:
    """The format that a file of this name is written in, if there is one."""
    return _BY_SUFFIX.get(Path(path).suffix.lower())


def format_to_write(path: Path) -> Format:
    if format := format_of(path):
        return format
    suffixes = ", ".join(format.suffix for format in FORMATS.values())
    raise SettingError(f"{path.name}: the name of a result must end in one of {suffixes}")
