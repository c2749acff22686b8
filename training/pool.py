"""Hold the tiles that batches are cut from: all of a small folder's, or a window that slides over a large one's."""

import itertools
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from sr.errors import PictureError, SettingError
from sr.imaging.random_degrade import MARGIN

from .batches import random_crops, random_pair_crops, shuffle_colours
from .console import warn
from .folder import Folder
from .recipes import Recipe
from .tiles import Source, Tile, convert_depth, to_floats

READ_AHEAD = 128  # tiles


class TileStream:
    """The endless sequence of a folder's tiles: pass after pass over its pictures, each pass in a new random order."""

    def __init__(self, folder: Folder, seed: tuple[int, ...]) -> None:
        self.folder = folder
        self.seed = seed
        self.tile_counts = [len(source.corners(folder.side)) for source in folder.sources]
        self.tiles_per_pass = sum(self.tile_counts)
        self._damaged: set[Source] = set()

    def read_from(self, first: int, endless: bool) -> Iterator[Tile]:
        """Yield the tiles from number `first` on, for ever or to the end of that pass. Threads read ahead."""
        queue: deque[tuple[Future[list[Tile]], int]] = deque()
        with ThreadPoolExecutor(max(2, torch.get_num_threads())) as readers:
            for picture, skipped in self._pictures_from(first, endless):
                queue.append((readers.submit(self._read, picture, skipped), self.tile_counts[picture]))
                while len(queue) > 1 and sum(count for _, count in queue) > READ_AHEAD:
                    future, _ = queue.popleft()
                    yield from future.result()
            for future, _ in queue:
                yield from future.result()

    def _pictures_from(self, first: int, endless: bool) -> Iterator[tuple[int, int]]:
        """Yield the index of each picture in turn, with the number of its tiles that come before tile `first`."""
        first_pass, to_skip = divmod(first, self.tiles_per_pass)
        for pass_number in itertools.count(first_pass) if endless else [first_pass]:
            generator = np.random.default_rng([*self.seed, pass_number])
            for picture in generator.permutation(len(self.tile_counts)).tolist():
                if to_skip < self.tile_counts[picture]:
                    yield picture, to_skip
                to_skip = max(0, to_skip - self.tile_counts[picture])

    def _read(self, picture: int, skipped: int) -> list[Tile]:
        """Read a picture's tiles. The next picture stands in for a damaged one, so later tiles keep their numbers."""
        sources = self.folder.sources
        for source in sources[picture:] + sources[:picture]:
            if source in self._damaged:
                continue
            try:
                tiles = source.read_tiles(self.folder.side)
            except PictureError as error:
                self._damaged.add(source)
                warn(f"skipped {error}")
                continue
            return [tiles[index % len(tiles)] for index in range(skipped, self.tile_counts[picture])]
        raise SettingError("none of the pictures to train on can be read")


class Pool(ABC):
    """A ring buffer of tiles from a stream.

    What it holds depends only on how many patches were cut so far, so a state file needs no record of it.
    """

    patches_per_tile = 16  # this many patches are cut from the pool for each new tile that enters it

    def __init__(self, stream: TileStream, count: int, side: int, device: torch.device) -> None:
        self.stream = stream
        self.slides = count != stream.tiles_per_pass
        dtype = torch.int16 if stream.folder.is_deep else torch.uint8
        self.tiles = torch.empty(count, side, side, 3, dtype=dtype, device=device)  # the truths
        self._reader: Iterator[Tile] | None = None
        self._next = 0  # the number of the tile that the reader yields next

    def advance(self, patches: int) -> None:
        """Load the tiles that are due after this many patches. They change in place, where a CUDA graph reads them."""
        first = patches // self.patches_per_tile if self.slides else 0
        end = first + len(self.tiles)
        if self._reader is None or not first <= self._next <= end:
            self._reader = self.stream.read_from(first, endless=self.slides)
            self._next = first
        for number in range(self._next, end):
            self.put(number, next(self._reader))
        if not self.slides:
            self._reader = iter(())  # nothing more will be read, so the reader's threads and tiles can go
        self._next = end

    def to_tensor(self, pixels: np.ndarray) -> Tensor:
        """Convert a tile's pixels to the pool's depth."""
        return torch.from_numpy(convert_depth(pixels, self.stream.folder.held_out.dtype))

    @abstractmethod
    def put(self, number: int, tile: Tile) -> None:
        """Store the stream's tile of this number, in place of the oldest."""

    @abstractmethod
    def draw(self, recipe: Recipe) -> tuple[Tensor, Tensor]:
        """Draw a batch of inputs and their truths, as RGB (N, 3, H, W) in [0, 1]."""


class TruthPool(Pool):
    """A pool of truths, which degrades each patch as it is drawn."""

    def __init__(self, stream: TileStream, capacity: int, device: torch.device) -> None:
        super().__init__(stream, min(capacity, stream.tiles_per_pass), stream.folder.side, device)

    def put(self, number: int, tile: Tile) -> None:
        self.tiles[number % len(self.tiles)] = self.to_tensor(tile.truth)

    def draw(self, recipe: Recipe) -> tuple[Tensor, Tensor]:
        chosen = torch.randint(len(self.tiles), (recipe.batch,), device=self.tiles.device)
        crops = random_crops(self.tiles, chosen, recipe.patch + 2 * MARGIN)
        crops = shuffle_colours(crops, recipe.recolour)
        return recipe.degradation(to_floats(crops.contiguous()), recipe.net.scale, self.stream.folder.is_deep)


class PairPool(Pool):
    """A pool of real pairs. Patches are flipped and turned, and otherwise left as they are."""

    def __init__(self, stream: TileStream, capacity: int, scale: int, device: torch.device) -> None:
        side = stream.folder.side
        super().__init__(stream, min(capacity, stream.tiles_per_pass), side, device)
        self.inputs = self.tiles.new_empty(len(self.tiles), side // scale, side // scale, 3)

    def put(self, number: int, tile: Tile) -> None:
        assert tile.low is not None
        slot = number % len(self.tiles)
        self.inputs[slot] = self.to_tensor(tile.low)
        self.tiles[slot] = self.to_tensor(tile.truth)

    def draw(self, recipe: Recipe) -> tuple[Tensor, Tensor]:
        chosen = torch.randint(len(self.tiles), (recipe.batch,), device=self.tiles.device)
        low, truth = random_pair_crops(self.inputs, self.tiles, chosen, recipe.size)
        return to_floats(low), to_floats(truth)
