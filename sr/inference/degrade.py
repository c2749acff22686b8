"""Making a small, blurred, noisy picture from a good one, as the papers' experiments do."""

import math
from dataclasses import astuple, dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from sr.errors import PictureError, SettingError, check_range
from sr.files import FORMATS, LOCAL, Origin, Picture, PictureLike, as_picture, check_result
from sr.files.depth import significant_bits, stretched
from sr.fingerprints import fingerprint
from sr.imaging.alpha import BLEED, with_clean_edges
from sr.imaging.degrade import add_noise, blur, gaussian_kernels, jpeg
from sr.imaging.pixels import to_pixels, to_tensor
from sr.inference.description import Box, Output
from sr.inference.origins import source_and_header, source_fingerprint
from sr.inference.progress import Task, finish, subtask
from sr.inference.tiles import Tiling, fill_by_tiles
from sr.options import LARGEST_SCALE

OPERATION = "degrade"
SHRINKING = {"plain": "plain", "antialiased": "bicubic"}  # each kind, and its name in `FILTERS`
WIDEST_SIGMA = 4
THINNEST_SLANT = 0.35
STRONGEST_NOISE = 50
BAND_ROWS = 256  # noise is added to so many rows at a time
JPEG_BLOCK = 16  # the side of a JPEG's block, with its halved chroma


