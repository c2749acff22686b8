"""The layers of any torch module: a list of them, the channels of one, and the result with one switched off.

Hooks go on a copy of the model, and keep no tensor but the one that was asked for.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sr.analysis.cost import make_counter
from sr.analysis.region import box_around
from sr.analysis.sample import Result, Sample, describe_run, restore_task
from sr.errors import ModelError
from sr.files.pixels import size_of
from sr.imaging.pixels import to_tensor
from sr.inference.description import Box, Description
from sr.inference.progress import Task
from sr.inference.setup import call_arguments, load_model
from sr.models import Model
from sr.models.devices import using
from sr.models.external import all_tensors
from sr.models.model import count_parameters
from sr.models.modules import copy_model
from sr.options import Options

WINDOW_SIDE = 64  # of the input that the layers are shown on
CHANNELS_SHOWN = 12


class NoLayers(ModelError):
    """The model has no layers that we can reach."""


@dataclass(frozen=True)
class Layer:
    name: str  # as in `named_modules`
    kind: str  # its class
    depth: int  # how many of the listed layers it lies inside
    shape: tuple[int, ...]  # of its output, without the batch
    parameters: int  # with those of the layers inside it, as for `macs`
    macs: int
    can_skip: bool  # whether its output has its input's shape


@dataclass(frozen=True)
class LayerList:
    layers: tuple[Layer, ...]  # in the order in which they start
    window: Box  # the part of the input that the shapes and multiply-adds are for
    parameters: int
    macs: int
    description: Description

    @property
    def usual_choice(self) -> Layer | None:
        """A layer to show before one is chosen: the middle one of the blocks that can be switched off, if any."""
        candidates = [layer for layer in self.layers if layer.can_skip and layer.parameters and layer.macs]
        # A block that is most of the network is no fair sample of it.
        candidates = [layer for layer in candidates if layer.macs < self.macs / 2] or candidates or list(self.layers)
        outermost = [layer for layer in candidates if layer.depth == min(each.depth for each in candidates)]
        return outermost[len(outermost) // 2] if outermost else None

    def named(self, name: str) -> Layer | None:
        return next((layer for layer in self.layers if layer.name == name), None)


@dataclass(frozen=True, eq=False)
class Activations:
    layer: str
    channels: dict[int, np.ndarray]  # the most active (H, W) by their number; none if the output is not a picture
    count: int  # of all its channels
    description: Description


def missing_layers(model: Model) -> str:
    """Say why the model has no layers, or return ""."""
    if not model.runs_in_torch:
        return f"{model.title} is an ONNX model, whose layers we cannot reach"
    if model.is_filter:
        return f"{model.title} is a plain filter, and has no layers"
    if model.module is None:
        return f"{model.title} is a bare function, and has no layers"
    if isinstance(model.module, torch.jit.ScriptModule):
        return f"{model.title} is compiled by TorchScript, whose layers we cannot reach"
    return ""


class _Probe:
    """A copy of the model, for hooks, and a window of the sample to run it on."""

    def __init__(self, sample: Sample, options: Options, spot: tuple[int, int] | None = None) -> None:
        self.options = replace(options, ensemble=False, adapt=False, anchor=False)
        original = load_model(self.options, sample.scale)
        if reason := missing_layers(original):
            raise NoLayers(reason)
        self.model = copy_model(original)
        assert self.model.module is not None
        self.layers = {
            name: layer
            for name, layer in self.model.module.named_modules()
            if name and not isinstance(layer, torch.jit.ScriptModule)  # TorchScript takes no hooks
        }
        x, y = spot or (sample.size[0] // 2, sample.size[1] // 2)
        side = min(WINDOW_SIDE, self.model.longest_input or WINDOW_SIDE)
        self.window = box_around(x // sample.scale, y // sample.scale, side, size_of(sample.low))
        self.sample = sample.cropped(self.window)
        self.description = describe_run(self.sample, self.model, self.options)

    def layer(self, name: str) -> nn.Module:
        if name not in self.layers:
            raise NoLayers(f"{self.model.title} has no layer called {name!r}")
        return self.layers[name]

    def run(self) -> None:
        with using(self.model.device), torch.no_grad():
            image = to_tensor(self.sample.low).to(self.model.device)
            self.model.net(image, **call_arguments(self.options, self.model))


def list_layers(sample: Sample, options: Options) -> LayerList:
    """List the layers that run, with their shapes, parameters and multiply-adds. One that runs twice stands once."""
    probe = _Probe(sample, options)
    counter = make_counter()
    found: dict[str, Layer] = {}
    running: list[tuple[torch.Size | None, int]] = []  # each open layer's input shape, and the count when it started

    def before(name: str, module: nn.Module, arguments: tuple[Any, ...]) -> None:
        layer = Layer(name, type(module).__name__, len(running), (), count_parameters(module), 0, False)
        found.setdefault(name, layer)
        given = _first_tensor(arguments)
        running.append((None if given is None else given.shape, counter.get_total_flops()))

    def after(name: str, module: nn.Module, arguments: tuple[Any, ...], output: Any) -> None:
        input_shape, flops_before = running.pop()
        layer = found[name]
        layer = replace(layer, macs=layer.macs + (counter.get_total_flops() - flops_before) // 2)
        main = _first_tensor(output)
        if main is not None and not layer.shape:
            can_skip = main.shape == input_shape and isinstance(output, Tensor | tuple)
            layer = replace(layer, shape=tuple(main.shape[1:]), can_skip=can_skip)
        found[name] = layer

    for name, module in probe.layers.items():
        module.register_forward_pre_hook(partial(before, name))
        module.register_forward_hook(partial(after, name))
    with counter:
        probe.run()
    macs = counter.get_total_flops() // 2
    return LayerList(tuple(found.values()), probe.window, probe.model.parameters or 0, macs, probe.description)


def layer_activations(sample: Sample, options: Options, name: str, spot: tuple[int, int] | None) -> Activations:
    """Return the channels of a layer's output that vary most over a window around `spot`."""
    probe = _Probe(sample, options, spot)
    outputs: list[Tensor] = []

    def keep(module: nn.Module, arguments: tuple[Any, ...], output: Any) -> None:
        main = _first_tensor(output)
        if main is not None and not outputs:
            outputs.append(main.to("cpu", torch.float32, copy=True))  # the next layer may change it in place

    probe.layer(name).register_forward_hook(keep)
    probe.run()
    planes = _as_planes(outputs[0], probe.window) if outputs else None
    if planes is None:
        return Activations(name, {}, 0, probe.description)
    most_active = np.argsort(-planes.std((1, 2)), kind="stable")[:CHANNELS_SHOWN]
    channels = {int(number): planes[number].copy() for number in most_active}
    return Activations(name, channels, len(planes), probe.description)


