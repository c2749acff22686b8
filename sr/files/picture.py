"""A picture in memory, with all that its file carried."""

import os
import warnings
from collections.abc import Iterable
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
from sr.files.pixels import Size, by_bands, on_white, size_of, squeeze_grey, to_8_bits, to_image
from sr.files.writing import encode

_KINDS = {1: "grey", 2: "grey and alpha", 3: "RGB", 4: "RGBA"}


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
                raise PictureError("a Picture is made of arrays; a path or an image goes straight to sr.upscale")
            if frame.ndim != 3 or frame.shape[2] not in _KINDS or not frame.size:
                raise PictureError(f"array: its shape must be (H, W, C), with 1 to 4 channels, not {frame.shape}")
            if frame.dtype not in (np.uint8, np.uint16):
                raise PictureError(f"array: its type must be uint8 or uint16, not {frame.dtype}")

    @property
    def size(self) -> Size:
        """The width and height of the first frame."""
        return size_of(self.frames[0])

    @property
    def sizes(self) -> tuple[Size, ...]:
        return tuple(map(size_of, self.frames))

    def with_frames(self, frames: Iterable[np.ndarray]) -> "Picture":
        """Resized frames with this picture's metadata, put right for their size."""
        resized = Picture(tuple(frames))
        return replace(resized, metadata=self.metadata.resized(self.sizes, resized.sizes))

    def tagged(self, origin: Origin) -> "Picture":
        """The picture with a software tag that says what made it, by which a rerun knows it."""
        return replace(self, metadata=replace(self.metadata, software=" ".join([SOFTWARE, *origin]).strip()))

    def rgb(self) -> np.ndarray:
        """The first frame as a screen shows it: (H, W, 3) of uint8, in sRGB, on white."""
        return by_bands(lambda band: on_white(to_srgb(band, self.metadata.icc, self.metadata.hdr)), self.frames[0])

    def to_pil(self) -> Image.Image:
        """The first frame, with its profile, EXIF, XMP and DPI. Pillow holds 16 bits only as plain grey, and no HDR."""
        frame, metadata = self.frames[0], self.metadata
        frame = by_bands(lambda band: to_srgb(band, None, metadata.hdr), frame) if metadata.hdr else frame
        image = to_image(frame if frame.shape[2] == 1 else by_bands(to_8_bits, frame))
        icc = matching_profile(frame, metadata.icc)
        info = {"icc_profile": icc, "exif": metadata.exif, "xmp": metadata.xmp, "dpi": metadata.dpi}
        image.info.update((key, value) for key, value in info.items() if value)
        return image

    def save(self, file: str | Path | BinaryIO, format: str | None = None, quality: int | None = None) -> None:
        """Write the picture, with a warning for each thing that the format cannot hold.

        The format is by default that of the suffix, or PNG for a stream that has none. `quality` is from 1 to 100.
        """
        if quality is not None:
            check_range("quality", quality, 1, 100, whole=True)
        picture = replace(self, metadata=replace(self.metadata, quality=quality or self.metadata.quality))
        if isinstance(file, str | os.PathLike):
            notes = [f"{Path(file).name}: {note}" for note in picture.write(file, format)]
        else:
            kind = format_named(format) if format else format_of(str(getattr(file, "name", ""))) or FORMATS["png"]
            check_sides("picture", self.sizes, kind)
            notes = encode(coded := BytesIO(), self.frames, picture.metadata, kind)
            file.write(coded.getbuffer())
        for note in notes:
            warnings.warn(note, stacklevel=2)

    def write(self, path: str | Path, format: str | None = None) -> list[str]:
        """Write the file whole or not at all. Returns a line for each thing that it could not hold."""
        name, kind = Path(path).name, format_named(format) if format else format_to_write(Path(path))
        check_sides(name, self.sizes[: None if kind.pages else 1], kind)
        try:
            with whole_file(path) as partial, partial.open("wb") as file:
                return encode(file, self.frames, self.metadata, kind)
        except (OSError, ValueError, RuntimeError, MemoryError) as error:
            cause = getattr(error, "strerror", None) or str(error) or "not enough memory"
            raise PictureError(f"{name}: cannot be written: {cause[0].lower()}{cause[1:]}") from error

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(squeeze_grey(self.frames[0]), dtype=dtype, copy=copy)

    def to_png(self) -> bytes:
        """The first frame as a PNG file, with its profile."""
        encode(file := BytesIO(), self.frames[:1], Metadata(self.metadata.icc, hdr=self.metadata.hdr), FORMATS["png"])
        return file.getvalue()

    _repr_png_ = to_png

    def __repr__(self) -> str:
        (width, height), first = self.size, self.frames[0]
        count = f", {len(self.frames)} frames" if len(self.frames) > 1 else ""
        return f"<Picture {width} × {height}, {8 * first.itemsize}-bit {_KINDS[first.shape[2]]}{count}>"
