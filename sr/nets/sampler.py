"""Bilinear sampling at learned offsets: SCHN's warp, and the taps of FreqNet's deformable convolution."""

from importlib.util import find_spec

import torch
import torch.nn.functional as F
from torch import Tensor

from sr.imaging.resample import mix_rows

HAS_TRITON = find_spec("triton") is not None


def warp(features: Tensor, offsets: Tensor, keep: bool = False) -> Tensor:
    """Sample `features` (N, C, H, W) at each pixel plus its (dx, dy), zero outside (SCHN's Eq. 6).

    `offsets` (N, 2K, H, W) holds K maps, in pixels. The K copies come back side by side, as (N, KC, H, W), and after
    the features themselves if `keep`.
    """
    if features.is_cuda and HAS_TRITON:
        from sr.nets.sampler_cuda import fused_warp

        return fused_warp(features, offsets, keep)
    n, _, height, width = features.shape
    table = framed(features).flatten(0, 2)
    indices, weights = corners(offsets, keep)
    # embedding_bag has no gradient for weights narrower than float32.
    dtype = torch.float32 if weights.requires_grad else table.dtype
    samples = mix_rows(table.to(dtype), indices, weights.to(dtype))
    return samples.to(features.dtype).view(n, height, width, -1).permute(0, 3, 1, 2)


def framed(features: Tensor) -> Tensor:
    """`features` as (N, H + 3, W + 3, C), in a frame of zeros on which every sample from outside lands."""
    return F.pad(features.permute(0, 2, 3, 1), (0, 0, 1, 2, 1, 2))


def corners(offsets: Tensor, keep: bool) -> tuple[Tensor, Tensor]:
    """Each sample's four pixels of the `framed` features, and their weights: both (samples, 4), pixel by pixel."""
    n, _, height, width = offsets.shape
    # Coordinates stay in float32: bfloat16 cannot count past 256.
    offsets = F.pad(offsets.float(), (0, 0, 0, 0, 2 * keep, 0)).contiguous()
    columns, rows, pictures = (torch.arange(k, dtype=torch.int32, device=offsets.device) for k in (width, height, n))
    x = (offsets[:, 0::2] + (columns + 1)).clamp(0, width + 1)
    y = (offsets[:, 1::2] + (rows[:, None] + 1)).clamp(0, height + 1)
    left, top = x.detach().nan_to_num().floor_(), y.detach().nan_to_num().floor_()
    right, below = x - left, y - top
    stride = width + 3
    first = (top.int() + pictures.view(-1, 1, 1, 1) * (height + 3)) * stride + left.int()
    indices = torch.stack([first, first + 1, first + stride, first + (stride + 1)], 2)
    both = right * below
    weights = torch.stack([(1 - right) - (below - both), right - both, below - both, both], 2)
    indices, weights = (part.flatten(1, 2).permute(0, 2, 3, 1).reshape(-1, 4) for part in (indices, weights))
    return indices, weights
