"""A picture in memory, with all that its file carried."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import DTypeLike
from PIL import Image

from sr.atomic import whole_file
from sr.errors import PictureError, check_range
from sr.files.colour import matching_profile, to_srgb
from sr.files.formats import FORMATS, format_named, format_of, format_to_write
from sr.files.limits import check_sides
from sr.files.metadata import SOFTWARE, Metadata, Origin
from sr.files.pixels import Size, bit_depth, by_bands, on_white, size_of, squeeze_grey, to_8_bits, to_image
from sr.files.writing import encode

_CHANNEL_NAMES = {1: "grey", 2: "grey and alpha", 3: "RGB", 4: "RGBA"}


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright frames or pages, each (H, W, C) of uint8 or uint16: grey, grey and alpha, RGB, or RGB and alpha."""

    frames: tuple[np.ndarray, ...]
    metadata: Metadata = field(default_factory=Metadata)

    def __post_init__(self) -> None:
        if not self.frames:
            raise PictureError("a picture needs at least one frame")
        for frame in self.frames:
            if not isinstance(frame, np.ndarray):
                raise PictureError("a Picture is made of arrays; pass a path or an image straight to sr.upscale")
            if frame.ndim != 3 or frame.shape[2] not in _CHANNEL_NAMES or not frame.size:
                raise PictureError(f"array: its shape must be (H, W, C), with 1 to 4 channels, not {frame.shape}")
            if frame.dtype not in (np.uint8, np.uint16):
                raise PictureError(f"array: its type must be uint8 or uint16, not {frame.dtype}")

    @property
    def size(self) -> Size:
        """The width and height of the first frame."""
        return size_of(self.frames[0])

    @property
    def sizes(self) -> tuple[Size, ...]:
        """The width and height of each frame."""
        return tuple(size_of(frame) for frame in self.frames)

    def with_frames(self, frames: Iterable[np.ndarray]) -> "Picture":
        """Return a picture of resized frames, with this picture's metadata adjusted to their size."""
        resized = Picture(tuple(frames))
        return replace(resized, metadata=self.metadata.resized(self.sizes, resized.sizes))

    def tagged(self, origin: Origin) -> "Picture":
        """Return the picture with a software tag that says what made it, so that a rerun can recognise it."""
        software = " ".join([SOFTWARE, *origin]).strip()
        return replace(self, metadata=replace(self.metadata, software=software))

    def rgb(self) -> np.ndarray:
        """Return the first frame as a screen shows it: (H, W, 3) of uint8, in sRGB, on white."""
        return by_bands(lambda band: on_white(to_srgb(band, self.metadata.icc, self.metadata.hdr)), self.frames[0])

    def to_pil(self) -> Image.Image:
        """Return the first frame as a Pillow image, with its profile, EXIF, XMP and DPI.

        Pillow holds 16 bits only for grey without alpha, so other frames are rounded to 8. HDR becomes SDR.
        """
        frame = self.frames[0]
        metadata = self.metadata
        if metadata.hdr:
            frame = by_bands(lambda band: to_srgb(band, None, metadata.hdr), frame)
        if frame.shape[2] > 1:
            frame = by_bands(to_8_bits, frame)
        image = to_image(frame)
        info = {
            "icc_profile": matching_profile(frame, metadata.icc),
            "exif": metadata.exif,
            "xmp": metadata.xmp,
            "dpi": metadata.dpi,
        }
        image.info.update((key, value) for key, value in info.items() if value)
        return image

    def to_png(self) -> bytes:
        """Encode the first frame as a PNG file, with its profile."""
        file = BytesIO()
        encode(file, self.frames[:1], Metadata(icc=self.metadata.icc, hdr=self.metadata.hdr), FORMATS["png"])
        return file.getvalue()

    _repr_png_ = to_png  # Notebooks show the picture through this.

    def save(self, file: str | Path | BinaryIO, format: str | None = None, quality: int | None = None) -> None:
        """Write the picture, with a warning for each thing that the format cannot hold.

        The format is by default that of the suffix, or PNG for a stream that has none. `quality` is from 1 to 100.
        """
        picture = self
        if quality is not None:
            check_range("quality", quality, 1, 100, whole=True)
            picture = replace(self, metadata=replace(self.metadata, quality=quality))
        if isinstance(file, str | os.PathLike):
            notes = [f"{Path(file).name}: {note}" for note in picture.write(file, format)]
        else:
            notes = picture._write_to_stream(file, format)
        for note in notes:
            warnings.warn(note, stacklevel=2)

    def write(
        self, path: str | Path, format: str | None = None, *, guard: Callable[[], None] | None = None
    ) -> list[str]:
        """Write the file whole or not at all, and return a line for each thing that it could not hold.

        `guard` is called before anything is encoded, while no other writer can create or replace `path`. If it
        raises, nothing is written and its exception reaches the caller unchanged.
        """
        path = Path(path)
        file_format = format_named(format) if format else format_to_write(path)
        check_sides(path.name, self.sizes if file_format.pages else self.sizes[:1], file_format)
        with ExitStack() as transaction:
            with _explain_write_errors(path.name):
                partial = transaction.enter_context(whole_file(path))
            if guard is not None:
                guard()
            with _explain_write_errors(path.name):
                with partial.open("wb") as file:
                    notes = encode(file, self.frames, self.metadata, file_format)
                transaction.close()  # This flushes and renames the file, which can fail too.
        return notes

    def _write_to_stream(self, stream: BinaryIO, format: str | None) -> list[str]:
        """Write the picture to an open stream, and return a line for each thing that it could not hold."""
        default_format = format_of(str(getattr(stream, "name", ""))) or FORMATS["png"]
        file_format = format_named(format) if format else default_format
        check_sides("picture", self.sizes, file_format)
        encoded = BytesIO()  # Some encoders seek, which a pipe cannot.
        notes = encode(encoded, self.frames, self.metadata, file_format)
        stream.write(encoded.getbuffer())
        return notes

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(squeeze_grey(self.frames[0]), dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        width, height = self.size
        first = self.frames[0]
        description = f"{width} × {height}, {bit_depth(first)}-bit {_CHANNEL_NAMES[first.shape[2]]}"
        if len(self.frames) > 1:
            description += f", {len(self.frames)} frames"
        return f"<Picture {description}>"


@contextmanager
def _explain_write_errors(name: str) -> Iterator[None]:
    """Turn a failure of the disk or of an encoder into a one-line PictureError."""
    try:
        yield
    except (OSError, ValueError, RuntimeError, MemoryError) as error:
        cause = getattr(error, "strerror", None) or str(error) or "not enough memory"
        raise PictureError(f"{name}: cannot be written: {cause[0].lower()}{cause[1:]}") from error
