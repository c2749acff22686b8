"""From whatever names a model to a `Model`."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from torch import Tensor, nn

from sr.catalogue import BASELINES, DEFAULT_MODEL, DOWNLOADS
from sr.errors import ModelError, check_range
from sr.models.baseline import Interpolation, open_baseline
from sr.models.checkpoint import is_external, load_checkpoint, open_network
from sr.models.devices import CPU, dtype_for, pick_device
from sr.models.model import Model
from sr.models.modules import Device, open_callable, open_code
from sr.models.names import locate, locate_checkpoint, model_fingerprint, short_name, split_code_name
from sr.models.onnx import open_onnx
from sr.models.weights import open_weights, read_weights
from sr.nets import realesrgan
from sr.options import DEFAULT_SCALE, LARGEST_SCALE

ModelLike = str | os.PathLike[str] | Model | Callable[[Tensor], Tensor]


def open_model(model: ModelLike, scale: float = DEFAULT_SCALE, device: Device = None, precision: str = "auto") -> Model:
    """Open the model, with the weights that best serve `scale`. A file stays loaded until it changes."""
    dtype_for(CPU, precision)  # which refuses a wrong precision, whatever the model
    name = name_or_model(model, device, precision=precision)
    if isinstance(name, Model):
        return name
    if name in BASELINES:
        return open_baseline(name, scale, pick_device(device))
    path = locate(name, scale)
    if not path.is_file():
        raise ModelError(f"{path}: no such {'file' if split_code_name(name) else 'checkpoint'}")
    return _open_file(name, path, model_fingerprint(path), str(device) if device else None, precision)


@lru_cache(maxsize=32)
def _open_file(name: str, path: Path, fingerprint: str, device: str | None, precision: str) -> Model:
    title = short_name(name)
    if code := split_code_name(name):
        return open_code(path, code[1], fingerprint, device, precision)
    if path.suffix.lower() == ".onnx":
        return open_onnx(path, title, fingerprint, device)
    where = pick_device(device)
    dtype = dtype_for(where, precision)
    if is_external(path):
        return open_weights(path, title, fingerprint, where, dtype, is_known=name in DOWNLOADS)
    net, _ = load_checkpoint(path)
    return open_network(net, title, fingerprint, where, dtype)


def name_or_model(
    model: ModelLike, device: Device = None, title: str | None = None, precision: str = "auto"
) -> str | Model:
    """Open a module or function once and for all. A name stays a name, because its weights may depend on the scale."""
    if isinstance(model, str | os.PathLike):
        return os.fspath(model)
    if isinstance(model, Model):
        return replace(model, title=title) if title else model
    if callable(model):
        return open_callable(model, title, device, precision)
    raise ModelError(f"a model is a name, a path, a module or a function, not {type(model).__name__}")


def load(name: str | Path = DEFAULT_MODEL, scale: int = DEFAULT_SCALE) -> nn.Module:
    """Load a named model or a checkpoint as a torch module of your own, in float32 on the CPU.

    The module enlarges RGB (N, 3, H, W) in [0, 1]. Its `scale` is the native one that is nearest from `scale` up.
    """
    check_range("scale", scale, 1, LARGEST_SCALE, whole=True)
    name = os.fspath(name)
    if name in BASELINES:
        return Interpolation(name, scale)
    path = locate(name, scale)
    is_weights = path.is_file() and path.suffix.lower() not in (".onnx", ".py")
    if is_weights and is_external(path) and (net := realesrgan.from_weights(read_weights(path, name in DOWNLOADS))):
        return net
    return load_checkpoint(locate_checkpoint(name, scale))[0]
