"""Corrections to a network's result for real files. All of them are ours, and from neither paper."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from sr.imaging.pixels import LUMA_WEIGHTS, luma, subpixel_kernel
from sr.imaging.resample import Filter, resize

GRAIN_ROUNDS = 3
# How many input pixels each correction looks around. Beyond that, it changes a result by under one grey level.
GRAIN_REACH = 6
ANCHOR_REACH = 2


def limit_chroma(subpixels: Tensor, image: Tensor) -> Tensor:
    """Hold the chroma of a result (N, H, W, s, s, 3) near that of the RGB input `image` around each pixel, in place.

    Networks take dithered or finely striped grey for colour. With this limit, grey stays grey.
    """
    device = subpixels.device
    scale = subpixels.shape[3]
    least, most = _chroma_range(image.to(device))
    margin = (most - least) / 2
    low = _enlarge_bilinear(least - margin, scale)
    high = _enlarge_bilinear(most + margin, scale)

    channels = subpixels.flatten(3).contiguous().permute(0, 3, 1, 2)
    grey = F.conv2d(channels, _luma_kernel(scale, device))
    channels.sub_(grey).clamp_(low, high).add_(grey)
    return channels.permute(0, 2, 3, 1).unflatten(3, subpixels.shape[3:])


def _chroma_range(image: Tensor) -> tuple[Tensor, Tensor]:
    """Return the least and the greatest chroma of each channel over the 5 × 5 pixels around each pixel."""
    chroma = image - luma(image)
    # The least is the greatest of the negated values, so one pass finds both.
    extremes = F.pad(torch.cat([chroma, -chroma], 1).contiguous(), (2, 2, 2, 2), mode="replicate")
    for dim in (2, 3):
        for shift in (1, 2, 1):  # the window grows to 2, 4 and 5 pixels, several times as fast as `max_pool2d`
            length = extremes.shape[dim] - shift
            extremes = torch.maximum(extremes.narrow(dim, 0, length), extremes.narrow(dim, shift, length))
    most, negated_least = extremes.chunk(2, 1)
    return -negated_least, most


def _enlarge_bilinear(image: Tensor, scale: int) -> Tensor:
    """Enlarge (N, 3, H, W) into (N, s × s × 3, H, W)."""
    padded = F.pad(image, (1, 1, 1, 1), mode="replicate").contiguous(memory_format=torch.channels_last)
    return F.conv2d(padded, subpixel_kernel("bilinear", scale, image.device))


@cache
def _luma_kernel(scale: int, device: torch.device) -> Tensor:
    """Return the 1 × 1 convolution that replaces each of s × s × 3 channels by the luma of its pixel."""
    return torch.kron(torch.eye(scale**2), torch.tensor([LUMA_WEIGHTS] * 3))[..., None, None].to(device)


def restore_grain(result: Tensor, image: Tensor, share: float) -> Tensor:
    """Give `result` back that `share` of what the network removed from `image`: grain, noise and faint stars."""
    image = image.to(result.device)
    result = result.clamp(0, 1)
    restored = result
    # One round gives back only part of a point of light, because shrinking what was enlarged blurs it.
    for _ in range(GRAIN_ROUNDS):
        removed = image - resize(restored, image.shape[2], image.shape[3], "box")
        restored = (restored + resize(removed, result.shape[2], result.shape[3])).clamp_(0, 1)
    return result.lerp_(restored, share)


def anchor(result: Tensor, faithful: Tensor, scale: int) -> Tensor:
    """Replace the coarse frequencies of `result` by those of `faithful`, by a Gaussian of half an input pixel."""
    result = result.clamp(0, 1)
    difference = faithful.to(result.device).clamp(0, 1).sub_(result)
    return result.add_(resize(difference, result.shape[2], result.shape[3], _gaussian(scale / 2)))


@cache
def _gaussian(sigma: float) -> Filter:
    return Filter(lambda t: torch.where(t.abs() <= 3 * sigma, torch.exp(-0.5 * (t / sigma) ** 2), 0), 3 * sigma + 1)
