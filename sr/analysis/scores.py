"""The one table of metrics, for the Lab, `sr evaluate` and `sr figure`."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch

from sr.analysis.lpips import lpips
from sr.errors import RESEARCH_EXTRA, SettingError, one_line
from sr.imaging import metrics
from sr.imaging.pixels import studio_luma, to_tensor


@dataclass(frozen=True)
class Metric:
    title: str
    function: Callable[..., Any]  # from a result and its truth, each (N, C, H, W) in [0, 1], to a number
    digits: int = 4
    unit: str = ""
    higher_is_better: bool | None = True  # None where that is unknown
    needs_rgb: bool = False  # even where a protocol scores on luma
    needs_truth: bool = True
    package: str = ""  # what it imports from the extra `research`; such metrics are slow, and not scored unasked

    @property
    def is_available(self) -> bool:
        return not self.package or find_spec(self.package) is not None

    def text(self, value: float | None) -> str:
        if value is None or math.isnan(value):
            return "–"
        return "∞" if value == math.inf else f"{value:.{self.digits}f}"

    def best(self, values: Iterable[float | None]) -> str | None:
        """Return the best of the values as text, so that those which round to the same count as equal."""
        known = [value for value in values if value is not None and not math.isnan(value)]
        if len(known) < 2 or self.higher_is_better is None:
            return None
        return self.text(max(known) if self.higher_is_better else min(known))


METRICS = {
    "psnr": Metric("PSNR", metrics.psnr, digits=2, unit="dB"),
    "ssim": Metric("SSIM", metrics.ssim),
    "frm": Metric("FRM", metrics.frm, digits=2, unit="dB", needs_rgb=True),
    "lpips": Metric("LPIPS (VGG)", lpips, digits=3, higher_is_better=False, needs_rgb=True, package="lpips"),
}
USUAL_METRICS = {name: metric for name, metric in METRICS.items() if not metric.package}


def metric_named(name: str) -> Metric:
    """Return a row of `METRICS`, or say why it cannot be had."""
    if name not in METRICS:
        raise SettingError(f"metric must be one of {', '.join(METRICS)} or cost, not {name!r}")
    if not METRICS[name].is_available:
        raise SettingError(f"{METRICS[name].title} needs {RESEARCH_EXTRA}")
    return METRICS[name]


def custom_metric(name: str, function: Any, has_truths: bool) -> Metric:
    """Make a metric of anyone's function. It gets the truth too, if there is one and it can take it."""
    if not callable(function):
        raise SettingError(f"the metric {name} must be a function, not {type(function).__name__}")
    if not has_truths and not _accepts(function, 1):
        raise SettingError(f"the metric {name} takes a truth, and there is none")
    lower_is_better = getattr(function, "lower_better", None)  # as pyiqa's metrics have it

    def call(*images: torch.Tensor) -> float:
        try:
            return float(function(*(image.clone(memory_format=torch.contiguous_format) for image in images)))
        except Exception as error:  # someone else's code
            raise SettingError(f"the metric {name} failed, or gave more than one number: {one_line(error)}") from error

    return Metric(
        title=name,
        function=call,
        higher_is_better=None if lower_is_better is None else not lower_is_better,
        needs_rgb=True,
        needs_truth=has_truths and _accepts(function, 2),
    )


def _accepts(function: Callable[..., Any], count: int) -> bool:
    """Tell whether the function can be called with so many arguments."""
    try:
        inspect.signature(getattr(function, "forward", function)).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:  # a built-in function has no signature to ask
        return True
    return True


@torch.no_grad()
def measure(
    result: np.ndarray,
    truth: np.ndarray | None,
    chosen: Mapping[str, Metric] = USUAL_METRICS,
    luma_border: int | None = None,
) -> dict[str, float]:
    """Score on RGB; or with a `luma_border`, on BT.601 luma without that many pixels at each edge."""
    rgb = [to_tensor(pixels) for pixels in (result, truth) if pixels is not None]
    planes = rgb
    if luma_border is not None:
        inside = slice(luma_border, -luma_border or None)
        planes = [studio_luma(image)[..., inside, inside] for image in rgb]
    scores = {}
    for name, metric in chosen.items():
        images = rgb if metric.needs_rgb else planes
        scores[name] = float(metric.function(*(images if metric.needs_truth else images[:1])))
    return scores


def psnr(result: np.ndarray, truth: np.ndarray, luma_border: int | None = None) -> float:
    return measure(result, truth, {"psnr": METRICS["psnr"]}, luma_border)["psnr"]


def confidence_interval(differences: np.ndarray) -> tuple[float, float] | tuple[None, None]:
    """Return Student's 95% interval for the mean of paired differences, if there are two or more finite ones."""
    freedom = len(differences) - 1
    if freedom < 1 or not np.isfinite(differences).all():
        return None, None
    # With t = √ν tan θ, Student's density is cos θ to the power ν − 1. That spares us a dependency on SciPy.
    angles = (np.arange(20_000) + 0.5) / 20_000 * np.pi / 2
    density = np.cos(angles) ** (freedom - 1)
    mass = np.cumsum(density) - density / 2
    quantile = math.sqrt(freedom) * math.tan(np.interp(0.95 * density.sum(), mass, angles))
    half_width = quantile * differences.std(ddof=1) / math.sqrt(len(differences))
    return float(differences.mean() - half_width), float(differences.mean() + half_width)
