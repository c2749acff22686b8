"""Working on a frame tile by tile, so that only one tile at a time is held as floats."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from math import isqrt

import numpy as np
import torch
from torch import Tensor

from sr.errors import PictureError
from sr.imaging.pixels import from_cells, put_cells, to_pixels, to_tensor
from sr.imaging.resample import Axis, resample
from sr.inference.progress import Progress, Task
from sr.models.devices import is_out_of_memory

SMALLEST_SIDE = 32

Tile = tuple[range, range]  # its rows and columns


@dataclass(frozen=True)
class Tiling:
    side: int  # tiles have about this side, less their context
    context: int  # how far around a tile the work looks
    align: int = 1  # tiles and their context start on multiples of this
    fade: int = 0  # neighbours fade into each other over this many pixels on either side of their border
    wrap: bool = False  # beyond an edge lies the opposite one
    square: bool = False  # no side may be longer than `side`, even in a thin picture

    def cut(self, rows: range, columns: range) -> list[Tile]:
        """Equal tiles of at most about side² pixels, row by row. A thin area gets long ones."""
        side = self.side
        down, across = (side if self.square else side * side // min(side, len(other)) for other in (columns, rows))
        return list(product(self._split(rows, down), self._split(columns, across)))

    def around(self, span: range, length: int) -> range:
        start, stop = (span.start - self.context) // self.align * self.align, span.stop + self.context
        return range(start, stop) if self.wrap else range(max(0, start), min(length, stop))

    def _split(self, span: range, longest: int) -> list[range]:
        count = -(-len(span) // longest)
        step = -(-len(span) // (count * self.align)) * self.align
        return [span[start : start + step] for start in range(0, len(span), step)]


def by_tiles(
    frame: np.ndarray, out: np.ndarray, work: Callable[[Tensor], Tensor], tiling: Tiling, kernel: str
) -> Task[None]:
    """Fill `out` with `work` of `frame`, resampled by `kernel`.

    `work` may enlarge a tile by a whole factor, and may give cells, which are then used up, in place of a picture.
    If the device runs out of memory, the frame is begun again in smaller tiles.
    """
    tiles = tiling.cut(*map(range, frame.shape[:2]))
    for number, (rows, columns) in enumerate(tiles, 1):
        try:
            _fill(frame, out, (rows, columns), work, tiling, kernel)
        except Exception as error:  # each runtime has a class of its own for a lack of memory
            if not is_out_of_memory(error):
                raise
            if (side := isqrt(len(rows) * len(columns)) // 2) < SMALLEST_SIDE:
                raise PictureError(
                    "there is no memory left even for a small tile; on a GPU, try --device cpu"
                ) from error
            break
        yield Progress(number / len(tiles), f"tile {number} of {len(tiles)}")
    else:
        return
    yield from by_tiles(frame, out, work, replace(tiling, side=side), kernel)


@torch.inference_mode()
def _fill(
    frame: np.ndarray, out: np.ndarray, tile: Tile, work: Callable[[Tensor], Tensor], tiling: Tiling, kernel: str
) -> None:
    sides, new_sides = frame.shape[:2], out.shape[:2]
    seen = [tiling.around(span, side) for span, side in zip(tile, sides, strict=True)]
    own = [
        range(max(0, s.start - tiling.fade), min(side, s.stop + tiling.fade))
        for s, side in zip(tile, sides, strict=True)
    ]
    wanted = [
        range(s.start * new // old, s.stop * new // old) for s, old, new in zip(own, sides, new_sides, strict=True)
    ]
    window = (
        np.ix_(*(np.array(s) % side for s, side in zip(seen, sides, strict=True))) if tiling.wrap else _slices(seen)
    )
    result, target = work(to_tensor(frame[window])), out[_slices(wanted)]
    factor = result.shape[3] if result.ndim == 6 else result.shape[2] // len(seen[0])
    native = new_sides == (factor * sides[0], factor * sides[1])
    inside = [
        range(span.start - around.start, span.stop - around.start) for span, around in zip(own, seen, strict=True)
    ]
    if result.ndim == 6 and native and not tiling.fade:
        put_cells(target, result[0][_slices(inside)])
        return
    result = from_cells(result) if result.ndim == 6 else result
    if native:
        rows, columns = (slice(factor * span.start, factor * span.stop) for span in inside)
        result = result[..., rows, columns]
    elif all(wanted):
        # A picture that wraps is resampled as the middle one of many copies, so that the filter meets no border.
        before, copies = (tiling.context, 2 * tiling.context + 1) if tiling.wrap else (0, 1)
        down, across = (
            Axis(
                copies * old * factor, copies * new, (around.start + before * old) * factor, _moved(span, before * new)
            )
            for old, new, around, span in zip(sides, new_sides, seen, wanted, strict=True)
        )
        result = resample(result, down, across, kernel)
    else:
        return
    if tiling.fade:
        overlaps = (
            2 * tiling.fade * new // old * bool(s.start) for s, old, new in zip(tile, sides, new_sides, strict=True)
        )
        result = _faded_in(result.cpu(), target, *overlaps)
    target[:] = to_pixels(result, out.dtype)


def _faded_in(result: Tensor, earlier: np.ndarray, rows: int, columns: int) -> Tensor:
    """`result`, whose first `rows` and `columns` take over gradually from what earlier tiles left there."""
    down, across = (
        ((torch.arange(side) + 0.5) / overlap).clamp(max=1) if overlap else torch.ones(side)
        for side, overlap in zip(earlier.shape, (rows, columns), strict=False)
    )
    result = result.clamp(0, 1)
    for y, x in (np.s_[:rows, :], np.s_[rows:, :columns]):
        result[..., y, x] = to_tensor(earlier[y, x]).lerp(result[..., y, x], down[y, None] * across[x])
    return result


def _moved(span: range, distance: int) -> range:
    return range(span.start + distance, span.stop + distance)


def _slices(spans: list[range]) -> tuple[slice, ...]:
    return tuple(slice(span.start, span.stop) for span in spans)
