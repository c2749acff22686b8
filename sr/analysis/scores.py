"""The one table of metrics, for the Lab, `sr evaluate` and `sr figure`."""

import math
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from sr.errors import RESEARCH_EXTRA, SettingError
from sr.imaging import metrics
from sr.imaging.pixels import studio_luma, to_tensor
from sr.models.names import download

VGG_ON_THE_HUB = "timm/vgg16.tv_in1k"  # torchvision's ImageNet weights, on which LPIPS was calibrated


@dataclass(frozen=True)
class Metric:
    title: str
    function: Callable[[Tensor, Tensor], Tensor]
    digits: int
    unit: str = ""
    higher_is_better: bool = True
    needs_rgb: bool = False  # even where a protocol scores on luma

    def text(self, value: float | None) -> str:
        return "–" if value is None or math.isnan(value) else f"{value:.{self.digits}f}"


def has_lpips() -> bool:
    return find_spec("lpips") is not None


def lpips(result: Tensor, truth: Tensor) -> Tensor:
    """Zhang et al.'s perceptual distance, with VGG; NaN for a picture that is too small for its five stages."""
    if min(truth.shape[2:]) < 16:
        return truth.new_full(truth.shape[:1], torch.nan)
    return _lpips_network()(result, truth, normalize=True).flatten()


@cache
@torch.inference_mode(False)
def _lpips_network() -> nn.Module:
    from lpips import LPIPS

    backbone = load_file(download(VGG_ON_THE_HUB, "model.safetensors"))
    with torch.random.fork_rng(devices=[]), warnings.catch_warnings(action="ignore"):
        net = LPIPS(net="vgg", pnet_rand=True, verbose=False)  # its own download would come from another host
    # The package cuts VGG into slices, whose layers keep their numbers.
    net.net.load_state_dict({key: backbone[f"features.{key.partition('.')[2]}"] for key in net.net.state_dict()})
    return net.eval().to(memory_format=torch.channels_last)


METRICS = {
    "psnr": Metric("PSNR", metrics.psnr, 2, "dB"),
    "ssim": Metric("SSIM", metrics.ssim, 4),
    "frm": Metric("FRM", metrics.frm, 2, "dB", needs_rgb=True),
    "lpips": Metric("LPIPS", lpips, 3, higher_is_better=False, needs_rgb=True),
}
USUAL = "psnr", "ssim", "frm"


def chosen_metrics(more: Iterable[str]) -> tuple[str, ...]:
    names = tuple(dict.fromkeys([*USUAL, *(name.lower() for name in more)]))
    if unknown := [name for name in names if name not in METRICS]:
        raise SettingError(f"metric must be one of {', '.join(METRICS)}, not {unknown[0]!r}")
    if "lpips" in names and not has_lpips():
        raise SettingError(f"LPIPS needs {RESEARCH_EXTRA}")
    return names


@torch.inference_mode()
def measure(
    result: np.ndarray, truth: np.ndarray, names: Iterable[str] = USUAL, luma_border: int | None = None
) -> dict[str, float]:
    """On RGB; or with a `luma_border`, on BT.601 luma without that many pixels at each edge."""
    rgb = planes = to_tensor(result), to_tensor(truth)
    if luma_border is not None:
        inside = slice(luma_border, -luma_border or None)
        planes = studio_luma(rgb[0])[..., inside, inside], studio_luma(rgb[1])[..., inside, inside]
    return {name: float(METRICS[name].function(*(rgb if METRICS[name].needs_rgb else planes))) for name in names}


def psnr(result: np.ndarray, truth: np.ndarray) -> float:
    return measure(result, truth, ["psnr"])["psnr"]


def interval(differences: np.ndarray) -> tuple[float, float] | tuple[None, None]:
    """Student's 95% interval for the mean of paired differences, if there are two or more and all are finite."""
    if (freedom := len(differences) - 1) < 1 or not np.isfinite(differences).all():
        return None, None
    # With t = √ν tan θ, Student's density is cos θ to the power ν − 1.
    angles = (np.arange(20_000) + 0.5) / 20_000 * np.pi / 2
    mass = np.cumsum(density := np.cos(angles) ** (freedom - 1)) - density / 2
    quantile = math.sqrt(freedom) * math.tan(np.interp(0.95 * density.sum(), mass, angles))
    half = quantile * differences.std(ddof=1) / math.sqrt(len(differences))
    return float(differences.mean() - half), float(differences.mean() + half)
