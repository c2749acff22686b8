"""Degradations drawn at random for training, one for each picture of a batch.

Every draw comes from torch's own generator on the pictures' device, and no shape or branch depends on one, so a CUDA
graph can hold all of this.
"""

import math
from dataclasses import dataclass, field
from itertools import accumulate

import torch
import torch.nn.functional as F
from torch import Tensor

from sr.errors import SettingError, check_range
from sr.imaging.degrade import add_noise, correlate, gaussian_kernels
from sr.imaging.pixels import quantise
from sr.imaging.resample import FILTERS
from sr.imaging.tensor_jpeg import MACROBLOCK, tensor_jpeg

MARGIN = 16  # pixels around the truth, for the blur and the resamplers to read
KERNEL_SIZE = 15
NARROWEST_SIGMA = 0.2
BEST_QUALITY = 98
INTERIM_SIZES = (0.7, 2)  # of a picture between two rounds, as a multiple of its final size


@dataclass(frozen=True)
class Resamplers:
    """How often each of `FILTERS` shrinks a picture, in proportion."""

    plain: float = 0.0
    bicubic: float = 0.0
    box: float = 0.0
    lanczos: float = 0.0
    bilinear: float = 0.0

    def __post_init__(self) -> None:
        for name, share in vars(self).items():
            check_range(name, share, 0, 100)
        if not self.shares():
            raise SettingError(f"one of {', '.join(vars(self))} must be above 0")

    def shares(self) -> dict[str, float]:
        """Those in use, summing to 1."""
        total = sum(vars(self).values())
        return {name: share / total for name, share in vars(self).items() if share}


@dataclass(frozen=True)
class RandomDegradation:
    """Blur, shrinking, noise and JPEG, in that order. The defaults are antialiased bicubic shrinking alone."""

    blur_chance: float = 0.0
    sigma: float = 4.0  # the widest, in pixels of the truth
    round_chance: float = 0.4  # that a blur is the same in all directions
    resamplers: Resamplers = field(default_factory=lambda: Resamplers(bicubic=1.0))
    noise_chance: float = 0.0
    noise: float = 50.0  # the strongest, on the 0–255 scale
    camera: bool = False  # noise like a camera's, in place of white noise
    jpeg_chance: float = 0.0
    jpeg: int = 30  # the lowest quality
    twice: float = 0.0  # the share of a batch that is resized, made noisy and compressed in two rounds

    def __post_init__(self) -> None:
        for name in ("blur_chance", "round_chance", "noise_chance", "jpeg_chance", "twice"):
            check_range(name, getattr(self, name), 0, 1)
        check_range("sigma", self.sigma, NARROWEST_SIGMA, 4)
        check_range("noise", self.noise, 0, 50)
        check_range("jpeg", self.jpeg, 1, BEST_QUALITY, whole=True)

    def __call__(self, crops: Tensor, scale: int) -> tuple[Tensor, Tensor]:
        """Small 8-bit pictures and their truths, from square RGB `crops` that hold a truth and a `MARGIN` around it."""
        truth = crops[..., MARGIN:-MARGIN, MARGIN:-MARGIN]
        size = truth.shape[-1] // scale
        blurred = correlate(crops, self.kernels(crops)) if self.blur_chance else crops
        start = (blurred.shape[-1] - truth.shape[-1]) // 2
        once, twice = blurred.tensor_split([len(crops) - math.ceil(self.twice * len(crops))])
        parts = [self.resized(once, size, once.new_full((len(once),), scale), start)] if len(once) else []
        if len(twice):
            # Each interim picture has a size of its own, and fills a corner of a canvas that would hold the largest.
            # A third have their final size already: they are only saved again.
            ratio = uniform(twice, *map(math.log, INTERIM_SIZES)).exp().where(chance(twice, 2 / 3), 1).flatten()
            interim = self.spoiled(self.resized(twice, INTERIM_SIZES[1] * size, scale / ratio, start))
            parts.append(self.resized(interim, size, ratio, 0))
        return self.spoiled(torch.cat(parts)), truth

    def kernels(self, images: Tensor) -> Tensor:
        """Some are round, and two in five lie along the axes, as those of SCHN's tables do."""
        across, down = (uniform(images, NARROWEST_SIGMA, self.sigma) for _ in range(2))
        down = across.where(chance(images, self.round_chance), down)
        angle = uniform(images, 0, 180) * chance(images, 0.6)
        blurred = chance(images, self.blur_chance)
        return gaussian_kernels((across * blurred).flatten(), (down * blurred).flatten(), angle.flatten(), KERNEL_SIZE)

    def resized(self, images: Tensor, size: int, step: Tensor, start: int) -> Tensor:
        """`size` × `size` pixels, each `step` (N,) old ones wide, from old pixel `start` on."""
        shares, draw = self.resamplers.shares(), uniform(images)[:, 0]
        first, *others = (resampling_matrices(name, images.shape[-1], size, step, start) for name in shares)
        matrices = first
        for other, threshold in zip(others, accumulate(shares.values()), strict=False):
            matrices = other.where(draw >= threshold, matrices)
        return matrices[:, None] @ images @ matrices[:, None].mT

    def spoiled(self, images: Tensor) -> Tensor:
        """After noise, rounding to 8 bits and JPEG."""
        if self.noise_chance:
            strongest = self.noise * chance(images, self.noise_chance)
            if self.camera:
                images = add_camera_noise(images, strongest * uniform(images) ** 2)
            else:
                images = add_noise(images, strongest * uniform(images))
        images = quantise(images)
        if self.jpeg_chance:
            quality = (BEST_QUALITY - (BEST_QUALITY - self.jpeg) * uniform(images) ** 1.5).round()
            images = jpeg_off_grid(images, quality).where(chance(images, self.jpeg_chance), images)
        return images


