"""The one reader: it tells a file's format by its content, and turns every failure into one line."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from sr.errors import PictureError
from sr.files.contents import Contents, Unreadable, frame_from_pillow
from sr.files.formats import FORMATS, Format, avif, gif, heif, jpeg, jxl, plain, png, tiff, webp
from sr.files.limits import INPUT_PIXELS, check_pixels
from sr.files.metadata import Metadata, Origin, extract_metadata
from sr.files.picture import Picture
from sr.files.pixels import Size, colour_of, from_floats, is_opaque, to_common_layout, upright
from sr.files.quiet import quiet_libraries

PictureLike = str | os.PathLike[str] | Picture | Image.Image | np.ndarray

_READERS = (  # by a pattern for a file's first bytes
    (re.escape(png.SIGNATURE), png.read),
    (jpeg.SIGNATURE, jpeg.read),
    (rb"II[*+]\0|MM\0[*+]", tiff.read),
    (b"|".join(jxl.SIGNATURES), jxl.read),
    (rb"GIF8[79]a", gif.read),
    (rb"RIFF....WEBP", webp.read),
    (rb"....ftyp.*avi[fs]", avif.read),
    (rb"....ftyp(?:hei[cxms]|hev[cx]|m[is]f1)", heif.read),
    (rb"", plain.read),
)
_ROUNDING = 1e-5  # how far arithmetic may have pushed a float outside [0, 1]


@dataclass(frozen=True)
class Header:
    sizes: tuple[Size, ...]  # upright, one a frame
    format: Format  # the file's, or the nearest that can be written
    lossless: bool = True
    origin: Origin | None = None

    @classmethod
    def of(cls, sizes: tuple[Size, ...], metadata: Metadata) -> "Header":
        return cls(sizes, metadata.format or FORMATS["png"], metadata.lossless, metadata.origin)

    @property
    def size(self) -> Size:
        return self.sizes[0]


def read_header(path: str | Path) -> Header:
    """What a file says of itself, with no pixel decoded."""
    with _opened(Path(path)) as contents:
        return Header.of(contents.sizes, contents.metadata)


def read(path: str | Path) -> Picture:
    path = Path(path)
    with _opened(path) as contents:
        check_pixels(f"{path.name}: too large: it has", contents.sizes, INPUT_PIXELS)
        frames, durations = zip(*contents.frames, strict=True)
        if durations[0] is None:
            return Picture(frames, contents.metadata)
        if all(map(is_opaque, frames)):  # animations use transparency to store only what changed
            frames = tuple(np.ascontiguousarray(colour_of(frame)) for frame in frames)
        return Picture(to_common_layout(frames), replace(contents.metadata, durations=durations))


def origin_of(path: str | Path) -> Origin | None:
    """What made this file, if it is a result of SR Lab's."""
    try:
        return read_header(path).origin
    except PictureError:
        return None


def as_picture(source: PictureLike) -> Picture:
    """A picture from a path, a Pillow image's current frame, or an (H, W[, C]) array."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, str | os.PathLike):
        return read(Path(source))
    if isinstance(source, Image.Image):
        return _from_image(source)
    if isinstance(source, np.ndarray):
        return _from_array(source)
    raise PictureError(f"a picture must be a path, a PIL image or a NumPy array, not {type(source).__name__}")


def _from_image(image: Image.Image) -> Picture:
    with _explained(Path(os.fsdecode(getattr(image, "filename", ""))).name or "image"):
        image.load()  # first, because Pillow turns a TIFF as it loads
        metadata, orientation = extract_metadata(image.info, image.getexif() if image.format == "TIFF" else None)
        lossless = image.format not in ("JPEG", "MPO", "AVIF", "HEIF")
        return Picture((upright(frame_from_pillow(image), orientation),), replace(metadata, lossless=lossless))


def _from_array(array: np.ndarray) -> Picture:
    if array.ndim not in (2, 3) or not array.size or np.atleast_3d(array).shape[2] > 4:
        raise PictureError(f"array: its shape must be (H, W) or (H, W, C), with 1 to 4 channels, not {array.shape}")
    frame = np.atleast_3d(np.asarray(array))
    if frame.dtype.kind == "f":
        low, high = frame.min(), frame.max()
        if not (low >= -_ROUNDING and high <= 1 + _ROUNDING):
            found = "it holds NaN" if np.isnan(low) else f"they run from {low:g} to {high:g}"
            raise PictureError(f"array: floats must lie from 0 to 1, but {found}")
        return Picture((from_floats(frame),))
    if frame.dtype.kind != "u" or frame.itemsize > 2:
        raise PictureError(f"array: its type must be uint8, uint16 or float, not {frame.dtype}")
    return Picture((np.ascontiguousarray(frame, frame.dtype.newbyteorder("=")),))


@contextmanager
def _opened(path: Path) -> Iterator[Contents]:
    with _explained(path.name or str(path)):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
            raise Unreadable("not a file that can be read")
        if not status.st_size:
            raise Unreadable("the file is empty")
        with path.open("rb") as file:
            start = file.peek(64)[:64]
            contents = next(read for pattern, read in _READERS if re.match(pattern, start, re.DOTALL))(file)
            if min(map(min, contents.sizes)) < 1:
                raise Unreadable("damaged: it has no pixels")
            yield contents


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        with quiet_libraries():
            yield
    except PictureError:
        raise
    except Exception as error:  # decoders raise anything at all on a damaged file
        raise PictureError(f"{name}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    match error:
        case Unreadable():
            return str(error)
        case FileNotFoundError():
            return "no such file"
        case UnidentifiedImageError():
            return "not a picture, or not in a format that can be read"
        case Image.DecompressionBombError():
            return f"too large: the limit is {INPUT_PIXELS / 1e6:,.1f} megapixels"
        case MemoryError():
            return "too large for the memory that is free"
        case OSError(strerror=str(reason)):
            return reason.lower()
    if isinstance(error, NotImplementedError) or re.search("(?i)unsupported|not supported|cannot handle", str(error)):
        return f"unsupported: {error}"
    return "truncated" if "truncated" in str(error).lower() else "damaged or truncated"
