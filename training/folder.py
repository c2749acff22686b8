"""A folder of photographs: which are fit to train on, which are held out, and their tiles."""

import hashlib
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sr.errors import PictureError, SettingError
from sr.files import origin_of, pictures_in, read, read_header

from .console import warn

TILE = 512
SMALLEST = 32  # a picture with a shorter side would fill a tile with little but mirror seams
TAG = "training"  # in the pictures that a run writes, whose folder may lie inside this one


@dataclass(frozen=True)
class Source:
    path: Path
    width: int
    height: int

    def corners(self, side: int) -> list[tuple[int, int]]:
        """The top and left of the fewest tiles that cover the picture, evenly spread."""
        tops, lefts = (
            np.linspace(0, max(0, length - side), math.ceil(length / side), dtype=int)
            for length in (self.height, self.width)
        )
        return [(top, left) for top in tops for left in lefts]

    def tiles(self, side: int) -> np.ndarray:
        """(tiles, side, side, 3) bytes of sRGB. A picture that is smaller than a tile is mirrored to fill it."""
        pixels = read(self.path).rgb()
        if pixels.shape[:2] != (self.height, self.width):
            raise PictureError(f"{self.path.name}: its size has changed")
        pixels = np.pad(pixels, [(0, max(0, side - self.height)), (0, max(0, side - self.width)), (0, 0)], "symmetric")
        return np.stack([pixels[top : top + side, left : left + side] for top, left in self.corners(side)])


@dataclass(frozen=True)
class Folder:
    sources: tuple[Source, ...]  # to train on
    held_out: np.ndarray  # the middle tile of each picture that is held out
    fingerprint: str  # of all names and sizes, wherever the folder lies

    def patches(self, side: int) -> int:
        """How many make an epoch: SCHN's paper cuts patches of 256 at a stride of 240."""
        stride = side * 240 // 256
        return sum(
            math.prod(max(0, length - side) // stride + 1 for length in (source.width, source.height))
            for source in self.sources
        )


def survey(root: Path, held_out: int, side: int) -> Folder:
    """Hold out the first pictures by name. Of the others, only the headers are read."""
    if not root.is_dir():
        raise SettingError(f"{root}: no such folder")
    paths = list(pictures_in(root))
    originals = [path for path in paths if not origin_of(path)] or paths  # our own results, only if there is no other
    sources = [source for path in originals if (source := _source(path))]
    listing = [(source.path.relative_to(root).as_posix(), source.width, source.height) for source in sources]
    wanted, remaining, middles = min(held_out, max(1, len(sources) // 10)), iter(sources), []
    for source in remaining:
        try:
            tiles = source.tiles(side)
        except PictureError as error:
            warn(f"skipped {error}")
            continue
        middles.append(tiles[len(tiles) // 2].copy())
        if len(middles) == wanted:
            break
    if not (others := tuple(remaining)):
        raise SettingError(f"{root}: training needs two usable pictures or more, as one is held out")
    return Folder(others, np.stack(middles), hashlib.sha256(ascii(listing).encode()).hexdigest()[:16])


def _source(path: Path) -> Source | None:
    try:
        width, height = read_header(path).size
    except PictureError as error:
        warn(f"skipped {error}")
        return None
    if min(width, height) < SMALLEST:
        warn(f"skipped {path.name}: {width} × {height}, and a side must have {SMALLEST} pixels or more")
        return None
    return Source(path, width, height)
