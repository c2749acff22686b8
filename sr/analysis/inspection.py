"""Inside SCHN: its hallucination maps, each module's result, and one feature channel as it is warped."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from sr.analysis.layers import Layer, list_layers, missing_layers
from sr.analysis.sample import Sample, describe_run, read_sample, restore_task
from sr.catalogue import DEFAULT_MODEL
from sr.errors import ModelError, check_range
from sr.files import Picture, PictureLike
from sr.imaging.pixels import to_pixels, to_tensor
from sr.imaging.resample import resize
from sr.inference.description import Description
from sr.inference.progress import Progress, Task, finish
from sr.inference.setup import call_arguments, load_model
from sr.models import ModelLike
from sr.models.loading import name_or_model
from sr.nets import SCHN, sampler
from sr.nets.schn import ModuleOutput
from sr.options import Options

EDGE = 4  # pixels at each edge of a map, where the zeros outside the picture make outliers


@dataclass(frozen=True, eq=False)
class Inspection:
    # (modules, maps, 2, H, W): dx to the right and dy down, in input pixels. None for a model that is not an SCHN.
    offsets: np.ndarray | None
    results: tuple[Picture, ...]  # one for each of an SCHN's modules; for any other model, its result alone
    description: Description
    layers: tuple[Layer, ...] = ()  # in running order; none for ONNX and for a bare function


@dataclass(frozen=True, eq=False)
class MapSet:
    """An SCHN's hallucination maps for one sample, and the result after each module."""

    offsets: np.ndarray  # (modules, maps, 2, H, W)
    results: tuple[np.ndarray, ...]
    description: Description


@dataclass(frozen=True, eq=False)
class WarpedChannel:
    """One channel (H, W) of the features at each stage of a module."""

    module: int
    channel: int
    entering: np.ndarray
    copies: np.ndarray  # (maps, H, W): the channel as each map warps it
    fused: np.ndarray
    description: Description


def inspect(
    picture: PictureLike,
    model: ModelLike = DEFAULT_MODEL,
    scale: int = 4,
    *,
    off: str = "",
    warp: float = 1,
    device: str | torch.device | None = None,
) -> Inspection:
    """Look inside a model as it enlarges a small picture, of up to 0.4 megapixels.

    For example, `sr.inspect("low.png", "schn-nf").offsets[2, 0]` is the first hallucination map of module 3.

    `warp`, from 0 to 2, makes each of an SCHN's maps its median plus that multiple of the rest. The other arguments
    are as in `upscale`.
    """
    sample = read_sample(picture, scale)
    options = Options(name_or_model(model, device), off=str(off), warp=warp, device=device)
    opened = load_model(options, scale)
    layers = () if missing_layers(opened) else list_layers(sample, options).layers
    if not opened.has_maps:
        result = finish(restore_task(sample, options))
        return Inspection(None, (Picture((result.pixels,)),), result.description, layers)
    maps = finish(maps_task(sample, options))
    return Inspection(maps.offsets, tuple(Picture((pixels,)) for pixels in maps.results), maps.description, layers)


class SCHNRun:
    """An SCHN on one sample, to be run a module at a time."""

    def __init__(self, sample: Sample, options: Options) -> None:
        self.sample = sample
        self.model = load_model(options, sample.scale)
        if not self.model.has_maps:
            raise ModelError(f"{self.model.title} has no hallucination maps; photo, schn-nf and schn-an do")
        self.net = self.model.network(SCHN)
        self.modules: int = self.net.settings.modules
        self.maps: int = self.net.settings.maps
        # The modes wrap the network from outside, and play no part here.
        options = replace(options, fast=False, ensemble=False, adapt=False, anchor=False)
        self.arguments = call_arguments(options, self.model)
        self.description = describe_run(sample, self.model, options)
        with self.model.running():
            self.image = to_tensor(sample.low).to(self.model.device)
            self.first_features = self.net.embed(self.image)

    def run_module(self, index: int, features: Tensor, **arguments: object) -> ModuleOutput:
        """Run one module, with the options' switches and warp, or with the `arguments` in their place."""
        with self.model.running():
            return next(self.net.steps(features, start=index, **(arguments or self.arguments)))

    def outputs(self) -> Iterator[ModuleOutput]:
        """Run the modules one after another."""
        features = self.first_features
        for index in range(self.modules):
            output = self.run_module(index, features)
            features = output.features
            yield output

    def render(self, features: Tensor, head: int = -1) -> np.ndarray:
        """Draw the result of a module's features, at the sample's scale."""
        width, height = self.sample.size
        with self.model.running():
            result = self.model.check_result(self.net.render(self.image, features, head))
            if result.shape[3] != width:
                result = resize(result, height, width, self.model.resampler)
            return to_pixels(result)

    def to_numpy(self, batch: Tensor) -> np.ndarray:
        with self.model.running():
            return batch[0].float().cpu().numpy()


def maps_task(sample: Sample, options: Options) -> Task[MapSet]:
    run = SCHNRun(sample, options)
    offsets, results = [], []
    for index, output in enumerate(run.outputs()):
        offsets.append(run.to_numpy(output.offsets).reshape(run.maps, 2, *sample.low.shape[:2]))
        results.append(run.render(output.features, index))
        yield Progress((index + 1) / run.modules, f"module {index + 1} of {run.modules}")
    return MapSet(np.stack(offsets), tuple(results), run.description)


def warped_channel_task(sample: Sample, options: Options, module: int, channel: int | None) -> Task[WarpedChannel]:
    """Follow one channel through a module. Both count from 0. With no `channel`, take the one that moves most."""
    run = SCHNRun(sample, options)
    check_range("module", module, 0, run.modules - 1, whole=True)
    features = run.first_features
    for index in range(module):
        features = run.run_module(index, features).features
        yield Progress((index + 1) / (module + 1), f"module {index + 1} of {module + 1}")
    output = run.run_module(module, features)
    with run.model.running():
        warped = sampler.warp(features.float(), output.offsets)
    entering = run.to_numpy(features)
    copies = run.to_numpy(warped).reshape(run.maps, *entering.shape)
    if channel is None:
        channel = int(np.abs(interior(copies - entering)).mean((0, 2, 3)).argmax())
    check_range("channel", channel, 0, len(entering) - 1, whole=True)
    return WarpedChannel(
        module=module,
        channel=channel,
        entering=entering[channel].copy(),
        copies=copies[:, channel].copy(),
        fused=run.to_numpy(output.features)[channel].copy(),
        description=run.description,
    )


def interior(maps: np.ndarray) -> np.ndarray:
    """Cut the outermost pixels off (..., H, W)."""
    height, width = maps.shape[-2:]
    top, left = min(EDGE, height // 4), min(EDGE, width // 4)
    return maps[..., top : height - top, left : width - left]


def median_shifts(offsets: np.ndarray) -> np.ndarray:
    """Return each map's median shift (modules, maps, 2). A constant shift of a pixel or two can hide its structure."""
    return np.median(interior(offsets), axis=(-2, -1))


def typical_lengths(offsets: np.ndarray, shared: bool) -> np.ndarray:
    """Return for each map (modules, maps) the length that 98% of its offsets stay under; or of all, if `shared`."""
    lengths = np.linalg.norm(interior(offsets), axis=2)
    typical = np.percentile(lengths, 98, axis=None if shared else (2, 3))
    return np.broadcast_to(np.maximum(typical, 1e-3), offsets.shape[:2])
