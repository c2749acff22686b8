"""Between arrays (H, W, C) and float tensors (1, C, H, W), between pictures and cells, and between RGB and luma.

Cells (N, H, W, s, s, C) are an enlargement by s, with the new pixels of each old one together. A convolution makes them
with no shuffle, and arithmetic on them has long inner loops.
"""

import math
from functools import cache

import numpy as np
import torch
from numpy.typing import DTypeLike
from torch import Tensor

from sr.imaging.resample import FILTERS

LUMA_WEIGHTS = 0.299, 0.587, 0.114


def to_tensor(pixels: np.ndarray) -> Tensor:
    floats = torch.from_numpy(pixels.astype(np.float32, order="C"))
    if pixels.dtype.kind == "u":
        floats /= np.iinfo(pixels.dtype).max
    return floats[None].permute(0, 3, 1, 2)


def to_pixels(image: Tensor, dtype: DTypeLike = np.uint8) -> np.ndarray:
    """Integers are clipped and rounded, and floats are left as they are."""
    values, kind = image[0].permute(1, 2, 0), np.dtype(dtype)
    if kind.kind == "u":
        top = 256**kind.itemsize - 1
        values = (values * top).clamp_(0, top).round_()
    return values.cpu().numpy().astype(dtype, order="C")


def to_cells(image: Tensor, scale: int) -> Tensor:
    return image.unflatten(3, (-1, scale)).unflatten(2, (-1, scale)).permute(0, 2, 4, 3, 5, 1)


def from_cells(cells: Tensor) -> Tensor:
    return cells.transpose(2, 3).flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2)


def put_cells(target: np.ndarray, cells: Tensor) -> None:
    """Round `cells` (H, W, s, s, C), which are used up, into the integers of `target` (sH, sW, C)."""
    top, (height, width, scale) = np.iinfo(target.dtype).max, cells.shape[:3]
    # By way of signed integers, to which torch converts several times as fast as to unsigned ones.
    levels = cells.mul_(top).clamp_(0, top).round_().to(torch.int32).cpu().numpy().astype(target.dtype)
    run = np.dtype((np.void, levels[0, 0, 0].nbytes))  # a cell's row moves as one item
    rows = target.reshape(height, scale, -1).view(run)
    rows[:] = levels.reshape(height, width, -1).view(run).swapaxes(1, 2)


@cache
@torch.inference_mode(False)  # autograd refuses a tensor that was first asked for in inference mode
def cell_filter(name: str, scale: int, device: torch.device) -> Tensor:
    """The weights of a convolution from RGB to the flattened cells of its enlargement by one of `FILTERS`."""
    reach = math.ceil(FILTERS[name].radius)
    taps = FILTERS[name].weight(torch.arange(-reach, reach + 1) - ((torch.arange(scale)[:, None] + 0.5) / scale - 0.5))
    return torch.einsum("ay,bx,oi->aboiyx", taps, taps, torch.eye(3)).flatten(0, 2).to(device)


def quantise(image: Tensor) -> Tensor:
    """What is left of `image` in an 8-bit file."""
    return (image.clamp(0, 1) * 255).round() / 255


def luma(rgb: Tensor) -> Tensor:
    """Full-range luma (N, 1, H, W), as in JPEG. Adding to all of R, G and B moves it alone, and not the chroma."""
    red, green, blue = LUMA_WEIGHTS
    return red * rgb[:, :1] + green * rgb[:, 1:2] + blue * rgb[:, 2:]


def studio_luma(rgb: Tensor) -> Tensor:
    """BT.601 luma, from 16 to 235 of 255, on which the field reports its scores."""
    return (16 + 219 * luma(rgb)) / 255


def to_ycrcb(rgb: Tensor) -> Tensor:
    """As in JPEG, with the chroma around zero."""
    y = luma(rgb)
    return torch.cat([y, (rgb[:, :1] - y) / 1.402, (rgb[:, 2:] - y) / 1.772], 1)
