"""The small picture under study, its truth if it has one, and what models make of it."""

import time
from dataclasses import dataclass, replace

import numpy as np

from sr.errors import PictureError, check_range
from sr.files import PictureLike, as_picture
from sr.files.limits import Size, check_pixels
from sr.files.pixels import size_of
from sr.imaging.pixels import luma, to_tensor
from sr.inference.degrade import SHRINKING, Degradation
from sr.inference.options import LARGEST_SCALE, Options
from sr.inference.progress import Task, with_remarks
from sr.inference.upscale import peek, upscale_task
from sr.models.model import Coverage

# A study holds every module's work on the whole picture at once.
LARGEST_STUDY = 400_000


@dataclass(frozen=True, eq=False)
class Study:
    """Pictures are sRGB bytes (H, W, 3), here and in all that analysis returns."""

    low: np.ndarray
    scale: int
    truth: np.ndarray | None = None

    @property
    def size(self) -> Size:
        """Of a result."""
        return self.low.shape[1] * self.scale, self.low.shape[0] * self.scale


def study_of(low: PictureLike, scale: int, truth: PictureLike | None = None) -> Study:
    check_range("scale", scale, 1, LARGEST_SCALE, whole=True)
    low, name, header = peek(low)
    check_pixels(f"{name}: too large to inspect, so crop it first: it has", header.sizes[:1], LARGEST_STUDY)
    study = Study(as_picture(low).rgb(), scale)
    return (
        study
        if truth is None
        else replace(study, truth=fitted("the truth", as_picture(truth).rgb(), study.size, scale))
    )


def fitted(name: str, pixels: np.ndarray, size: Size, scale: int) -> np.ndarray:
    """`pixels` at a result's `size`. They may have the few rows and columns more that degrading crops off."""
    if not all(0 <= own - wanted < scale for own, wanted in zip(size_of(pixels), size, strict=True)):
        raise PictureError("{} is {} × {}, but must be {} × {}".format(name, *size_of(pixels), *size))
    return pixels[: size[1], : size[0]]


@dataclass(frozen=True, eq=False)
class Restored:
    pixels: np.ndarray
    seconds: float | None  # None for a result that was made elsewhere
    remarks: tuple[str, ...] = ()


def restore_task(study: Study, options: Options) -> Task[Restored]:
    """What the model itself makes of the study, and how long that takes once it is loaded."""
    options.open(study.scale)
    start = time.perf_counter()
    result, remarks = yield from with_remarks(upscale_task(study.low, replace(options, scale=study.scale, raw=True)))
    return Restored(result.frames[0], time.perf_counter() - start, remarks)


def luma_difference(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """How much lighter `a` is than `b`, as (H, W), in grey levels."""
    return 255 * luma(to_tensor(a) - to_tensor(b))[0, 0].numpy()


def unfamiliar(degradation: Degradation, seen: Coverage | None) -> list[str]:
    """The ways in which `degradation` goes past what a model has `seen` in training, if that is known."""
    if seen is None:
        return []
    sigma, noise, quality = max(degradation.sigma_x, degradation.sigma_y), degradation.noise, degradation.jpeg
    found = {
        f"blur above σ {seen.sigma:g}" if seen.sigma else "blur": sigma > seen.sigma,
        f"noise above {seen.noise:g}" if seen.noise else "noise": noise > seen.noise,
        f"JPEG below quality {seen.jpeg}" if seen.jpeg else "JPEG": quality and quality < (seen.jpeg or 101),
        f"{degradation.shrink} shrinking": SHRINKING[degradation.shrink] not in seen.resamplers,
    }
    return [what for what, applies in found.items() if applies]
