"""A picture in memory, with all that its file carried."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike
from PIL import Image

from sr.errors import PictureError
from sr.files.colour import profile_for, to_srgb
from sr.files.limits import Size
from sr.files.metadata import SOFTWARE, Metadata
from sr.files.pixels import by_bands, on_white, size_of, squeezed, to_8_bits, to_image
from sr.files.write_png import write_png
from sr.files.writing import write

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

    def tagged(self, operation: str) -> "Picture":
        """The picture with a software tag that names what made it, by which a folder's rerun passes over it."""
        return replace(self, metadata=replace(self.metadata, software=f"{SOFTWARE} {operation}"))

    def rgb(self) -> np.ndarray:
        """The first frame as a screen shows it: (H, W, 3) of uint8, in sRGB, on white."""
        return by_bands(lambda band: on_white(to_srgb(to_8_bits(band), self.metadata.icc)), self.frames[0])

    def to_pil(self) -> Image.Image:
        """The first frame, with its profile, EXIF, XMP and DPI. Pillow holds 16 bits only as plain grey."""
        frame, metadata = self.frames[0], self.metadata
        image = to_image(frame if frame.shape[2] == 1 else by_bands(to_8_bits, frame))
        icc = profile_for(frame, metadata.icc)
        info = {"icc_profile": icc, "exif": metadata.exif, "xmp": metadata.xmp, "dpi": metadata.dpi}
        image.info.update((key, value) for key, value in info.items() if value)
        return image

    def save(self, path: str | Path) -> None:
        """Write the picture in the format of the suffix, with a warning for each thing that it cannot hold."""
        for note in write(self, path):
            warnings.warn(f"{Path(path).name}: {note}", stacklevel=2)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(squeezed(self.frames[0]), dtype=dtype, copy=copy)

    def to_png(self) -> bytes:
        """The first frame as a PNG file, with its profile."""
        file, frame = BytesIO(), self.frames[0]
        write_png(file, [frame], Metadata(icc=profile_for(frame, self.metadata.icc), software=SOFTWARE))
        return file.getvalue()

    _repr_png_ = to_png

    def __repr__(self) -> str:
        (width, height), first = self.size, self.frames[0]
        count = f", {len(self.frames)} frames" if len(self.frames) > 1 else ""
        return f"<Picture {width} × {height}, {8 * first.itemsize}-bit {_KINDS[first.shape[2]]}{count}>"
