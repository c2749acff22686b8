"""Inside SCHN: its hallucination maps, each module's result, and one feature channel as it is warped."""

from dataclasses import dataclass
from itertools import product
from typing import cast

import numpy as np
import torch
from torch import Tensor

from sr.analysis.study import Study, study_of
from sr.catalogue import DEFAULT_MODEL
from sr.errors import ModelError, check_range
from sr.files import Picture, PictureLike
from sr.imaging.pixels import to_pixels, to_tensor
from sr.imaging.resample import resize
from sr.inference.options import Options
from sr.inference.progress import Progress, Task, finish
from sr.models import Model, ModelLike
from sr.models.loading import name_or_model
from sr.nets import SCHN
from sr.nets.sampler import warp as sample

STRONGEST_WARP = 2


@dataclass(frozen=True, eq=False)
class Inspection:
    offsets: np.ndarray  # (modules, maps, 2, H, W): dx to the right and dy down, in input pixels
    results: tuple[Picture, ...]  # one a module


@dataclass(frozen=True, eq=False)
class Inside:
    """One channel (H, W) of the features at each stage of a module."""

    channel: int
    entering: np.ndarray
    copies: np.ndarray  # (maps, H, W): as each map warps it
    fused: np.ndarray


def inspect(
    picture: PictureLike,
    model: ModelLike = DEFAULT_MODEL,
    scale: int = 4,
    *,
    off: str = "",
    warp: float = 1,
    device: str | torch.device | None = None,
) -> Inspection:
    """What an SCHN model does with a small picture, of up to 0.4 megapixels.

    `warp`, from 0 to 2, makes each map its median plus that multiple of the rest. The others are as in `upscale`.
    """
    options = Options(name_or_model(model, device), off=str(off), device=device)
    return finish(inspect_task(study_of(picture, scale), options, warp))


def open_schn(study: Study, options: Options) -> tuple[Model, SCHN, tuple[int, int], Tensor]:
    """The model, its network, its modules and maps, and the study's input on its device."""
    model, _ = options.open(study.scale)
    if not model.maps:
        raise ModelError(f"{model.title} has no hallucination maps; photo, schn-nf and schn-an do")
    with model.running():
        return model, cast(SCHN, model.net), model.maps, to_tensor(study.low).to(model.device)


def result_pixels(study: Study, model: Model, result: Tensor) -> np.ndarray:
    """A network's result at the study's scale."""
    (width, height), result = study.size, model.checked(result)
    return to_pixels(result if result.shape[3] == width else resize(result, height, width, model.resampler))


def inspect_task(study: Study, options: Options, warp: float = 1, every_head: bool = True) -> Task[Inspection]:
    """Without `every_head`, the last module's is the only result."""
    check_range("warp", warp, 0, STRONGEST_WARP)
    model, net, (modules, maps), image = open_schn(study, options)
    strengths = dict.fromkeys(product(range(modules), range(maps)), warp) if warp != 1 else None
    offsets, results = [], []
    with model.running():
        steps = net.steps(net.embed(image), model.switched_off(options.off), strengths=strengths)
    for index in range(modules):
        with model.running():
            step = next(steps)
            offsets.append(step.offsets[0].unflatten(0, (-1, 2)).cpu().numpy())
            if every_head or index == modules - 1:
                results.append(Picture((result_pixels(study, model, net.render(image, step.features, index)),)))
        yield Progress((index + 1) / modules, f"module {index + 1} of {modules}")
    return Inspection(np.stack(offsets), tuple(results))


def inside_task(
    study: Study, options: Options, module: int, channel: int | None = None, warp: float = 1
) -> Task[Inside]:
    """Both count from 0. With no `channel`, the one that the maps change most."""
    model, net, (modules, maps), image = open_schn(study, options)
    check_range("module", module, 0, modules - 1, whole=True)
    strengths = dict.fromkeys(product(range(modules), range(maps)), warp) if warp != 1 else None
    with model.running():
        fused = net.embed(image)
        steps = net.steps(fused, model.switched_off(options.off), strengths=strengths)
    for index in range(module + 1):
        with model.running():
            entering, (fused, offsets) = fused, next(steps)
        yield Progress((index + 1) / (module + 1), f"module {index + 1} of {module + 1}")
    with model.running():
        parts = entering, sample(entering.float(), offsets).unflatten(1, (maps, -1)), fused
        before, copies, after = (part[0].float().cpu().numpy() for part in parts)
    if channel is None:
        channel = int(np.abs(interior(copies - before)).mean((0, 2, 3)).argmax())
    check_range("channel", channel, 0, len(before) - 1, whole=True)
    return Inside(channel, before[channel].copy(), copies[:, channel].copy(), after[channel].copy())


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
