"""Read a picture of any format. The format is told by the file's content, and every failure becomes one line."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, UnidentifiedImageError

from sr.errors import PictureError
from sr.files.contents import Contents, Unreadable, frame_from_pillow
from sr.files.formats import FORMATS, Format, avif, gif, heif, jpeg, jxl, plain, png, png_chunks, tiff, webp
from sr.files.limits import INPUT_PIXELS, check_pixels
from sr.files.metadata import Metadata, Origin, extract_metadata
from sr.files.picture import Picture
from sr.files.pixels import Size, colour_of, from_floats, is_opaque, to_common_layout, upright
from sr.files.quiet import quiet_libraries

PictureLike = str | os.PathLike[str] | Picture | Image.Image | np.ndarray

# Each reader with a pattern for the first bytes of its files. AVIF is a kind of HEIF, so it is tried first.
_READERS = (
    (re.escape(png_chunks.SIGNATURE), png.read),
    (re.escape(jpeg.SIGNATURE), jpeg.read),
    (rb"II[*+]\0|MM\0[*+]", tiff.read),
    (re.escape(jxl.CODESTREAM_SIGNATURE), jxl.read),
    (re.escape(jxl.CONTAINER_SIGNATURE), jxl.read),
    (rb"GIF8[79]a", gif.read),
    (rb"RIFF....WEBP", webp.read),
    (rb"....ftyp.*avi[fs]", avif.read),
    (rb"....ftyp(?:hei[cxms]|hev[cx]|m[is]f1)", heif.read),
)
_SIGNATURE_BYTES = 64
_FLOAT_ROUNDING = 1e-5  # how far arithmetic may have pushed a float outside [0, 1]


@dataclass(frozen=True)
class Header:
    """What is known of a picture before its pixels are decoded."""

    sizes: tuple[Size, ...]  # upright, one for each frame
    format: Format  # the file's, or the nearest that can be written
    lossless: bool = True
    origin: Origin | None = None

    @classmethod
    def of(cls, sizes: tuple[Size, ...], metadata: Metadata) -> "Header":
        """Make the header of a picture with these frame sizes and this metadata."""
        return cls(sizes, format=metadata.format or FORMATS["png"], lossless=metadata.lossless, origin=metadata.origin)

    @property
    def size(self) -> Size:
        """The width and height of the first frame."""
        return self.sizes[0]


def read_header(path: str | Path) -> Header:
    """Read what a file says of itself, without decoding any pixel."""
    with _open(Path(path)) as contents:
        return Header.of(contents.sizes, contents.metadata)


def read(path: str | Path, *, first_frame_only: bool = False) -> Picture:
    """Read a file's frames or pages, upright, with its metadata.

    With `first_frame_only`, the others are not decoded, and the result is a still picture.
    """
    path = Path(path)
    with _open(path) as contents:
        if first_frame_only:
            contents = _only_first_frame(contents)
        check_pixels(f"{path.name}: too large: it has", contents.sizes, INPUT_PIXELS)
        frames, durations = zip(*contents.frames, strict=True)
        is_animation = durations[0] is not None
        if not is_animation:
            return Picture(frames, contents.metadata)
        # Opaque animations have an alpha channel too, so that they can store only what changed.
        if all(is_opaque(frame) for frame in frames):
            frames = tuple(np.ascontiguousarray(colour_of(frame)) for frame in frames)
        if first_frame_only:
            return Picture(frames, contents.metadata)
        return Picture(to_common_layout(frames), replace(contents.metadata, durations=durations))


def origin_of(path: str | Path) -> Origin | None:
    """Return what made this file, if it is a result of SR Lab's."""
    try:
        return read_header(path).origin
    except PictureError:
        return None


