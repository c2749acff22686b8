"""Degradations drawn at random for training, one for each picture of a batch.

Every random number comes from torch's generator on the pictures' device, and no shape or branch depends on one, so a
CUDA graph can hold all of this. A resumed run repeats its random numbers only while the order of the draws stays.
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
# The size of a picture between two rounds of degradation, as a multiple of its final size.
SMALLEST_INTERIM = 0.7
LARGEST_INTERIM = 2


@dataclass(frozen=True)
class Resamplers:
    """The relative odds that each of `FILTERS` is the one that shrinks a picture."""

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
        """Return the probability of each filter that is in use."""
        total = sum(vars(self).values())
        return {name: share / total for name, share in vars(self).items() if share}


@dataclass(frozen=True)
class RandomDegradation:
    """Blur, shrinking, noise and JPEG, in that order. The defaults are antialiased bicubic shrinking alone."""

    blur_chance: float = 0.0
    sigma: float = 4.0  # the widest blur, in pixels of the truth
    round_chance: float = 0.4  # the chance that a blur is isotropic
    resamplers: Resamplers = field(default_factory=lambda: Resamplers(bicubic=1.0))
    noise_chance: float = 0.0
    noise: float = 50.0  # the strongest noise, on the 0–255 scale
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

    def __call__(self, crops: Tensor, scale: int, deep: bool = False) -> tuple[Tensor, Tensor]:
        """Make small inputs and their truths from square RGB `crops`, each a truth with a `MARGIN` around it.

        The inputs are rounded to 8 bits, unless the pictures are `deep`.
        """
        truth = crops[..., MARGIN:-MARGIN, MARGIN:-MARGIN]
        size = truth.shape[-1] // scale
        blurred = correlate(crops, self.draw_kernels(crops)) if self.blur_chance else crops
        margin = (blurred.shape[-1] - truth.shape[-1]) // 2

        one_round_count = len(crops) - math.ceil(self.twice * len(crops))
        one_round, two_rounds = blurred.tensor_split([one_round_count])
        parts = []
        if len(one_round):
            steps = one_round.new_full((len(one_round),), scale)
            parts.append(self.random_resize(one_round, size, steps, margin))
        if len(two_rounds):
            parts.append(self.shrink_in_two_rounds(two_rounds, size, scale, margin, deep))
        return self.add_noise_and_jpeg(torch.cat(parts), deep), truth

    def draw_kernels(self, images: Tensor) -> Tensor:
        """Draw a blur kernel for each picture. Two in five lie along the axes, as those of SCHN's tables do."""
        sigma_x = uniform(images, NARROWEST_SIGMA, self.sigma)
        sigma_y = uniform(images, NARROWEST_SIGMA, self.sigma)
        sigma_y = torch.where(chance(images, self.round_chance), sigma_x, sigma_y)
        angle = uniform(images, 0, 180)
        angle = torch.where(chance(images, 0.6), angle, 0)
        is_blurred = chance(images, self.blur_chance)
        sigma_x = torch.where(is_blurred, sigma_x, 0)
        sigma_y = torch.where(is_blurred, sigma_y, 0)
        return gaussian_kernels(sigma_x.flatten(), sigma_y.flatten(), angle.flatten(), KERNEL_SIZE)

    def shrink_in_two_rounds(self, images: Tensor, size: int, scale: int, margin: int, deep: bool) -> Tensor:
        """Shrink each picture to a random interim size, add noise and JPEG there, and resize it to `size`."""
        ratios = uniform(images, math.log(SMALLEST_INTERIM), math.log(LARGEST_INTERIM)).exp()
        # A third have their final size already, like a file that was only saved again.
        ratios = torch.where(chance(images, 2 / 3), ratios, 1).flatten()
        # So that all have one shape, each fills a corner of a canvas that would hold the largest.
        interim = self.random_resize(images, LARGEST_INTERIM * size, scale / ratios, margin)
        interim = self.add_noise_and_jpeg(interim, deep)
        return self.random_resize(interim, size, ratios, 0)

    def random_resize(self, images: Tensor, size: int, steps: Tensor, start: int) -> Tensor:
        """Resample each picture to `size` × `size` pixels with a random filter.

        A new pixel is `steps` (N,) old pixels wide, and the first begins at old pixel `start`.
        """
        shares = self.resamplers.shares()
        draws = uniform(images)[:, 0]
        candidates = [resampling_matrices(name, images.shape[-1], size, steps, start) for name in shares]
        matrices = candidates[0]
        for candidate, threshold in zip(candidates[1:], accumulate(shares.values()), strict=False):
            matrices = torch.where(draws >= threshold, candidate, matrices)
        return matrices[:, None] @ images @ matrices[:, None].mT

    def add_noise_and_jpeg(self, images: Tensor, deep: bool) -> Tensor:
        """Add noise to some pictures, round all to 8 bits unless they are `deep`, and compress some."""
        if self.noise_chance:
            strongest = self.noise * chance(images, self.noise_chance).float()
            if self.camera:
                images = add_camera_noise(images, strongest * uniform(images) ** 2)
            else:
                images = add_noise(images, strongest * uniform(images))
        images = images.clamp(0, 1) if deep else quantise(images)
        if self.jpeg_chance:
            quality = (BEST_QUALITY - (BEST_QUALITY - self.jpeg) * uniform(images) ** 1.5).round()
            compressed = jpeg_on_shifted_grid(images, quality)
            images = torch.where(chance(images, self.jpeg_chance), compressed, images)
        return images


