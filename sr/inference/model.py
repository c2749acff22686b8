"""A loaded model: one object that knows its scale, its device and its precision."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from sr.catalogue import BASELINES, DEFAULT_MODEL
from sr.errors import ModelError, PictureError, SettingError, check_range
from sr.inference.checkpoint import Card, load_checkpoint, read_card
from sr.inference.device import fastest_dtype, pick_device
from sr.inference.locate import locate
from sr.nets import SCHN, FreqNet, Interpolation, Network
from sr.nets.freqnet import BRANCHES
from sr.nets.int8 import in_int8


@dataclass(frozen=True)
class Model:
    """Shared between callers and threads, and so never changed."""

    net: Network | Interpolation
    device: torch.device
    dtype: torch.dtype

    @contextmanager
    def running(self) -> Iterator[None]:
        """Set this thread up to run the network. A generator must not yield inside, as it may resume in another."""
        with torch.inference_mode(), torch.autocast(self.device.type, self.dtype, self.dtype != torch.float32):
            yield

    def __call__(self, image: Tensor, **arguments: Any) -> Tensor:
        """Enlarge RGB `image` by the native scale. The result is in float32, on the model's device."""
        with self.running():
            return finite(self.net(image.to(self.device), **arguments))

    def rough(self) -> "Model":
        """The same weights in int8, where that is faster. Smooth pictures can lose a few tenths of a decibel."""
        has_vnni = self.dtype == torch.bfloat16  # every CPU with the one has the other
        return replace(self, net=in_int8(self.net)) if has_vnni and isinstance(self.net, SCHN) else self

    def switches(self, off: str) -> frozenset[Any]:
        """The network's own form of `off`: `1`, `all` or `3.1,5.2` for SCHN; `spatial` or `frequency` for FreqNet."""
        parts: dict[str, set[Any]] = {}
        if isinstance(self.net, FreqNet):
            parts = {branch: {branch} for branch in BRANCHES}
            usage = " or ".join(BRANCHES)
        elif isinstance(self.net, SCHN):
            modules, maps = self.net.settings.modules, self.net.settings.maps
            parts = {f"{m + 1}.{k + 1}": {(m, k)} for m in range(modules) for k in range(maps)}
            parts |= {f"{k + 1}": {(m, k) for m in range(modules)} for k in range(maps if modules else 0)}
            usage = f"an output from 1 to {maps}, or module.output from 1.1 to {modules}.{maps}"
        words = re.findall(r"[^,\s]+", off)
        if words and not parts:
            raise ModelError("this model has no parts to switch off")
        parts["all"] = set().union(*parts.values())
        if unknown := [word for word in words if word not in parts]:
            raise SettingError(f"cannot switch off {unknown[0]!r}: this model takes all, {usage}")
        return frozenset().union(*(parts[word] for word in words))


def finite(result: Tensor) -> Tensor:
    if not result.sum().isfinite():
        raise PictureError("the network's result is not finite; try --precision fp32, or another model")
    return result


def open_model(name: str, scale: float, device: str | None = None, precision: str = "auto") -> Model:
    """The model that best serves `scale`. Checkpoints stay loaded until their files change."""
    if precision not in ("auto", "fp32"):
        raise SettingError(f"precision must be auto or fp32, not {precision!r}")
    where = pick_device(device)
    if name in BASELINES:
        return Model(Interpolation(name, int(scale) if scale % 1 == 0 else 1), where, torch.float32)
    path = locate(name, scale)
    dtype = fastest_dtype(where) if precision == "auto" else torch.float32
    return _loaded(path, path.stat().st_mtime_ns if path.exists() else 0, where, dtype)


@lru_cache(maxsize=16)
def _loaded(path: Path, modified: int, device: torch.device, dtype: torch.dtype) -> Model:
    return Model(load_checkpoint(path)[0].requires_grad_(False).to(device), device, dtype)


def card_of(name: str, scale: float) -> Card | None:
    """What the model's checkpoint says of itself; None for a baseline."""
    return None if name in BASELINES else read_card(locate(name, scale))


def load(name: str | Path = DEFAULT_MODEL, scale: int = 4) -> Network | Interpolation:
    """A torch module of the caller's own, in float32 on the CPU, from RGB (N, 3, H, W) in [0, 1] to the same, enlarged.

    Its `scale` is the native one that is nearest from `scale` up.
    """
    check_range("scale", scale, 1, 8, whole=True)
    return Interpolation(str(name), scale) if name in BASELINES else load_checkpoint(locate(str(name), scale))[0]
