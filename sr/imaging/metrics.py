"""Measure how close a result is to the truth. Each metric takes two batches (N, C, H, W) and returns N scores."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sr.imaging.dct import BLOCK, rings, to_maps
from sr.imaging.pixels import luma

SSIM_WINDOW = 11
SSIM_SIGMA = 1.5
SSIM_C1 = 0.01**2
SSIM_C2 = 0.03**2
RING_WEIGHTS = (1, 1, 1, 1, 5, 10, 10, 5, 1, 1)  # of the DCT rings, in FreqNet's loss and in FRM
# The standard deviation of each of the lowest 10 × 10 DCT coefficients of the luma of photographs.
# They are fixed, so that FRM scores stay comparable.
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
    """Return the peak signal-to-noise ratio in dB. It is infinite for equal pictures."""
    return -10 * (result - truth).square().mean((1, 2, 3)).log10()


def ssim(result: Tensor, truth: Tensor) -> Tensor:
    """Return Wang et al.'s structural similarity, with its 11 × 11 Gaussian window. It is NaN for a smaller picture."""
    if min(truth.shape[2:]) < SSIM_WINDOW:
        return truth.new_full(truth.shape[:1], torch.nan)
    # Centring lets float32 keep the small variances of bright, flat areas.
    x = result - 0.5
    y = truth - 0.5
    local_means = _gaussian_means(torch.cat([x, y, x * x + y * y, x * y], 1))
    mean_x, mean_y, mean_squares, mean_product = local_means.chunk(4, 1)
    covariance = mean_product - mean_x * mean_y
    variance_sum = mean_squares - mean_x * mean_x - mean_y * mean_y
    structure = (2 * covariance + SSIM_C2) / (variance_sum + SSIM_C2)
    mean_x = mean_x + 0.5
    mean_y = mean_y + 0.5
    luminance = (2 * mean_x * mean_y + SSIM_C1) / (mean_x * mean_x + mean_y * mean_y + SSIM_C1)
    return (luminance * structure).mean((1, 2, 3))


def _gaussian_means(planes: Tensor) -> Tensor:
    """Average each channel over SSIM's window, wherever the window lies inside the picture."""
    channels = planes.shape[1]
    offsets = torch.arange(SSIM_WINDOW, device=planes.device) - SSIM_WINDOW // 2
    weights = torch.exp(-0.5 * (offsets / SSIM_SIGMA) ** 2)
    row_kernel = (weights / weights.sum()).expand(channels, 1, 1, -1)
    row_means = F.conv2d(planes, row_kernel, groups=channels)
    return F.conv2d(row_means, row_kernel.mT, groups=channels)


def charbonnier(error: Tensor) -> Tensor:
    """Return the absolute value of each error, smoothed around zero."""
    return (error.square() + 1e-6).sqrt()


def frm(result: Tensor, truth: Tensor) -> Tensor:
    """Return FreqNet's frequency reconstruction metric in dB, over whole blocks. It is NaN if there is none."""
    height = truth.shape[2] // BLOCK * BLOCK
    width = truth.shape[3] // BLOCK * BLOCK
    if not height or not width:
        return truth.new_full(truth.shape[:1], torch.nan)
    region = len(RING_WEIGHTS)
    error_maps = to_maps(luma(result - truth)[..., :height, :width], region)
    deviations = truth.new_tensor(DEVIATIONS).view(-1, 1, 1)
    map_losses = charbonnier(error_maps / deviations).mean((2, 3))
    weights = truth.new_tensor(RING_WEIGHTS)[rings(region)]
    return -10 * (map_losses @ weights / weights.sum()).log10()
