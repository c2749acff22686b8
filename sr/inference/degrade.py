"""Making a small, blurred, noisy picture from a good one, as the papers' experiments do."""

from dataclasses import astuple, dataclass

import numpy as np
import torch
from torch import Tensor

from sr.errors import PictureError, SettingError, check_range
from sr.files import FORMATS, LOCAL, Origin, Picture, PictureLike, as_picture, check_result
from sr.fingerprints import fingerprint
from sr.imaging.alpha import BLEED, with_clean_edges
from sr.imaging.degrade import add_noise, blur, gaussian_kernels, jpeg
from sr.imaging.pixels import to_pixels, to_tensor
from sr.inference.options import LARGEST_SCALE
from sr.inference.origins import source_fingerprint
from sr.inference.progress import Task, finish, portion
from sr.inference.tiles import Tiling, by_tiles
from sr.inference.upscale import peek

OPERATION = "degrade"
SHRINKING = {"plain": "plain", "antialiased": "bicubic"}  # the filter of each
WIDEST_SIGMA = 4
THINNEST_SLANT = 0.35
STRONGEST_NOISE = 50


@dataclass(frozen=True)
class Degradation:
    """SCHN's Eq. 2, then JPEG: blur, shrink, add noise, round to 8 bits, compress. Call it on a picture."""

    sigma_x: float = 0.0  # of the Gaussian blur, in pixels of the truth
    sigma_y: float = 0.0
    angle: float = 0.0  # of the blur's x axis, in degrees anticlockwise
    noise: float = 0.0  # its deviation, on the 0–255 scale
    jpeg: int | None = None  # the quality
    scale: int = 4
    shrink: str = "plain"  # cubic either way: "plain" as in OpenCV, or "antialiased" as in Pillow and MATLAB
    kernel_size: int = 15

    def __post_init__(self) -> None:
        check_range("sigma_x", self.sigma_x, 0, WIDEST_SIGMA)
        check_range("sigma_y", self.sigma_y, 0, WIDEST_SIGMA)
        check_range("angle", self.angle, -360, 360)
        check_range("noise", self.noise, 0, STRONGEST_NOISE)
        check_range("scale", self.scale, 1, LARGEST_SCALE, whole=True)
        check_range("kernel_size", self.kernel_size, 1, 63, whole=True)
        if self.jpeg is not None:
            check_range("jpeg", self.jpeg, 1, 100, whole=True)
        if self.kernel_size % 2 == 0:
            raise SettingError(f"kernel_size must be odd, not {self.kernel_size}")
        if self.shrink not in SHRINKING:
            raise SettingError(f"shrink must be {' or '.join(SHRINKING)}, not {self.shrink!r}")

    def __call__(self, picture: PictureLike, seed: int = 0) -> Picture:
        """The small picture. The truth is first cropped, at the right and the bottom, to a multiple of the scale."""
        return finish(self.degrade_task(picture, seed))

    def kernel(self) -> Tensor:
        """The blur, as (1, kernel_size, kernel_size)."""
        sigmas = torch.tensor([[self.sigma_x], [self.sigma_y]], dtype=torch.float32)
        if self.angle % 90:  # a slanted line that is any thinner would pass between the pixels
            sigmas.clamp_(min=min(THINNEST_SLANT, max(self.sigma_x, self.sigma_y)))
        return gaussian_kernels(sigmas[0], sigmas[1], torch.tensor([float(self.angle)]), self.kernel_size)

    def crop(self, frame: np.ndarray) -> np.ndarray:
        """The part of `frame` that is degraded, and so the truth to score against."""
        height, width = frame.shape[:2]
        if min(height, width) < self.scale:
            raise PictureError(f"a picture of {width} × {height} is too small to shrink by {self.scale}")
        return frame[: height - height % self.scale, : width - width % self.scale]

    def degrade_task(self, source: PictureLike, seed: int = 0) -> Task[Picture]:
        check_seed(seed)
        # NumPy's draws are the same on every processor, and torch's are not.
        source = peek(source)[0]
        picture, generator = as_picture(source), np.random.default_rng(seed)
        truths, frames = [self.crop(frame) for frame in picture.frames], []
        tiling = Tiling(1024, self.kernel_size // 2 + 2 * self.scale + BLEED, self.scale)
        for index, truth in enumerate(truths):
            # Floats until the noise is in, so that the result is clipped and rounded only once.
            small = np.empty((truth.shape[0] // self.scale, truth.shape[1] // self.scale, truth.shape[2]), np.float32)
            tiles = by_tiles(truth, small, self._blurred, tiling, SHRINKING[self.shrink])
            yield from portion(tiles, index / len(truths), (index + 1) / len(truths))
            frames.append(self._spoiled(small, generator))
        return picture.with_frames(frames).tagged(self.origin(source, seed))

    def origin(self, source: PictureLike, seed: int = 0) -> Origin:
        """The tag of the small picture, which spells the degradation out so that `sr evaluate` can check it."""
        words = ",".join(value if isinstance(value, str) else f"{value or 0:g}" for value in astuple(self))
        source, _, header = peek(source)
        told = "" if header.origin and header.origin.degradation else words  # twice degraded is neither one's
        return Origin(OPERATION, source_fingerprint(source), fingerprint(words, str(seed)), told)

    @classmethod
    def of(cls, origin: Origin | None) -> "Degradation | None":
        """The one that a tag tells of, if any."""
        try:
            *floats, quality, scale, shrink, size = (origin.degradation if origin else "").split(",")
            sigma_x, sigma_y, angle, noise = map(float, floats)
            return cls(sigma_x, sigma_y, angle, noise, int(quality) or None, int(scale), shrink, int(size))
        except ValueError:
            return None

    def same_as(self, other: "Degradation") -> bool:
        """Whether both give the same picture, as they may with kernels of different sizes."""
        return self == other or (not (self.sigma_x or self.sigma_y) and str(self) == str(other))

    def __str__(self) -> str:
        blur = f"{self.sigma_x:g}" + f" × {self.sigma_y:g} at {self.angle:g}°" * (self.sigma_x != self.sigma_y)
        parts = {
            f"blur σ {blur}": self.sigma_x or self.sigma_y,
            f"{self.shrink} shrinking by {self.scale}": True,
            f"noise {self.noise:g}": self.noise,
            f"JPEG {self.jpeg}": self.jpeg,
        }
        return ", ".join(part for part, applies in parts.items() if applies)

    def _blurred(self, image: Tensor) -> Tensor:
        image = with_clean_edges(image)
        return blur(image, self.kernel()) if self.sigma_x or self.sigma_y else image

    def _spoiled(self, small: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        height, width, channels = small.shape
        colours = 3 if channels > 2 else 1
        pixels = np.empty(small.shape, np.uint8)
        for top in range(0, height, 256):
            band = to_tensor(small[top : top + 256])
            if self.noise:
                draws = to_tensor(generator.standard_normal((band.shape[2], width, colours)))
                band[:, :colours] = add_noise(band[:, :colours], self.noise, draws)
            pixels[top : top + 256] = to_pixels(band)
        if self.jpeg is not None:
            check_result("the small picture", [(width, height)], FORMATS["jpeg"], LOCAL)
            pixels[..., :colours] = jpeg(pixels[..., :colours], int(self.jpeg))
        return pixels


def check_seed(seed: int) -> None:
    check_range("seed", seed, 0, 2**32 - 1, whole=True)
