"""Inside SCHN: its hallucination maps, each module's result, and one feature channel as it is warped."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sr.analysis.study import Study, study_of
from sr.catalogue import DEFAULT_MODEL
from sr.errors import ModelError, check_range
from sr.files import Picture, PictureLike
from sr.imaging.pixels import to_pixels, to_tensor
from sr.imaging.resample import resize
from sr.inference.checkpoint import Card
from sr.inference.model import Model, finite, open_model
from sr.inference.options import Options
from sr.inference.upscale import RESAMPLER
from sr.nets import SCHN, SCHNSettings
from sr.nets.sampler import warp


@dataclass(frozen=True, eq=False)
class Inspection:
    offsets: np.ndarray  # (modules, maps, 2, H, W): dx to the right and dy down, in input pixels
    results: tuple[Picture, ...]  # one a module


@dataclass(frozen=True, eq=False)
class Warp:
    """One channel (H, W) of the features that enter a module, before and after one of its maps moves them."""

    channel: int
    before: np.ndarray
    after: np.ndarray


def inspect(
    picture: PictureLike, model: str | Path = DEFAULT_MODEL, scale: int = 4, *, off: str = "", device: str | None = None
) -> Inspection:
    """What an SCHN model does with a small picture, of up to 0.4 megapixels. The arguments are those of `upscale`."""
    return look_inside(study_of(picture, scale), Options(str(model), off=str(off), device=device))


def with_maps(card: Card | None) -> SCHNSettings | None:
    """The model's settings, if it has hallucination maps."""
    settings = card and card.settings
    return settings if isinstance(settings, SCHNSettings) and settings.has_maps else None


def open_schn(study: Study, options: Options) -> tuple[Model, SCHN, Tensor]:
    """The model, its network, and the study's input on its device."""
    model = open_model(options.model, study.scale, options.device, options.precision)
    if not isinstance(model.net, SCHN) or not model.net.settings.has_maps:
        raise ModelError(f"{options.model} has no hallucination maps; photo, schn-nf and schn-an do")
    return model, model.net, to_tensor(study.low).to(model.device)


def result_pixels(study: Study, result: Tensor) -> np.ndarray:
    """A network's result at the study's scale, as `upscale` would have made it."""
    width, height = study.size
    return to_pixels(finite(result) if result.shape[3] == width else resize(finite(result), height, width, RESAMPLER))


def look_inside(study: Study, options: Options) -> Inspection:
    model, net, image = open_schn(study, options)
    offsets, results = [], []
    with model.running():
        for index, step in enumerate(net.steps(net.embed(image), model.switches(options.off))):
            offsets.append(step.offsets[0].unflatten(0, (-1, 2)))
            results.append(Picture((result_pixels(study, net.render(image, step.features, index)),)))
    return Inspection(torch.stack(offsets).cpu().numpy(), tuple(results))


def follow_warp(study: Study, options: Options, module: int, output: int, channel: int | None = None) -> Warp:
    """All count from 0. With no `channel`, the one that the warp changes most."""
    model, net, image = open_schn(study, options)
    check_range("module", module, 0, net.settings.modules - 1, whole=True)
    check_range("map", output, 0, net.settings.maps - 1, whole=True)
    with model.running():
        before = after = net.embed(image)
        for step in net.steps(after, model.switches(options.off), stop=module + 1):
            before, after = after, step.features
        before = before.float()
        warped = warp(before, step.offsets[:, 2 * output : 2 * output + 2])
    if channel is None:
        channel = int(interior((warped - before)[0].abs().cpu().numpy()).mean((1, 2)).argmax())
    check_range("channel", channel, 0, net.settings.width - 1, whole=True)
    return Warp(channel, before[0, channel].cpu().numpy(), warped[0, channel].cpu().numpy())


def interior(maps: np.ndarray) -> np.ndarray:
    """(..., H, W) less the outermost pixels, where the zeros outside the picture make outliers."""
    height, width = maps.shape[-2:]
    top, left = min(4, height // 4), min(4, width // 4)
    return maps[..., top : height - top, left : width - left]


def without_median(offsets: np.ndarray) -> np.ndarray:
    """Some maps sit on a constant shift of a pixel or two, which hides their structure."""
    return offsets - np.median(interior(offsets), axis=(-2, -1), keepdims=True)


def typical_lengths(offsets: np.ndarray, shared: bool) -> np.ndarray:
    """For each map (modules, maps), a length that 98% of its offsets stay under; or of all maps', if `shared`."""
    lengths = np.linalg.norm(interior(offsets), axis=2)
    typical = np.percentile(lengths, 98, axis=None if shared else (2, 3))
    return np.broadcast_to(np.maximum(typical, 1e-3), offsets.shape[:2])
