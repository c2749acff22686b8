"""A checkpoint: one safetensors file, whose metadata says how to build the network and where it came from."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from sr.atomic import whole_file
from sr.errors import ModelError
from sr.models.devices import using
from sr.models.model import Model, count_parameters
from sr.nets import ARCHITECTURES, Network, architecture, build
from sr.nets.network import TrainingRange

KEY = "sr-lab"
VERSION = 1


@dataclass(frozen=True)
class CheckpointInfo:
    """All that a checkpoint says about itself."""

    settings: Any  # of its architecture
    trained_on: TrainingRange
    provenance: dict[str, Any]  # the recipe, data, steps and so on, for people to read


def save_checkpoint(path: Path, net: Network, trained_on: TrainingRange, provenance: dict[str, Any]) -> None:
    """Write `net` in half precision. The file appears whole or not at all."""
    weights = {name: value.detach().half().contiguous().cpu() for name, value in net.state_dict().items()}
    _check_finite(path, weights)
    info = CheckpointInfo(net.settings, trained_on, provenance)
    description = {"version": VERSION, "architecture": architecture(net.settings), **asdict(info)}
    with whole_file(path) as temporary:
        temporary.write_bytes(save(weights, {KEY: json.dumps(description)}))


def is_external(path: Path) -> bool:
    """Tell whether the file is anything other than an SR Lab checkpoint. A damaged .safetensors counts as ours."""
    try:
        with safe_open(path, "pt") as file:
            return KEY not in (file.metadata() or {})
    except (SafetensorError, OSError):
        return path.suffix != ".safetensors"


def read_info(path: Path) -> CheckpointInfo:
    """Read a checkpoint's description, without its weights."""
    if not path.is_file():
        raise ModelError(f"{path}: no such checkpoint")
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
    except (SafetensorError, OSError) as error:
        raise ModelError(f"{path}: truncated, or not a safetensors file") from error
    if KEY not in metadata:
        raise ModelError(f"{path}: a safetensors file, but not an SR Lab checkpoint")
    try:
        description = json.loads(metadata[KEY])
        version = description["version"]
        if version == VERSION:
            return _parse_info(description)
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path}: the checkpoint's description is damaged ({error})") from error
    raise ModelError(f"{path}: format version {version}, but this SR Lab reads {VERSION}; update SR Lab")


def _parse_info(description: dict[str, Any]) -> CheckpointInfo:
    _, settings_class = ARCHITECTURES[description["architecture"]]
    trained_on = dict(description["trained_on"])
    trained_on["resamplers"] = tuple(trained_on["resamplers"])
    return CheckpointInfo(
        settings=settings_class(**description["settings"]),
        trained_on=TrainingRange(**trained_on),
        provenance=dict(description["provenance"]),
    )


def load_checkpoint(path: Path) -> tuple[Network, CheckpointInfo]:
    """Load the network in float32 on the CPU. The file must hold every weight, and nothing else."""
    info = read_info(path)
    with torch.random.fork_rng(devices=[]):  # the initial weights must not use up the caller's random numbers
        net = build(info.settings)
    weights = {name: value.float() for name, value in load_file(path).items()}
    _check_finite(path, weights)
    try:
        net.load_state_dict(weights)
    except RuntimeError as error:
        raise ModelError(f"{path}: the weights do not fit the network that the checkpoint describes") from error
    net.trained_on = info.trained_on
    return net.eval().to(memory_format=torch.channels_last), info


def open_network(net: Network, title: str, fingerprint: str, device: torch.device, dtype: torch.dtype) -> Model:
    """Make one of our networks a model, which takes it over."""
    with using(device):
        net.eval().requires_grad_(False).to(device, torch.float32, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return Model(
        title=title,
        net=net,
        module=net,
        scale=net.scale,
        device=device,
        fingerprint=fingerprint,
        dtype=dtype,
        parameters=count_parameters(net),
        context=net.context,
        align=net.align,
    )


def _check_finite(path: Path, weights: dict[str, torch.Tensor]) -> None:
    if not all(value.isfinite().all() for value in weights.values()):
        raise ModelError(f"{path}: some weights are not finite")
