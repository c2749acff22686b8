"""Conversions: between arrays (H, W, C) and float tensors (1, C, H, W), between layouts, and from RGB to luma.

The sub-pixel layout (N, H, W, s, s, C) holds an enlargement by s before its pixel shuffle: the s × s new pixels of each
old pixel lie together. A convolution produces it directly, and arithmetic on it has long inner loops.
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
    """Convert (H, W, C) to a float tensor (1, C, H, W). Unsigned integers are scaled to [0, 1]."""
    floats = torch.from_numpy(pixels.astype(np.float32, order="C"))
    if pixels.dtype.kind == "u":
        floats /= np.iinfo(pixels.dtype).max
    return floats[None].permute(0, 3, 1, 2)


def to_pixels(image: Tensor, dtype: DTypeLike = np.uint8) -> np.ndarray:
    """Convert (1, C, H, W) to an array (H, W, C). Integers are clipped and rounded, and floats are left as they are."""
    values = image[0].permute(1, 2, 0)
    dtype = np.dtype(dtype)
    if dtype.kind == "u":
        white = 256**dtype.itemsize - 1
        values = (values * white).clamp_(0, white).round_()
    return values.cpu().numpy().astype(dtype, order="C")


def to_subpixels(image: Tensor, scale: int) -> Tensor:
    """View an enlargement (N, C, sH, sW) in the sub-pixel layout."""
    return image.unflatten(3, (-1, scale)).unflatten(2, (-1, scale)).permute(0, 2, 4, 3, 5, 1)


def from_subpixels(subpixels: Tensor) -> Tensor:
    """Shuffle the sub-pixel layout into a picture (N, C, sH, sW)."""
    return subpixels.transpose(2, 3).flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2)


def is_subpixels(tensor: Tensor) -> bool:
    """Tell the sub-pixel layout from a batch of pictures."""
    return tensor.ndim == 6


def as_image(tensor: Tensor) -> Tensor:
    """Return a batch of pictures (N, C, H, W) from a tensor in either layout."""
    return from_subpixels(tensor) if is_subpixels(tensor) else tensor


def store_subpixels(target: np.ndarray, subpixels: Tensor) -> None:
    """Round `subpixels` (H, W, s, s, C) into the integer picture `target` (sH, sW, C). This overwrites `subpixels`."""
    white = np.iinfo(target.dtype).max
    height, width, scale = subpixels.shape[:3]
    # By way of signed integers, to which torch converts several times as fast as to unsigned ones.
    levels = subpixels.mul_(white).clamp_(0, white).round_().to(torch.int32).cpu().numpy().astype(target.dtype)
    # The s pixels of one row of a block stay together, so the shuffle moves them as one opaque item.
    block_row = np.dtype((np.void, levels[0, 0, 0].nbytes))
    target_rows = target.reshape(height, scale, -1).view(block_row)
    target_rows[:] = levels.reshape(height, width, -1).view(block_row).swapaxes(1, 2)


@cache
@torch.inference_mode(False)  # autograd refuses a tensor that was first made in inference mode
def subpixel_kernel(name: str, scale: int, device: torch.device) -> Tensor:
    """Return the weights of a convolution that enlarges RGB by one of `FILTERS`, into s × s × 3 channels."""
    reach = math.ceil(FILTERS[name].radius)
    new_pixels = (torch.arange(scale)[:, None] + 0.5) / scale - 0.5  # their centres, from that of the old pixel
    taps = FILTERS[name].weight(torch.arange(-reach, reach + 1) - new_pixels)
    return torch.einsum("ay,bx,oi->aboiyx", taps, taps, torch.eye(3)).flatten(0, 2).to(device)


def quantise(image: Tensor) -> Tensor:
    """Clip and round `image` to the values that an 8-bit file can hold."""
    return (image.clamp(0, 1) * 255).round() / 255


def luma(rgb: Tensor) -> Tensor:
    """Return full-range luma (N, 1, H, W), as in JPEG. Adding one value to R, G and B changes luma and not chroma."""
    red, green, blue = LUMA_WEIGHTS
    return red * rgb[:, :1] + green * rgb[:, 1:2] + blue * rgb[:, 2:]


def studio_luma(rgb: Tensor) -> Tensor:
    """Return BT.601 luma, which runs from 16 to 235 of 255. Papers report their scores on it."""
    return (16 + 219 * luma(rgb)) / 255


def to_ycrcb(rgb: Tensor) -> Tensor:
    """Convert to JPEG's Y, Cr and Cb, with the chroma centred on zero."""
    y = luma(rgb)
    return torch.cat([y, (rgb[:, :1] - y) / 1.402, (rgb[:, 2:] - y) / 1.772], 1)