def _as_planes(output: Tensor, window: Box) -> np.ndarray | None:
    """Return a layer's output as (C, H, W), if it is a picture or a transformer's tokens for one."""
    if output.ndim == 3 and output.shape[1] == window.height * window.width:
        output = output.unflatten(1, (window.height, window.width))
    if output.ndim != 4 or len(output) != 1:
        return None
    size = window.height, window.width
    if output.shape[1:3] == size and output.shape[2:] != size:
        output = output.permute(0, 3, 1, 2)
    return output[0].numpy()


def skip_layer_task(sample: Sample, options: Options, name: str) -> Task[Result]:
    """Restore the whole sample with one layer switched off, so that it passes its input on."""
    probe = _Probe(sample, options)
    layer = probe.layer(name)
    layer.forward = partial(_pass_input_on, name, layer.forward)
    result = yield from restore_task(sample, replace(probe.options, model=probe.model, fast=False))
    return replace(result, description=replace(result.description, off=(*result.description.off, name)))


def _pass_input_on(name: str, forward: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Stand in for a layer's `forward`. It still runs, because what else it returns may be needed."""
    given = _first_tensor(arguments)
    given = None if given is None else given.clone()  # the layer, or the next one, may work in place
    output = forward(*arguments, **keywords)
    main = _first_tensor(output)
    if given is None or main is None or given.shape != main.shape:
        raise NoLayers(f"{name} cannot be switched off, as its output does not have its input's shape")
    if isinstance(output, Tensor):
        return given
    items = [given if item is main else item for item in output]
    return output._make(items) if hasattr(output, "_make") else tuple(items)


def _first_tensor(value: Any) -> Tensor | None:
    return next(iter(all_tensors(value)), None)