@dataclass(frozen=True)
class Degradation:
    """SCHN's Eq. 2, and then JPEG: blur, shrink, add noise, round to 8 bits, and compress.

    For example, `sr.Degradation(sigma_x=2, sigma_y=2, noise=10)("truth.png").save("low.png")`.
    """

    sigma_x: float = 0.0  # of the Gaussian blur, in pixels of the truth
    sigma_y: float = 0.0
    angle: float = 0.0  # of the blur's x axis, in degrees anticlockwise
    noise: float = 0.0  # its standard deviation, on the 0–255 scale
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
        """Make the small picture. The truth is first cropped, at the right and bottom, to a multiple of the scale."""
        return finish(self.degrade_task(picture, seed)).picture

    def __str__(self) -> str:
        steps = []
        if self.sigma_x != self.sigma_y:
            steps.append(f"blur σ {self.sigma_x:g} × {self.sigma_y:g} at {self.angle:g}°")
        elif self.blurs:
            steps.append(f"blur σ {self.sigma_x:g}")
        steps.append(f"{self.shrink} shrinking by {self.scale}")
        if self.noise:
            steps.append(f"noise {self.noise:g}")
        if self.jpeg:
            steps.append(f"JPEG {self.jpeg}")
        return ", ".join(steps)

    @property
    def blurs(self) -> bool:
        return bool(self.sigma_x or self.sigma_y)

    def kernel(self) -> Tensor:
        """Return the blur's kernel, as (1, kernel_size, kernel_size)."""
        sigmas = torch.tensor([[self.sigma_x], [self.sigma_y]], dtype=torch.float32)
        if self.angle % 90:  # a slanted line that is any thinner would pass between the pixels
            sigmas.clamp_(min=min(THINNEST_SLANT, max(self.sigma_x, self.sigma_y)))
        return gaussian_kernels(sigmas[0], sigmas[1], torch.tensor([float(self.angle)]), self.kernel_size)

    def crop(self, frame: np.ndarray) -> np.ndarray:
        """Return the part of `frame` that is degraded, which is the truth to score against."""
        height, width = frame.shape[:2]
        if min(height, width) < self.scale:
            raise PictureError(f"a picture of {width} × {height} is too small to shrink by {self.scale}")
        return frame[: height - height % self.scale, : width - width % self.scale]

    def degrade_task(self, picture: PictureLike, seed: int = 0) -> Task[Output]:
        check_seed(seed)
        source, _ = source_and_header(picture)
        picture = as_picture(source)
        noise = np.random.default_rng(seed)  # NumPy's draws are the same on every processor, and torch's are not
        bits = significant_bits(*picture.frames)  # or 12-bit data would be left with 16 grey levels
        frames = []
        for index, frame in enumerate(picture.frames):
            start, end = index / len(picture.frames), (index + 1) / len(picture.frames)
            small = yield from subtask(self._blur_and_shrink(stretched(self.crop(frame), bits)), start, end)
            frames.append(self._compress(self._add_noise(small, noise)))
        return Output(picture.with_frames(frames).tagged(self.origin(source, seed)))

    def degrade_part(self, truth: np.ndarray, seed: int = 0, part: Box | None = None) -> np.ndarray:
        """Return a `part` of what this makes of all of `truth`, by degrading little more than that part.

        `part` is in pixels of the small picture. A 16-bit truth gives 16 bits, unless there is JPEG.
        """
        truth = self.crop(truth)
        height, width = truth.shape[0] // self.scale, truth.shape[1] // self.scale
        part = part or Box(0, 0, width, height)
        # The window holds all that the blur and the shrinking reach. With JPEG it starts on the grid of blocks, and
        # holds the neighbouring blocks too, since the chroma is smoothed across their borders.
        block = JPEG_BLOCK if self.jpeg else 1
        margin = math.ceil(self.kernel_size // 2 / self.scale) + 2 + block
        left, top = (max(0, (edge - margin) // block * block) for edge in (part.left, part.top))
        right = min(width, part.left + part.width + margin)
        bottom = min(height, part.top + part.height + margin)

        window = truth[top * self.scale : bottom * self.scale, left * self.scale : right * self.scale]
        small = finish(self._blur_and_shrink(window))
        if self.noise:
            colours = _count_colours(small)
            draws = _noise_field(seed, height, width, colours)[top:bottom, left:right]
            small[..., :colours] += draws * np.float32(self.noise) / 255
        pixels = self._compress(to_pixels(to_tensor(small), np.uint8 if self.jpeg else truth.dtype))
        return pixels[Box(part.left - left, part.top - top, part.width, part.height).slices].copy()

    def _blur_and_shrink(self, truth: np.ndarray) -> Task[np.ndarray]:
        """The result stays in floats until the noise is in, so that it is clipped and rounded only once."""

        def blur_tile(tile: Tensor) -> Tensor:
            tile = with_clean_edges(tile)
            return blur(tile, self.kernel()) if self.blurs else tile

        height, width, channels = truth.shape
        small = np.empty((height // self.scale, width // self.scale, channels), np.float32)
        tiling = Tiling(1024, context=self.kernel_size // 2 + 2 * self.scale + BLEED, align=self.scale)
        yield from fill_by_tiles(truth, small, blur_tile, tiling, SHRINKING[self.shrink])
        return small

    def _add_noise(self, small: np.ndarray, noise: np.random.Generator) -> np.ndarray:
        """Add noise to the colours of a float picture, and round it to bytes."""
        colours = _count_colours(small)
        pixels = np.empty(small.shape, np.uint8)
        for top in range(0, len(small), BAND_ROWS):
            band = to_tensor(small[top : top + BAND_ROWS])
            if self.noise:
                draws = to_tensor(noise.standard_normal((band.shape[2], band.shape[3], colours)))
                band[:, :colours] = add_noise(band[:, :colours], self.noise, draws)
            pixels[top : top + BAND_ROWS] = to_pixels(band)
        return pixels

    def _compress(self, pixels: np.ndarray) -> np.ndarray:
        """Pass the colours through JPEG in place, if there is a quality."""
        if self.jpeg is not None:
            check_result("the small picture", [(pixels.shape[1], pixels.shape[0])], FORMATS["jpeg"], LOCAL)
            colours = _count_colours(pixels)
            pixels[..., :colours] = jpeg(pixels[..., :colours], int(self.jpeg))
        return pixels

    def origin(self, picture: PictureLike, seed: int = 0) -> Origin:
        """Make the small picture's tag. It spells the degradation out, so that `sr evaluate` can check it."""
        words = ",".join(value if isinstance(value, str) else f"{value or 0:g}" for value in astuple(self))
        source, header = source_and_header(picture)
        was_degraded_before = header.origin and header.origin.degradation
        told = "" if was_degraded_before else words
        return Origin(OPERATION, source_fingerprint(source), fingerprint(words, str(seed)), told)

    @classmethod
    def from_origin(cls, origin: Origin | None) -> "Degradation | None":
        """Read the degradation that a tag tells of, if any."""
        try:
            *floats, quality, scale, shrink, kernel_size = (origin.degradation if origin else "").split(",")
            sigma_x, sigma_y, angle, noise = map(float, floats)
            return cls(sigma_x, sigma_y, angle, noise, int(quality) or None, int(scale), shrink, int(kernel_size))
        except ValueError:
            return None

    def same_as(self, other: "Degradation") -> bool:
        """Tell whether both give the same picture. Without blur, the kernel's size and angle play no part."""
        return self == other or (not self.blurs and str(self) == str(other))


def check_seed(seed: int) -> None:
    check_range("seed", seed, 0, 2**32 - 1, whole=True)


def _count_colours(frame: np.ndarray) -> int:
    return 3 if frame.shape[2] > 2 else 1


@lru_cache(maxsize=1)  # so that a slider or a moved region does not draw it again
def _noise_field(seed: int, height: int, width: int, colours: int) -> np.ndarray:
    """Draw the standard normal noise of a whole small picture, as `degrade_task` draws it."""
    check_seed(seed)
    noise = np.random.default_rng(seed)
    field = np.empty((height, width, colours), np.float32)
    for top in range(0, height, BAND_ROWS):
        field[top : top + BAND_ROWS] = noise.standard_normal(field[top : top + BAND_ROWS].shape)
    return field