def uniform(images: Tensor, low: float = 0.0, high: float = 1.0) -> Tensor:
    """Draw one number for each picture, as (N, 1, 1, 1)."""
    return low + (high - low) * torch.rand(len(images), 1, 1, 1, device=images.device)


def chance(images: Tensor, probability: float) -> Tensor:
    """Draw one flag for each picture, as (N, 1, 1, 1), which is true with this probability."""
    return uniform(images) < probability


def resampling_matrices(name: str, old: int, new: int, steps: Tensor, start: int) -> Tensor:
    """Return the matrices (N, new, old) that resample one axis by one of `FILTERS`, each at its own step.

    They are dense, unlike the taps of `resample`, so that their shape does not depend on the step.
    """
    kernel = FILTERS[name]
    steps = steps.view(-1, 1, 1)
    centres = (torch.arange(new, device=steps.device)[:, None] + 0.5) * steps + (start - 0.5)
    distances = torch.arange(old, device=steps.device) - centres.clamp(max=old - 1)
    if kernel.antialias:
        distances = distances / steps.clamp(min=1)
    weights = kernel.weight(distances)
    return weights / weights.sum(2, keepdim=True)


def add_camera_noise(images: Tensor, level: Tensor) -> Tensor:
    """Add noise of about `level` (N, 1, 1, 1) that is, at random, partly grey, coarse, or stronger in bright areas."""
    grey_share = uniform(images, -0.5, 1.5).clamp(0, 1)
    colour_noise = torch.randn_like(images)
    grey_noise = torch.randn_like(images[:, :1])
    noise = colour_noise * (1 - grey_share).sqrt() + grey_noise * grey_share.sqrt()

    coarse_share = uniform(images, -1, 0.8).clamp(min=0)
    coarse_noise = 2 * F.avg_pool2d(noise, 3, stride=1, padding=1)
    noise = noise.lerp(coarse_noise, coarse_share)

    shot_noise_gain = (2 * images.clamp(min=0.02)).sqrt()
    gain = torch.where(chance(images, 0.4), shot_noise_gain, 1)
    return images + noise * gain * level / 255


def jpeg_on_shifted_grid(images: Tensor, quality: Tensor) -> Tensor:
    """Apply JPEG with blocks that start anywhere, as in a file that was cropped afterwards. Most get 4:2:0 chroma."""
    size = images.shape[-1]
    positions = torch.arange(size + MACROBLOCK, device=images.device)
    shifts = torch.randint(MACROBLOCK, (2, 1), device=images.device)
    rows, columns = (positions - shifts).clamp(0, size - 1)
    shifted = images[:, :, rows][..., columns]
    halve_chroma = chance(images, 0.7)
    compressed = tensor_jpeg(shifted, quality.flatten(), halve_chroma.flatten())
    rows, columns = positions[:size] + shifts
    return compressed[:, :, rows][..., columns]
