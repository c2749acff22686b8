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
    if features.is_cuda and use_triton:
        from sr.nets.sampler_cuda import fused_warp

        return fused_warp(features, offsets, keep)
    offsets = torch.cat([torch.zeros_like(offsets[:, :2]), offsets], 1) if keep else offsets
    return _mix(features, *_corners(offsets))


def _corners(offsets: Tensor) -> tuple[list[Tensor], list[Tensor]]:
    """Each sample's four pixels in the framed features, and their weights: all (N, K, H, W)."""
    n, _, height, width = offsets.shape
    # Coordinates stay in float32: bfloat16 cannot count past 256.
    offsets = offsets.float().contiguous()
    columns, rows, pictures = (torch.arange(k, dtype=torch.int32, device=offsets.device) for k in (width, height, n))
    x = (offsets[:, 0::2] + (columns + 1)).clamp(0, width + 1)
    y = (offsets[:, 1::2] + (rows[:, None] + 1)).clamp(0, height + 1)
    left, top = x.detach().nan_to_num().floor_(), y.detach().nan_to_num().floor_()
    right, below = x - left, y - top
    stride = width + 3
    first = (top.int() + pictures.view(-1, 1, 1, 1) * (height + 3)) * stride + left.int()
    both = right * below
    indices = [first, first + 1, first + stride, first + (stride + 1)]
    return indices, [(1 - right) - (below - both), right - both, below - both, both]


def _mix(features: Tensor, indices: list[Tensor], weights: list[Tensor]) -> Tensor:
    """Weighted sums of pixels, by one lookup that writes the copies side by side, channels last."""
    n, _, height, width = features.shape
    # A frame of zeros, on which every sample from outside lands.
    table = F.pad(features, (1, 2, 1, 2)).permute(0, 2, 3, 1).contiguous().flatten(0, 2)
    # embedding_bag has no gradient for weights narrower than float32.
    dtype = torch.float32 if weights[0].requires_grad else table.dtype
    rows, shares = (
        torch.stack(part, 2).flatten(1, 2).permute(0, 2, 3, 1).reshape(-1, len(part)) for part in (indices, weights)
    )
    samples = mix_rows(table.to(dtype), rows, shares.to(dtype))
    return samples.to(features.dtype).view(n, height, width, -1).permute(0, 3, 1, 2)
