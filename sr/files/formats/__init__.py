"""The formats that can be written, and what each can hold. The modules beside this one read and write them."""

from dataclasses import dataclass
from pathlib import Path

from sr.errors import SettingError


@dataclass(frozen=True)
class Format:
    """A file format, and what our writer of it can keep."""

    name: str  # its key in FORMATS
    label: str  # as people spell it
    suffixes: tuple[str, ...]  # the usual one first
    largest_side: int
    bits: int = 8
    alpha: bool = True
    profiles: tuple[str, ...] = ("L", "RGB")  # the kinds of colour profile, as Pillow's modes
    animation: bool = True
    pages: bool = False
    holds: tuple[str, ...] = ("EXIF", "XMP")  # any of "EXIF", "XMP", "IPTC", "comment" and "HDR"

    @property
    def suffix(self) -> str:
        return self.suffixes[0]


_WRITABLE = (
    Format(
        name="png",
        label="PNG",
        suffixes=(".png", ".apng"),
        largest_side=10**6,  # This is libpng's limit.
        bits=16,
        holds=("EXIF", "XMP", "comment", "HDR"),
    ),
    Format(
        name="jpeg",
        label="JPEG",
        suffixes=(".jpg", ".jpeg", ".jpe", ".jfif", ".jfi", ".jif", ".pjpeg", ".pjp"),
        largest_side=65500,
        alpha=False,
        animation=False,
        holds=("EXIF", "XMP", "IPTC", "comment"),
    ),
    Format(
        name="webp",
        label="WebP",
        suffixes=(".webp",),
        largest_side=16383,
        profiles=("RGB",),
    ),
    Format(
        name="avif",
        label="AVIF",
        suffixes=(".avif", ".avifs"),
        largest_side=16384,  # AV1 allows more, but libavif, and so every browser, opens at most 16384² pixels.
        bits=10,
        profiles=("RGB",),
        holds=("EXIF", "XMP", "HDR"),
    ),
    Format(
        name="jxl",
        label="JPEG XL",
        suffixes=(".jxl",),
        largest_side=2**30,
        bits=16,
        profiles=(),
        animation=False,
    ),
    Format(
        name="tiff",
        label="TIFF",
        suffixes=(".tif", ".tiff", ".btf", ".tf8"),
        largest_side=2**32 - 1,
        bits=16,
        animation=False,
        pages=True,
        holds=("EXIF", "XMP", "IPTC"),
    ),
    Format(
        name="gif",
        label="GIF",
        suffixes=(".gif",),
        largest_side=65535,
        profiles=(),
        holds=("comment",),
    ),
)
FORMATS = {format.name: format for format in _WRITABLE}
_BY_SUFFIX = {suffix: format for format in _WRITABLE for suffix in format.suffixes}

_READ_ONLY_SUFFIXES = (
    ".heic", ".heics", ".heif", ".heifs", ".hif",
    ".jp2", ".j2c", ".j2k", ".jpf", ".jpx",
    ".pbm", ".pgm", ".pnm", ".ppm",
    ".bmp", ".dib", ".mpo", ".qoi", ".tga",
)  # fmt: skip
PICTURE_SUFFIXES = (*_BY_SUFFIX, *_READ_ONLY_SUFFIXES)

# People take these files for pictures, but we can neither read nor write them.
FOREIGN_SUFFIXES = (
    # cameras' raw files
    ".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".iiq", ".nef", ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2",
    ".srw", ".x3f",
    # other raster formats
    ".dds", ".exr", ".hdr", ".icns", ".ico", ".jxr", ".pam", ".pcx", ".pfm", ".psb", ".psd", ".wdp", ".xcf",
    # drawings and documents
    ".eps", ".pdf", ".svg",
    # videos
    ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".webm",
)  # fmt: skip


def format_named(text: str) -> Format:
    """Return the format that a name or a suffix means, such as "jpg", "TIF" or ".png"."""
    format = _BY_SUFFIX.get("." + text.lower().removeprefix("."))
    if format is None:
        raise SettingError(f"format must be one of {', '.join(FORMATS)}, not {text!r}")
    return format


def format_of(path: str | Path) -> Format | None:
    """Return the format that a file of this name is written in, if there is one."""
    return _BY_SUFFIX.get(Path(path).suffix.lower())


def format_to_write(path: Path) -> Format:
    """Return the format that a file of this name is written in, or refuse the name."""
    format = format_of(path)
    if format is None:
        suffixes = ", ".join(writable.suffix for writable in _WRITABLE)
        raise SettingError(f"{path.name}: the name of a result must end in one of {suffixes}")
    return format
