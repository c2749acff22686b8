"""Working on a frame tile by tile, so that only one tile at a time is held as floats."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import torch
from torch import Tensor

from sr.errors import PictureError
from sr.imaging.pixels import as_image, is_subpixels, store_subpixels, to_pixels, to_tensor
from sr.imaging.resample import Axis, resample
from sr.inference.progress import Progress, Task
from sr.models.devices import is_out_of_memory

SMALLEST_SIDE = 32

Tile = tuple[range, range]  # its rows and columns
TileWork = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Tiling:
    side: int  # tiles have about this side, without their context
    context: int  # how far around a tile the work looks
    align: int = 1  # tiles and their context start on multiples of this
    fade: int = 0  # neighbours fade into each other over this many pixels on either side of their border
    wrap: bool = False  # beyond an edge lies the opposite one
    square: bool = False  # no side may be longer than `side`, even in a thin picture

    def cut(self, height: int, width: int) -> list[Tile]:
        """Cut a frame into equal tiles of at most about side² pixels, row by row. A thin frame gets long tiles."""
        tallest = widest = self.side
        if not self.square:
            tallest = self.side**2 // min(self.side, width)
            widest = self.side**2 // min(self.side, height)
        return list(product(self._split(height, tallest), self._split(width, widest)))

    def _split(self, length: int, longest: int) -> list[range]:
        count = math.ceil(length / longest)
        step = math.ceil(length / count / self.align) * self.align
        return [range(start, min(length, start + step)) for start in range(0, length, step)]

    def with_context(self, span: range, length: int) -> range:
        """Widen a tile's rows or columns by the context. If the picture wraps, they may lie outside it."""
        start = (span.start - self.context) // self.align * self.align
        stop = span.stop + self.context
        return range(start, stop) if self.wrap else range(max(0, start), min(length, stop))


class _TileAxis:
    """One tile along one axis: which pixels it reads, and which it writes."""

    def __init__(self, tile: range, old_length: int, new_length: int, tiling: Tiling) -> None:
        self.old_length = old_length
        self.new_length = new_length
        self.tiling = tiling
        # In pixels of the input: what the work is shown, and the part of that whose result is kept.
        self.read = tiling.with_context(tile, old_length)
        self.kept = range(max(0, tile.start - tiling.fade), min(old_length, tile.stop + tiling.fade))
        # In pixels of the output: where that part goes, and how much of it an earlier tile has written too.
        self.written = range(self.kept.start * new_length // old_length, self.kept.stop * new_length // old_length)
        self.overlap = 2 * tiling.fade * new_length // old_length if tile.start else 0

    def kept_slice(self, factor: int) -> slice:
        """Return where the kept part lies in the work's result, which is `factor` times as large as its input."""
        return slice(factor * (self.kept.start - self.read.start), factor * (self.kept.stop - self.read.start))

    def resampling(self, factor: int) -> Axis:
        """Describe how to resample the work's result into the written pixels."""
        # A picture that wraps is resampled as the middle one of many copies, so that the filter meets no border.
        copies_before = self.tiling.context if self.tiling.wrap else 0
        copies = 2 * copies_before + 1
        shift = copies_before * self.new_length
        return Axis(
            old=copies * self.old_length * factor,
            new=copies * self.new_length,
            start=(self.read.start + copies_before * self.old_length) * factor,
            wanted=range(self.written.start + shift, self.written.stop + shift),
        )

    def fade_weights(self) -> Tensor:
        """Return this tile's share of each written pixel, which rises from 0 to 1 over the overlap."""
        if not self.overlap:
            return torch.ones(len(self.written))
        return ((torch.arange(len(self.written)) + 0.5) / self.overlap).clamp(max=1)


def fill_by_tiles(frame: np.ndarray, out: np.ndarray, work: TileWork, tiling: Tiling, kernel: str) -> Task[int]:
    """Fill `out` with `work` of `frame`, resampled by `kernel` to fit. Return how many tiles that took.

    `work` may enlarge a tile by a whole factor. It may return the sub-pixel layout, which is then overwritten.
    If the device runs out of memory, the frame is begun again in smaller tiles.
    """
    tiles = tiling.cut(frame.shape[0], frame.shape[1])
    for number, (rows, columns) in enumerate(tiles, 1):
        try:
            _fill_tile(frame, out, (rows, columns), work, tiling, kernel)
        except Exception as error:  # each runtime has a class of its own for a lack of memory
            if not is_out_of_memory(error):
                raise
            half_side = math.isqrt(len(rows) * len(columns)) // 2
            if half_side < SMALLEST_SIDE:
                message = "there is no memory left even for a small tile; on a GPU, try --device cpu"
                raise PictureError(message) from error
            break  # out of the handler, whose traceback still holds the tile's memory
        yield Progress(number / len(tiles), f"tile {number} of {len(tiles)}")
    else:
        return len(tiles)
    return (yield from fill_by_tiles(frame, out, work, replace(tiling, side=half_side), kernel))


@torch.inference_mode()
def _fill_tile(frame: np.ndarray, out: np.ndarray, tile: Tile, work: TileWork, tiling: Tiling, kernel: str) -> None:
    height, width = frame.shape[:2]
    down = _TileAxis(tile[0], height, out.shape[0], tiling)
    across = _TileAxis(tile[1], width, out.shape[1], tiling)
    if not (down.written and across.written):
        return
    if tiling.wrap:
        window = frame[np.ix_(np.array(down.read) % height, np.array(across.read) % width)]
    else:
        window = frame[_as_slice(down.read), _as_slice(across.read)]
    target = out[_as_slice(down.written), _as_slice(across.written)]

    result = work(to_tensor(window))
    factor = result.shape[3] if is_subpixels(result) else result.shape[2] // len(down.read)
    needs_resampling = out.shape[:2] != (factor * height, factor * width)
    if is_subpixels(result) and not needs_resampling and not tiling.fade:
        store_subpixels(target, result[0, down.kept_slice(1), across.kept_slice(1)])
        return

    result = as_image(result)
    if needs_resampling:
        result = resample(result, down.resampling(factor), across.resampling(factor), kernel)
    else:
        result = result[..., down.kept_slice(factor), across.kept_slice(factor)]
    if tiling.fade:
        result = _fade_in(result.cpu(), target, down, across)
    target[:] = to_pixels(result, out.dtype)


def _fade_in(result: Tensor, earlier: np.ndarray, down: _TileAxis, across: _TileAxis) -> Tensor:
    """Blend the top and left edges of `result` with what earlier tiles left there."""
    row_weights = down.fade_weights()
    column_weights = across.fade_weights()
    result = result.clamp(0, 1)
    top_edge = np.s_[: down.overlap, :]
    left_edge = np.s_[down.overlap :, : across.overlap]
    for rows, columns in (top_edge, left_edge):
        weights = row_weights[rows, None] * column_weights[columns]
        result[..., rows, columns] = to_tensor(earlier[rows, columns]).lerp(result[..., rows, columns], weights)
    return result


def _as_slice(span: range) -> slice:
    return slice(span.start, span.stop)