def uniform(images: Tensor, low: float = 0.0, high: float = 1.0) -> Tensor:
    """One number for each picture, as (N, 1, 1, 1)."""
    return low + (high - low) * torch.rand(len(images), 1, 1, 1, device=images.device)


def chance(images: Tensor, probability: float) -> Tensor:
    return uniform(images) < probability


def resampling_matrices(name: str, old: int, new: int, step: Tensor, start: int) -> Tensor:
    """One of `FILTERS` as matrices (N, new, old): dense, where `resample` has taps, so that N steps share one shape."""
    kernel, step = FILTERS[name], step.view(-1, 1, 1)
    centres = (torch.arange(new, device=step.device)[:, None] + 0.5) * step + (start - 0.5)
    distances = torch.arange(old, device=step.device) - centres.clamp(max=old - 1)
    weights = kernel.weight(distances / step.clamp(min=1) if kernel.antialias else distances)
    return weights / weights.sum(2, keepdim=True)


def add_camera_noise(images: Tensor, level: Tensor) -> Tensor:
    """Noise of about `level` (N, 1, 1, 1) that is, at random, partly grey, coarse, or stronger where it is bright."""
    grey = uniform(images, -0.5, 1.5).clamp(0, 1)
    noise = torch.randn_like(images) * (1 - grey).sqrt() + torch.randn_like(images[:, :1]) * grey.sqrt()
    noise = noise.lerp(2 * F.avg_pool2d(noise, 3, 1, 1), uniform(images, -1, 0.8).clamp(min=0))
    shot = (2 * images.clamp(min=0.02)).sqrt().where(chance(images, 0.4), 1)
    return images + noise * shot * level / 255


def jpeg_off_grid(images: Tensor, quality: Tensor) -> Tensor:
    """JPEG whose blocks start anywhere, as in a file that was cropped afterwards. Most have halved chroma."""
    size, device = images.shape[-1], images.device
    pixels, shift = torch.arange(size + MACROBLOCK, device=device), torch.randint(MACROBLOCK, (2, 1), device=device)
    (rows, columns), (back_rows, back_columns) = (pixels - shift).clamp(0, size - 1), pixels[:size] + shift
    coded = tensor_jpeg(images[:, :, rows][..., columns], quality.flatten(), chance(images, 0.7).flatten())
    return coded[:, :, back_rows][..., back_columns]
