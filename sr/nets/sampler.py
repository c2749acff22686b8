"""Bilinear sampling at learned offsets: SCHN's warp, and the taps of FreqNet's deformable convolution."""

import os
from importlib.util import find_spec

import torch
import torch.nn.functional as F
from torch import Tensor

from sr.imaging.resample import mix_rows

# Triton comes with torch on Linux. Only a trial shows whether it can build the kernel, so `pick_device` may clear this.
# ZeroGPU has no trial, as one would use up a booking.
use_triton = find_spec("triton") is not None and not os.environ.get("SPACES_ZERO_GPU")


def warp(features: Tensor, offsets: Tensor, keep: bool = False) -> Tensor:
    """Sample `features` (N, C, H, W) at each pixel plus its (dx, dy), zero outside (SCHN's Eq. 6).

    `offsets` (N, 2K, H, W) holds K maps, in pixels. The K copies come back side by side, as (N, KC, H, W), and after
    the features themselves if `keep`.
    """
    if torch.compiler.is_exporting():
        return _by_grid_sample(features, offsets, keep)
    if features.is_cuda and use_triton:
        from sr.nets.sampler_cuda import fused_warp

        return fused_warp(features, offsets, keep)
    if keep:
        offsets = torch.cat([torch.zeros_like(offsets[:, :2]), offsets], 1)
    indices, weights = _corners(offsets)
    return _weighted_sums(features, indices, weights)


def _by_grid_sample(features: Tensor, offsets: Tensor, keep: bool) -> Tensor:
    """Warp by the one operation that ONNX has for it, which in torch is the slower way."""
    height, width = features.shape[2:]
    columns = torch.arange(width, device=offsets.device)
    rows = torch.arange(height, device=offsets.device)[:, None]
    copies = [features] if keep else []
    for field in offsets.split(2, 1):
        x = (2 * (field[:, 0] + columns) + 1) / width - 1
        y = (2 * (field[:, 1] + rows) + 1) / height - 1
        copies.append(F.grid_sample(features, torch.stack([x, y], 3), align_corners=False))
    return torch.cat(copies, 1)


def _corners(offsets: Tensor) -> tuple[list[Tensor], list[Tensor]]:
    """Find the four pixels around each sample in the padded features, and their weights. All are (N, K, H, W)."""
    n, _, height, width = offsets.shape
    # Coordinates stay in float32: bfloat16 cannot count past 256.
    offsets = offsets.float().contiguous()
    columns, rows, pictures = (torch.arange(k, dtype=torch.int32, device=offsets.device) for k in (width, height, n))
    # The padding is one pixel before and two after, so that all four corners of a clamped sample exist.
    x = (offsets[:, 0::2] + (columns + 1)).clamp(0, width + 1)
    y = (offsets[:, 1::2] + (rows[:, None] + 1)).clamp(0, height + 1)
    left = x.detach().nan_to_num().floor_()
    top = y.detach().nan_to_num().floor_()
    stride = width + 3
    top_left = (top.int() + pictures.view(-1, 1, 1, 1) * (height + 3)) * stride + left.int()
    indices = [top_left, top_left + 1, top_left + stride, top_left + (stride + 1)]

    right, below = x - left, y - top
    both = right * below
    weights = [(1 - right) - (below - both), right - both, below - both, both]
    return indices, weights


def _weighted_sums(features: Tensor, indices: list[Tensor], weights: list[Tensor]) -> Tensor:
    """Sum the corners in one lookup, which writes the copies side by side with channels last."""
    n, _, height, width = features.shape
    # Every sample from outside the picture lands on this border of zeros.
    table = F.pad(features, (1, 2, 1, 2)).permute(0, 2, 3, 1).contiguous().flatten(0, 2)
    # embedding_bag has no gradient for weights narrower than float32.
    dtype = torch.float32 if weights[0].requires_grad else table.dtype
    samples = mix_rows(table.to(dtype), _row_per_sample(indices), _row_per_sample(weights).to(dtype))
    return samples.to(features.dtype).view(n, height, width, -1).permute(0, 3, 1, 2)


def _row_per_sample(corners: list[Tensor]) -> Tensor:
    """Turn four tensors (N, K, H, W) into one (N × H × W × K, 4)."""
    return torch.stack(corners, 2).flatten(1, 2).permute(0, 2, 3, 1).reshape(-1, len(corners))