def as_picture(source: PictureLike) -> Picture:
    """Make a picture from a path, a Pillow image's current frame, or an (H, W) or (H, W, C) array."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, str | os.PathLike):
        return read(Path(source))
    if isinstance(source, Image.Image):
        return _from_image(source)
    if isinstance(source, np.ndarray):
        return _from_array(source)
    raise PictureError(f"a picture must be a path, a PIL image or a NumPy array, not {type(source).__name__}")


def _only_first_frame(contents: Contents) -> Contents:
    """Cut an open file's contents down to its first frame or page."""
    frames = contents.first_frame or islice(contents.frames, 1)
    return Contents(contents.sizes[:1], replace(contents.metadata, later_pages=()), frames)


def _from_image(image: Image.Image) -> Picture:
    """Make an upright picture from a Pillow image's current frame."""
    name = Path(os.fsdecode(getattr(image, "filename", ""))).name or "image"
    with _explain_read_errors(name):
        image.load()  # This comes first, because Pillow turns a TIFF as it loads it.
        tags = image.getexif() if image.format == "TIFF" else None
        metadata, orientation = extract_metadata(image.info, tags)
        frame = upright(frame_from_pillow(image), orientation)
        lossless = image.format not in ("JPEG", "MPO", "AVIF", "HEIF")
        return Picture((frame,), replace(metadata, lossless=lossless))


def _from_array(array: np.ndarray) -> Picture:
    """Make a picture from an array of uint8, of uint16, or of floats from 0 to 1."""
    frame = np.atleast_3d(np.asarray(array))
    if array.ndim not in (2, 3) or not array.size or frame.shape[2] > 4:
        raise PictureError(f"array: its shape must be (H, W) or (H, W, C), with 1 to 4 channels, not {array.shape}")
    if frame.dtype.kind == "f":
        low = frame.min()
        high = frame.max()
        if np.isnan(low):
            raise PictureError("array: floats must lie from 0 to 1, but it holds NaN")
        if low < -_FLOAT_ROUNDING or high > 1 + _FLOAT_ROUNDING:
            raise PictureError(f"array: floats must lie from 0 to 1, but they run from {low:g} to {high:g}")
        return Picture((from_floats(frame),))
    if frame.dtype.kind != "u" or frame.itemsize > 2:
        raise PictureError(f"array: its type must be uint8, uint16 or float, not {frame.dtype}")
    native_dtype = frame.dtype.newbyteorder("=")
    return Picture((np.ascontiguousarray(frame, native_dtype),))


@contextmanager
def _open(path: Path) -> Iterator[Contents]:
    """Open a file with the reader of its format. Any failure, also inside the block, becomes a PictureError."""
    with _explain_read_errors(path.name or str(path)):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # Opening a pipe would wait for ever.
            raise Unreadable("not a file that can be read")
        if status.st_size == 0:
            raise Unreadable("the file is empty")
        with path.open("rb") as file:
            reader = _choose_reader(file.read(_SIGNATURE_BYTES))
            file.seek(0)
            contents = reader(file)
            if any(min(size) < 1 for size in contents.sizes):
                raise Unreadable("damaged: it has no pixels")
            yield contents


def _choose_reader(first_bytes: bytes) -> Callable[[BinaryIO], Contents]:
    """Return the reader for a file that begins with these bytes."""
    for pattern, reader in _READERS:
        if re.match(pattern, first_bytes, re.DOTALL):
            return reader
    return plain.read


@contextmanager
def _explain_read_errors(name: str) -> Iterator[None]:
    """Keep the libraries quiet, and turn whatever they raise into a one-line PictureError."""
    try:
        with quiet_libraries():
            yield
    except PictureError:
        raise
    except Exception as error:  # Decoders raise anything at all on a damaged file.
        raise PictureError(f"{name}: {_describe_error(error)}") from error


def _describe_error(error: Exception) -> str:
    """Say in a few words what an exception means for the file."""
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
    message = str(error).lower()
    if isinstance(error, NotImplementedError) or re.search("unsupported|not supported|cannot handle", message):
        return f"unsupported: {error}"
    if "truncated" in message:
        return "truncated"
    return "the file is damaged or truncated"
