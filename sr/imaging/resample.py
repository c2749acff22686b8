"""Separable resampling to any size, of a whole picture or of one window of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import torch
import torch.nn.functional as F
from torch import Tensor


def cubic(distance: Tensor, a: float) -> Tensor:
    """Evaluate Keys' cubic kernel, whose slope at a distance of 1 is `a`."""
    t = distance.abs()
    inner = ((a + 2) * t - a - 3) * t * t + 1
    outer = a * (((t - 5) * t + 8) * t - 4)
    return torch.where(t <= 1, inner, torch.where(t < 2, outer, 0))


def triangle(distance: Tensor) -> Tensor:
    return (1 - distance.abs()).clamp(min=0)


def lanczos3(distance: Tensor) -> Tensor:
    return torch.where(distance.abs() < 3, torch.sinc(distance) * torch.sinc(distance / 3), 0)


def box(distance: Tensor) -> Tensor:
    return ((distance > -0.5) & (distance <= 0.5)).to(distance.dtype)


@dataclass(frozen=True)
class Filter:
    """A resampling kernel.

    An antialiasing filter widens when it shrinks a picture, and stops at the border, as in Pillow. The other kind keeps
    its width and repeats the border, as in OpenCV.
    """

    weight: Callable[[Tensor], Tensor]  # from distances in pixels to weights, which need not sum to 1
    radius: float  # the distance beyond which the weight is 0
    antialias: bool = True


FILTERS = {
    "plain": Filter(partial(cubic, a=-0.75), radius=2, antialias=False),
    "bicubic": Filter(partial(cubic, a=-0.5), radius=2),
    "bilinear": Filter(triangle, radius=1),
    "lanczos": Filter(lanczos3, radius=3),
    "box": Filter(box, radius=0.5),
    "nearest": Filter(box, radius=0.5, antialias=False),
}


@dataclass(frozen=True)
class Axis:
    """One axis of a picture that is resampled from `old` pixels to `new`, perhaps one window at a time."""

    old: int
    new: int
    start: int = 0  # the old pixel at which the given window begins
    wanted: range | None = None  # the new pixels to make; by default, all


@lru_cache(maxsize=256)
@torch.inference_mode(False)  # autograd would refuse a tensor that was cached in inference mode
def taps(axis: Axis, kernel: Filter, device: torch.device) -> tuple[Tensor, Tensor]:
    """Return which pixels of the window make each new pixel, and their weights. Both are (new pixels, taps)."""
    wanted = range(axis.new) if axis.wanted is None else axis.wanted
    step = axis.old / axis.new
    stretch = max(1.0, step) if kernel.antialias else 1.0
    centres = (torch.arange(wanted.start, wanted.stop, dtype=torch.float64)[:, None] + 0.5) * step - 0.5
    reach = math.ceil(kernel.radius * stretch)
    positions = centres.floor() + torch.arange(1 - reach, reach + 1)
    weights = kernel.weight((positions - centres) / stretch)
    clamped = positions.clamp(0, axis.old - 1)
    if kernel.antialias:
        weights = torch.where(clamped == positions, weights, 0)
    weights = weights / weights.sum(1, keepdim=True)
    indices = clamped.long() - axis.start
    return indices.to(device), weights.float().to(device)


def mix_rows(table: Tensor, indices: Tensor, weights: Tensor) -> Tensor:
    """For each row of `indices` (B, K), sum those rows of `table` (R, C) times their `weights` (B, K)."""
    if table.is_mps:  # torch 2.9 has no gradient for embedding_bag there
        return (table[indices] * weights[..., None]).sum(1)
    return F.embedding_bag(indices, table, per_sample_weights=weights, mode="sum")


def resample(image: Tensor, rows: Axis, columns: Axis, kernel: str | Filter) -> Tensor:
    """Resample `image` (N, C, H, W) along both axes. The result is channels-last in memory."""
    if isinstance(kernel, str):
        kernel = FILTERS[kernel]
    pixels = image.permute(0, 2, 3, 1)
    passes = [(1, rows), (2, columns)]
    # The pass over columns transposes the picture, so it is done while the picture is smaller.
    if rows.new >= rows.old:
        passes.reverse()
    for dim, axis in passes:
        lines = pixels.movedim(dim, 0)
        indices, weights = taps(axis, kernel, image.device)
        mixed = mix_rows(lines.flatten(1).contiguous(), indices, weights)
        pixels = mixed.unflatten(1, lines.shape[1:]).movedim(0, dim)
    return pixels.contiguous().permute(0, 3, 1, 2)


def resize(image: Tensor, height: int, width: int, kernel: str | Filter = "bicubic") -> Tensor:
    """Resample the whole of `image` (N, C, H, W) to a new size."""
    return resample(image, Axis(image.shape[2], height), Axis(image.shape[3], width), kernel)
