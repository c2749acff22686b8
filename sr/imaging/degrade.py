"""The steps of a degradation (SCHN's Eq. 2), each for a batch in which every picture has settings of its own."""

import io

import numpy as np
import torch
from PIL import Image
from torch import Tensor


def gaussian_kernels(sigma_x: Tensor, sigma_y: Tensor, angle: Tensor, size: int = 15) -> Tensor:
    """Make N Gaussian kernels (N, size, size) from widths in pixels and angles in degrees anticlockwise.

    A width of 0 gives no blur in that direction.
    """
    x = torch.arange(size, device=angle.device) - size // 2
    y = -x[:, None]  # upwards
    width_x = sigma_x.clamp(min=1e-3)[:, None, None]
    width_y = sigma_y.clamp(min=1e-3)[:, None, None]
    radians = angle.deg2rad()[:, None, None]
    rotated_x = x * radians.cos() + y * radians.sin()
    rotated_y = y * radians.cos() - x * radians.sin()
    kernels = torch.exp(-0.5 * ((rotated_x / width_x) ** 2 + (rotated_y / width_y) ** 2))
    return kernels / kernels.sum((1, 2), keepdim=True)


def correlate(images: Tensor, kernels: Tensor) -> Tensor:
    """Filter each picture by its own kernel (N, K, K) with no padding, so that each side loses K − 1 pixels."""
    height, width = images.shape[-2:]
    # Some builds of MKL refuse a tensor that is not contiguous.
    image_spectra = torch.fft.rfft2(images.contiguous())
    kernel_spectra = torch.fft.rfft2(kernels, s=(height, width))
    filtered = torch.fft.irfft2(image_spectra * kernel_spectra.conj()[:, None], s=(height, width))
    lost = kernels.shape[-1] - 1
    return filtered[..., : height - lost, : width - lost]


def blur(images: Tensor, kernels: Tensor) -> Tensor:
    """Filter each picture by its own kernel (N, K, K), reflecting at the border."""
    height, width = images.shape[-2:]
    margin = kernels.shape[-1] // 2
    # torch's own padding cannot reflect a picture that is narrower than the margin.
    rows = torch.from_numpy(np.pad(np.arange(height), margin, "reflect"))
    columns = torch.from_numpy(np.pad(np.arange(width), margin, "reflect"))
    return correlate(images[:, :, rows][..., columns], kernels)


def add_noise(images: Tensor, level: Tensor | float, draws: Tensor | None = None) -> Tensor:
    """Add white Gaussian noise, from the standard normal `draws` or else from torch's generator.

    `level` is the standard deviation on the 0–255 scale: one number, or one for each picture as (N, 1, 1, 1).
    """
    if draws is None:
        draws = torch.randn(images.shape, device=images.device)
    return images + draws * level / 255


def jpeg(pixels: np.ndarray, quality: int) -> np.ndarray:
    """Compress grey or RGB bytes (H, W, C) with libjpeg, with its usual 4:2:0 chroma, and decode them again."""
    image = Image.fromarray(pixels.squeeze(2) if pixels.shape[2] == 1 else pixels)
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    with Image.open(file) as decoded:
        return np.array(decoded).reshape(pixels.shape)
