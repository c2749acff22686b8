"""The steps of a degradation (SCHN's Eq. 2), each for a batch in which every picture has settings of its own."""

import io

import numpy as np
import torch
from PIL import Image
from torch import Tensor


def gaussian_kernels(sigma_x: Tensor, sigma_y: Tensor, angle: Tensor, size: int = 15) -> Tensor:
    """Kernels (N, size, size) from N widths in pixels and angles in degrees anticlockwise. A width of 0 is no blur."""
    x = torch.arange(size, device=angle.device) - size // 2
    up = -x[:, None]
    sx, sy = (sigma.clamp(min=1e-3)[:, None, None] for sigma in (sigma_x, sigma_y))
    turn = angle.deg2rad()[:, None, None]
    along, across = x * turn.cos() + up * turn.sin(), up * turn.cos() - x * turn.sin()
    kernels = torch.exp(-0.5 * ((along / sx) ** 2 + (across / sy) ** 2))
    return kernels / kernels.sum((1, 2), keepdim=True)


def correlate(images: Tensor, kernels: Tensor) -> Tensor:
    """Filter each picture by its own kernel (N, K, K), and keep the pixels for which the kernel lay inside."""
    height, width = shape = images.shape[-2:]
    # Contiguous, because the MKL in torch 2.8 refuses some other layouts.
    spectrum = torch.fft.rfft2(images.contiguous()) * torch.fft.rfft2(kernels, s=shape).conj()[:, None]
    lost = kernels.shape[-1] - 1
    return torch.fft.irfft2(spectrum, s=shape)[..., : height - lost, : width - lost]


def blur(images: Tensor, kernels: Tensor) -> Tensor:
    """Filter each picture by its own kernel (N, K, K), reflecting at the border."""
    margin = kernels.shape[-1] // 2
    # torch's own padding cannot reflect a picture that is narrower than the margin.
    rows, columns = (torch.from_numpy(np.pad(np.arange(n), margin, "reflect")) for n in images.shape[-2:])
    return correlate(images[:, :, rows][..., columns], kernels)


def add_noise(images: Tensor, level: Tensor | float, draws: Tensor | None = None) -> Tensor:
    """Add white Gaussian noise, from standard normal `draws` or else from torch's generator.

    `level` is its deviation on the 0–255 scale: one number, or (N, 1, 1, 1).
    """
    return images + (torch.randn(images.shape, device=images.device) if draws is None else draws) * level / 255


def jpeg(pixels: np.ndarray, quality: int) -> np.ndarray:
    """Grey or RGB bytes (H, W, C) after a trip through libjpeg, with its usual halved chroma."""
    file = io.BytesIO()
    Image.fromarray(pixels.squeeze(2) if pixels.shape[2] == 1 else pixels).save(file, "JPEG", quality=quality)
    with Image.open(file) as decoded:
        return np.array(decoded).reshape(pixels.shape)
