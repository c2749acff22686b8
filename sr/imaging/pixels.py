"""Between arrays (H, W, C) and float tensors (1, C, H, W), and between RGB and luma."""

import numpy as np
import torch
from numpy.typing import DTypeLike
from torch import Tensor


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


def quantise(image: Tensor) -> Tensor:
    """What is left of `image` in an 8-bit file."""
    return (image.clamp(0, 1) * 255).round() / 255


def luma(rgb: Tensor) -> Tensor:
    """Full-range luma (N, 1, H, W), as in JPEG. Adding to all of R, G and B moves it alone, and not the chroma."""
    return 0.299 * rgb[:, :1] + 0.587 * rgb[:, 1:2] + 0.114 * rgb[:, 2:]


def studio_luma(rgb: Tensor) -> Tensor:
    """BT.601 luma, from 16 to 235 of 255, on which the field reports its scores."""
    return (16 + 219 * luma(rgb)) / 255
