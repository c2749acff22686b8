"""The formats that can be written, and what each can hold."""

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

    @property
    def suffix(self) -> str:
        return self.suffixes[0]


FORMATS = {
    format.name: format
    for format in (
        Format("png", "PNG", (".png", ".apng"), 2**31 - 1, bits=16),
        Format("jpeg", "JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), 65500, alpha=False, animation=False),
        Format("webp", "WebP", (".webp",), 16383, profiles=("RGB",)),
        # AV1 allows more, but libavif, and so every browser, opens nothing above 16384² pixels.
        Format("avif", "AVIF", (".avif",), 16384, profiles=("RGB",)),
        Format("tiff", "TIFF", (".tif", ".tiff"), 2**32 - 1, bits=16, animation=False, pages=True),
        Format("gif", "GIF", (".gif",), 65535, profiles=()),
    )
}

_ONLY_READ = (".heic", ".heif", ".hif", ".mpo", ".bmp", ".jp2", ".pbm", ".pgm", ".pnm", ".ppm", ".qoi", ".tga")
_BY_SUFFIX = {suffix: format for format in FORMATS.values() for suffix in format.suffixes}
PICTURE_SUFFIXES = (*_BY_SUFFIX, *_ONLY_READ)


def format_named(text: str) -> Format:
    """The format that a name or a suffix means: "jpg", "TIF", ".png"."""
    try:
        return _BY_SUFFIX["." + text.lower().removeprefix(".")]
    except KeyError:
        raise SettingError(f"format must be one of {', '.join(FORMATS)}, not {text!r}") from None


def format_of(path: str | Path) -> Format | None:
    """The format that a file of this name is written in, if there is one."""
    return _BY_SUFFIX.get(Path(path).suffix.lower())


def format_to_write(path: Path) -> Format:
    if format := format_of(path):
        return format
    suffixes = ", ".join(format.suffix for format in FORMATS.values())
    raise SettingError(f"{path.name}: the name of a result must end in one of {suffixes}")
