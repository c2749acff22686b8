"""Read the pictures to train on as square tiles of RGB.

A tile is uint8, or int16 if it is deep, which means that it came from a 16-bit file. In both, white is the type's
largest value. A deep tile so keeps 15 bits: torch lacks many operations on uint16.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sr.analysis.sample import rgb_at_depth
from sr.errors import PictureError
from sr.files import Picture, read
from sr.files.depth import significant_bits

DEEP = np.dtype(np.int16)


class Tile(NamedTuple):
    truth: np.ndarray  # (side, side, 3)
    low: np.ndarray | None = None  # the same area of the real input, if there is one


@dataclass(frozen=True)
class Source:
    """A true picture, whose inputs are made by degrading it."""

    path: Path
    width: int
    height: int

    def corners(self, side: int) -> list[tuple[int, int]]:
        """Return the top and left of the fewest tiles that cover the picture, evenly spread."""
        return _spread_corners(self.height, self.width, side)

    def read_tiles(self, side: int) -> list[Tile]:
        """Read the picture, and cut a tile at each of its `corners`."""
        picture = _read_with_size(self.path, self.width, self.height)
        pixels = _to_rgb(picture, significant_bits(picture.frames[0]))
        return [Tile(_cut_tile(pixels, top, left, side)) for top, left in self.corners(side)]


@dataclass(frozen=True)
class PairSource(Source):
    """A true picture with its real input. The side of a tile must be a multiple of the scale."""

    input_path: Path
    input_width: int
    input_height: int
    scale: int
    # The bits that 16-bit files use. They are the same for a whole set, or each pair would teach another brightness.
    input_bits: int = 16
    truth_bits: int = 16

    @property
    def shared_shape(self) -> tuple[int, int]:
        """The height and width of the area that both pictures show, in pixels of the input."""
        return min(self.input_height, self.height // self.scale), min(self.input_width, self.width // self.scale)

    def corners(self, side: int) -> list[tuple[int, int]]:
        height, width = self.shared_shape
        input_corners = _spread_corners(height, width, side // self.scale)
        return [(top * self.scale, left * self.scale) for top, left in input_corners]

    def read_pictures(self) -> tuple[Picture, Picture]:
        """Read the input and the truth."""
        low = _read_with_size(self.input_path, self.input_width, self.input_height)
        return low, _read_with_size(self.path, self.width, self.height)

    def to_rgb(self, low: Picture, truth: Picture) -> tuple[np.ndarray, np.ndarray]:
        """Convert the input and the truth to RGB, cut to the area that both show."""
        height, width = self.shared_shape
        low_pixels = _to_rgb(low, self.input_bits)[:height, :width]
        truth_pixels = _to_rgb(truth, self.truth_bits)[: height * self.scale, : width * self.scale]
        return low_pixels, truth_pixels

    def read_tiles(self, side: int) -> list[Tile]:
        low, truth = self.to_rgb(*self.read_pictures())
        tiles = []
        for top, left in self.corners(side):
            low_tile = _cut_tile(low, top // self.scale, left // self.scale, side // self.scale)
            tiles.append(Tile(_cut_tile(truth, top, left, side), low_tile))
        return tiles


def _spread_corners(height: int, width: int, side: int) -> list[tuple[int, int]]:
    tops = np.linspace(0, max(0, height - side), math.ceil(height / side), dtype=int)
    lefts = np.linspace(0, max(0, width - side), math.ceil(width / side), dtype=int)
    return [(top, left) for top in tops for left in lefts]


def _cut_tile(pixels: np.ndarray, top: int, left: int, side: int) -> np.ndarray:
    """Copy a tile out of a picture. A picture that is smaller than the tile is mirrored to fill it."""
    part = pixels[top : top + side, left : left + side]
    return np.pad(part, [(0, side - part.shape[0]), (0, side - part.shape[1]), (0, 0)], "symmetric")


def _read_with_size(path: Path, width: int, height: int) -> Picture:
    picture = read(path)
    if picture.size != (width, height):
        raise PictureError(f"{path.name}: its size has changed")
    return picture


def _to_rgb(picture: Picture, bits: int) -> np.ndarray:
    """Return the first frame as RGB on white. A 16-bit frame that uses only `bits` bits is stretched to full range."""
    pixels = rgb_at_depth(picture, bits)
    return pixels if pixels.dtype == np.uint8 else (pixels // 2).astype(DEEP)


def convert_depth(pixels: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Convert a tile's pixels between uint8 and int16."""
    if pixels.dtype == dtype:
        return pixels
    gain = np.iinfo(dtype).max / np.iinfo(pixels.dtype).max
    return np.rint(pixels * gain).astype(dtype)


def to_floats(pixels: Tensor) -> Tensor:
    """Scale a tile's integers to [0, 1]."""
    return pixels / torch.iinfo(pixels.dtype).max
