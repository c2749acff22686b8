"""Working on a frame tile by tile, so that only one tile at a time is held as floats."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from math import isqrt

import numpy as np
from torch import Tensor

from sr.errors import PictureError
from sr.imaging.pixels import to_pixels, to_tensor
from sr.imaging.resample import Axis, resample
from sr.inference.progress import Progress, Task

SMALLEST_SIDE = 32


@dataclass(frozen=True)
class Tiling:
    side: int  # tiles have about this side, less their context
    context: int  # how far around a tile the work looks
    align: int = 1  # tiles and their context start on multiples of this

    def cut(self, rows: range, columns: range) -> list[tuple[range, range]]:
        """Equal tiles of at most about side² pixels. A thin area gets long ones."""
        side = self.side
        down = self._split(rows, side * side // min(side, len(columns)))
        return list(product(down, self._split(columns, side * side // min(side, len(rows)))))

    def around(self, span: range, length: int) -> range:
        start = max(0, span.start - self.context) // self.align * self.align
        return range(start, min(length, span.stop + self.context))

    def _split(self, span: range, longest: int) -> list[range]:
        count = -(-len(span) // longest)
        step = -(-len(span) // (count * self.align)) * self.align
        return [span[start : start + step] for start in range(0, len(span), step)]


def by_tiles(
    frame: np.ndarray, out: np.ndarray, work: Callable[[Tensor], Tensor], tiling: Tiling, kernel: str
) -> Task[None]:
    """Fill `out` with `work` of `frame`, resampled by `kernel`. `work` may enlarge a tile by a whole factor.

    A tile for which the device runs out of memory is cut smaller, and so are those after it.
    """
    height, width = frame.shape[:2]
    finished, pixels = 0, 0
    waiting = deque(tiling.cut(range(height), range(width)))
    while waiting:
        rows, columns = waiting[0]
        try:
            _fill(frame, out, rows, columns, work, tiling, kernel)
        except RuntimeError as error:
            if "out of memory" not in str(error):  # only CUDA has a class for it, and not MPS
                raise
            tiling = replace(tiling, side=isqrt(len(rows) * len(columns)) // 2)
            if tiling.side < SMALLEST_SIDE:
                raise PictureError("the GPU has no memory left even for a small tile; try --device cpu") from error
            waiting = deque(part for tile in waiting for part in tiling.cut(*tile))
            continue
        waiting.popleft()
        finished, pixels = finished + 1, pixels + len(rows) * len(columns)
        yield Progress(pixels / (height * width), f"tile {finished} of {finished + len(waiting)}")


def _fill(
    frame: np.ndarray,
    out: np.ndarray,
    rows: range,
    columns: range,
    work: Callable[[Tensor], Tensor],
    tiling: Tiling,
    kernel: str,
) -> None:
    seen = tiling.around(rows, frame.shape[0]), tiling.around(columns, frame.shape[1])
    result = work(to_tensor(frame[_slices(*seen)]))
    factor = result.shape[2] // len(seen[0])
    wanted = [
        range(core.start * new // old, core.stop * new // old)
        for core, old, new in zip((rows, columns), frame.shape, out.shape, strict=False)
    ]
    down, across = (Axis(frame.shape[i] * factor, out.shape[i], seen[i].start * factor, wanted[i]) for i in (0, 1))
    if (down.old, across.old) == (down.new, across.new):
        top, left = wanted[0].start - down.start, wanted[1].start - across.start
        result = result[..., top : top + len(wanted[0]), left : left + len(wanted[1])]
    elif all(wanted):
        result = resample(result, down, across, kernel)
    else:
        return
    out[_slices(*wanted)] = to_pixels(result, out.dtype)


def _slices(rows: range, columns: range) -> tuple[slice, slice]:
    return slice(rows.start, rows.stop), slice(columns.start, columns.stop)
