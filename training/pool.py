"""The tiles that batches are cut from: a whole folder's, or a window that slides over a large one's."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count

import numpy as np
import torch
from torch import Tensor

from sr.errors import PictureError, SettingError

from .batches import draw_batch
from .console import warn
from .folder import Source
from .recipes import Recipe

READ_AHEAD = 128  # tiles


class Pool:
    """A ring of tiles on the device, fed by shuffled passes over the pictures.

    What it holds depends only on how many patches were cut so far, so a resumed run needs no record of it.
    """

    patches_a_tile = 16  # cut from the pool for each fresh tile that enters it

    def __init__(
        self, sources: tuple[Source, ...], side: int, capacity: int, seed: tuple[int, ...], device: torch.device
    ) -> None:
        self.sources, self.side, self.seed = sources, side, seed
        self.counts = [len(source.corners(side)) for source in sources]
        self.slides = sum(self.counts) > capacity
        self.tiles = torch.empty(min(capacity, sum(self.counts)), side, side, 3, dtype=torch.uint8, device=device)
        self._damaged: set[Source] = set()
        self._stream, self._next = self._tiles_from(0), 0

    def advance(self, patches: int) -> None:
        """Hold what is due after this many patches. `tiles` changes in place, where a CUDA graph looks for it."""
        first = patches // self.patches_a_tile if self.slides else 0
        end = first + len(self.tiles)
        if not first <= self._next <= end:
            self._stream, self._next = self._tiles_from(first), first
        for number, tile in zip(range(self._next, end), self._stream, strict=False):
            self.put(number, tile)
        self._next = end

    def put(self, number: int, tile: np.ndarray) -> None:
        self.tiles[number % len(self.tiles)] = torch.from_numpy(tile)

    def draw(self, recipe: Recipe) -> tuple[Tensor, Tensor]:
        """A batch of inputs, and their truths."""
        return draw_batch(self.tiles, recipe)

    def _tiles_from(self, first: int) -> Iterator[np.ndarray]:
        queue: deque[tuple[Future[np.ndarray], int]] = deque()
        with ThreadPoolExecutor(max(2, torch.get_num_threads())) as readers:
            for picture, skipped in self._pictures_from(first):
                queue.append((readers.submit(self._read, picture, skipped), self.counts[picture]))
                while len(queue) > 1 and sum(tiles for _, tiles in queue) > READ_AHEAD:
                    yield from queue.popleft()[0].result()
            while queue:
                yield from queue.popleft()[0].result()

    def _pictures_from(self, first: int) -> Iterator[tuple[int, int]]:
        """Each picture in turn, with the number of its tiles that come before tile `first` of the stream."""
        passes, skipped = divmod(first, sum(self.counts))
        for number in count(passes) if self.slides else [0]:
            for picture in np.random.default_rng([*self.seed, number]).permutation(len(self.sources)):
                if skipped < self.counts[picture]:
                    yield picture, skipped
                skipped = max(0, skipped - self.counts[picture])

    def _read(self, picture: int, skipped: int) -> np.ndarray:
        """The next picture stands in for one whose pixels prove unreadable, so that all later tiles keep their turn."""
        for source in self.sources[picture:] + self.sources[:picture]:
            if source not in self._damaged:
                try:
                    tiles = source.tiles(self.side)
                    return tiles[np.arange(skipped, self.counts[picture]) % len(tiles)]
                except PictureError as error:
                    self._damaged.add(source)
                    warn(f"skipped {error}")
        raise SettingError("none of the pictures to train on can be read")
