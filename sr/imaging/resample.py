"""Separable resampling to any size, of a whole picture or of one window of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import torch
import torch.nn.functional as F
from torch import Tensor


def cubic(t: Tensor, a: float) -> Tensor:
    """Keys' cubic, with slope `a` at 1."""
    t = t.abs()
    return torch.where(t <= 1, ((a + 2) * t - a - 3) * t * t + 1, a * (((t - 5) * t + 8) * t - 4) * (t < 2))


def box(t: Tensor) -> Tensor:
    return ((t > -0.5) & (t <= 0.5)).to(t.dtype)


@dataclass(frozen=True)
class Filter:
    """An antialiasing filter widens as it shrinks and stops at the border, as in Pillow.

    The other kind keeps its width and repeats the border, as in OpenCV.
    """

    weight: Callable[[Tensor], Tensor]
    radius: float
    antialias: bool = True


FILTERS = {
    "plain": Filter(partial(cubic, a=-0.75), 2, antialias=False),
    "bicubic": Filter(partial(cubic, a=-0.5), 2),
    "bilinear": Filter(lambda t: (1 - t.abs()).clamp(min=0), 1),
    "lanczos": Filter(lambda t: torch.sinc(t) * torch.sinc(t / 3) * (t.abs() < 3), 3),
    "box": Filter(box, 0.5),
    "nearest": Filter(box, 0.5, antialias=False),
}


@dataclass(frozen=True)
class Axis:
    """One axis, resampled from `old` pixels to `new`.

    The tensor in hand begins at old pixel `start`, and the new pixels in `wanted` are made (by default, all).
    """

    old: int
    new: int
    start: int = 0
    wanted: range | None = None


@lru_cache(maxsize=256)
@torch.inference_mode(False)  # autograd refuses a tensor that was first asked for in inference mode
def taps(axis: Axis, kernel: Filter, device: torch.device) -> tuple[Tensor, Tensor]:
    """Indices into the tensor in hand and their weights, each (new pixels, taps)."""
    wanted = range(axis.new) if axis.wanted is None else axis.wanted
    step = axis.old / axis.new
    stretch = max(1.0, step) if kernel.antialias else 1.0
    centres = (torch.arange(wanted.start, wanted.stop, dtype=torch.float64)[:, None] + 0.5) * step - 0.5
    reach = math.ceil(kernel.radius * stretch)
    indices = centres.floor() + torch.arange(1 - reach, reach + 1)
    weights = kernel.weight((indices - centres) / stretch)
    inside = indices.clamp(0, axis.old - 1)
    if kernel.antialias:
        weights = weights * (inside == indices)
    return (inside.long() - axis.start).to(device), (weights / weights.sum(1, keepdim=True)).float().to(device)


def mix_rows(table: Tensor, indices: Tensor, weights: Tensor) -> Tensor:
    """For each row of `indices` (B, K), the sum of those rows of `table` (R, C) times their `weights` (B, K)."""
    if table.is_mps:  # embedding_bag is missing there before torch 2.9
        return (table[indices] * weights[..., None]).sum(1)
    return F.embedding_bag(indices, table, per_sample_weights=weights, mode="sum")


def resample(image: Tensor, rows: Axis, columns: Axis, kernel: str | Filter) -> Tensor:
    """The result is channels-last."""
    pixels, kernel = image.permute(0, 2, 3, 1), FILTERS[kernel] if isinstance(kernel, str) else kernel
    passes = [(1, rows), (2, columns)]
    # The pass over columns transposes the picture, so it goes where the picture is smaller.
    for dim, axis in passes if rows.new < rows.old else reversed(passes):
        lines = pixels.movedim(dim, 0)
        mixed = mix_rows(lines.flatten(1).contiguous(), *taps(axis, kernel, image.device))
        pixels = mixed.unflatten(1, lines.shape[1:]).movedim(0, dim)
    return pixels.contiguous().permute(0, 3, 1, 2)


def resize(image: Tensor, height: int, width: int, kernel: str | Filter = "bicubic") -> Tensor:
    return resample(image, Axis(image.shape[2], height), Axis(image.shape[3], width), kernel)
