"""How close a result is to the truth. Each metric takes two batches (N, C, H, W) and gives N figures."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sr.imaging.dct import BLOCK, rings, to_maps
from sr.imaging.pixels import luma

SSIM_WINDOW = 11
RING_WEIGHTS = (1, 1, 1, 1, 5, 10, 10, 5, 1, 1)
# The deviation of each of the lowest 10 × 10 luma channels in photographs. Frozen, so that FRM figures stay comparable.
DEVIATIONS = (
    (8.023, 1.545, 0.897, 0.6431, 0.4851, 0.4019, 0.3394, 0.2925, 0.2358, 0.2081),
    (1.485, 0.8335, 0.5933, 0.4485, 0.3604, 0.2939, 0.2688, 0.2213, 0.1808, 0.156),
    (0.9053, 0.5835, 0.4688, 0.384, 0.3105, 0.2678, 0.2366, 0.2025, 0.1638, 0.1423),
    (0.6274, 0.4395, 0.3823, 0.3188, 0.2676, 0.2429, 0.2148, 0.1731, 0.1515, 0.1339),
    (0.4897, 0.3633, 0.3152, 0.2698, 0.2363, 0.2135, 0.1841, 0.1567, 0.1385, 0.1216),
    (0.3833, 0.2905, 0.2568, 0.2263, 0.2037, 0.184, 0.1605, 0.1421, 0.1276, 0.1171),
    (0.3103, 0.2356, 0.2057, 0.191, 0.1805, 0.1625, 0.144, 0.1313, 0.1188, 0.1105),
    (0.2656, 0.1973, 0.1792, 0.1725, 0.1584, 0.1428, 0.1277, 0.1164, 0.1084, 0.1013),
    (0.2397, 0.1733, 0.1584, 0.1564, 0.1415, 0.1256, 0.1157, 0.108, 0.09998, 0.09363),
    (0.2086, 0.1525, 0.1403, 0.1351, 0.1227, 0.1179, 0.1096, 0.1003, 0.09467, 0.08759),
)


def psnr(result: Tensor, truth: Tensor) -> Tensor:
    """In dB; infinite for equal pictures."""
    return -10 * (result - truth).square().mean((1, 2, 3)).log10()


def ssim(result: Tensor, truth: Tensor) -> Tensor:
    """Wang et al.'s index, with the 11 × 11 Gaussian window; NaN for a picture smaller than that."""
    if min(truth.shape[2:]) < SSIM_WINDOW:
        return truth.new_full(truth.shape[:1], torch.nan)
    bell = torch.exp(-0.5 * ((torch.arange(SSIM_WINDOW, device=truth.device) - SSIM_WINDOW // 2) / 1.5) ** 2)
    # Centred, so that float32 keeps the small variances of bright, flat areas.
    a, b = result - 0.5, truth - 0.5
    planes = torch.cat([a, b, a * a + b * b, a * b], 1)
    window = (bell / bell.sum()).expand(planes.shape[1], 1, 1, -1)
    means = F.conv2d(F.conv2d(planes, window, groups=len(window)), window.mT, groups=len(window))
    a, b, squares, product = means.chunk(4, 1)
    structure = (2 * (product - a * b) + 0.03**2) / (squares - a * a - b * b + 0.03**2)
    a, b = a + 0.5, b + 0.5
    return ((2 * a * b + 0.01**2) / (a * a + b * b + 0.01**2) * structure).mean((1, 2, 3))


def charbonnier(error: Tensor) -> Tensor:
    return (error.square() + 1e-6).sqrt()


def frm(result: Tensor, truth: Tensor) -> Tensor:
    """FreqNet's frequency reconstruction metric, in dB, over whole blocks; NaN for a picture smaller than one."""
    height, width = (side // BLOCK * BLOCK for side in truth.shape[2:])
    if not height or not width:
        return truth.new_full(truth.shape[:1], torch.nan)
    region = len(RING_WEIGHTS)
    error = to_maps(luma(result - truth)[..., :height, :width], region) / truth.new_tensor(DEVIATIONS).view(-1, 1, 1)
    weights = truth.new_tensor(RING_WEIGHTS)[rings(region)]
    return -10 * (charbonnier(error).mean((2, 3)) @ weights / weights.sum()).log10()
