"""From whatever names a model to a `Model`."""

import os
import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import torch
from torch import Tensor, nn

from sr.catalogue import BASELINES, DEFAULT_MODEL
from sr.errors import ModelError, SettingError, check_range
from sr.fingerprints import file_fingerprint
from sr.models.baseline import Interpolation, open_baseline
from sr.models.checkpoint import is_guest, load_checkpoint, open_checkpoint
from sr.models.devices import fastest_dtype, pick_device
from sr.models.model import Model
from sr.models.module import open_callable
from sr.models.names import locate, short_name
from sr.models.onnx import open_onnx
from sr.models.spandrel import has_spandrel, open_weights

ModelLike = str | os.PathLike[str] | Model | Callable[[Tensor], Tensor]


def open_model(
    model: ModelLike, scale: float = 4, device: str | torch.device | None = None, precision: str = "auto"
) -> Model:
    """The model that best serves `scale`. Files stay loaded until they change."""
    if precision not in ("auto", "fp32"):
        raise SettingError(f"precision must be auto or fp32, not {precision!r}")
    if isinstance(model, Model):
        return model
    if callable(model):
        return open_callable(model, None, device)
    if not isinstance(model, str | os.PathLike):
        raise ModelError(f"a model is a name, a path, a module or a function, not {type(model).__name__}")
    if (name := os.fspath(model)) in BASELINES:
        return open_baseline(name, scale, pick_device(device))
    path = locate(name, scale)
    if not path.is_file():
        raise ModelError(f"{path}: no such checkpoint")
    return _opened(path, short_name(name), file_fingerprint(path), str(device) if device else None, precision)


@lru_cache(maxsize=32)
def _opened(path: Path, title: str, fingerprint: str, device: str | None, precision: str) -> Model:
    if path.suffix.lower() == ".onnx":
        return open_onnx(path, title, fingerprint, device)
    where = pick_device(device)
    loader = open_weights if is_guest(path) else open_checkpoint
    return loader(path, title, fingerprint, where, fastest_dtype(where) if precision == "auto" else torch.float32)


def looks_like_guest(path: Path) -> bool:
    """Whether the file is someone else's, and looks whole. One that is not will say why when it is opened."""
    if path.suffix.lower() == ".onnx":
        with path.open("rb") as file:
            return file.read(1) == b"\x08"  # the first field of every model, which is its format's version
    return is_guest(path) and has_spandrel() and (path.suffix == ".safetensors" or zipfile.is_zipfile(path))


def name_or_model(model: ModelLike, device: str | torch.device | None = None, title: str | None = None) -> str | Model:
    """A name as it is, as its weights may depend on the scale; or a module or function, opened once and for all."""
    if isinstance(model, str | os.PathLike):
        return os.fspath(model)
    if isinstance(model, Model):
        return replace(model, title=title) if title else model
    return open_callable(model, title, device) if callable(model) else open_model(model)


def load(name: str | Path = DEFAULT_MODEL, scale: int = 4) -> nn.Module:
    """One of ours, as a module of the caller's own in float32 on the CPU, from RGB (N, 3, H, W) in [0, 1] to the same.

    Its `scale` is the native one that is nearest from `scale` up.
    """
    check_range("scale", scale, 1, 8, whole=True)
    return Interpolation(str(name), scale) if name in BASELINES else load_checkpoint(locate(str(name), scale))[0]
