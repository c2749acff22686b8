"""A checkpoint: one safetensors file, whose metadata says how to build the network and where it came from."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from sr.atomic import whole_file
from sr.errors import ModelError
from sr.models.devices import exclusive
from sr.models.model import Coverage, Model
from sr.nets import ARCHITECTURES, Network, architecture, build

KEY = "sr-lab"
VERSION = 1


@dataclass(frozen=True)
class Card:
    """All that a checkpoint says of itself."""

    settings: Any  # of its architecture
    trained_on: Coverage
    provenance: dict[str, Any]  # recipe, data, steps and so on: for people to read


def save_checkpoint(path: Path, net: Network, trained_on: Coverage, provenance: dict[str, Any]) -> None:
    """Write `net` in half precision, whole or not at all."""
    weights = {name: value.detach().half().contiguous().cpu() for name, value in net.state_dict().items()}
    _check_finite(path, weights)
    card = Card(net.settings, trained_on, provenance)
    description = {"version": VERSION, "architecture": architecture(net.settings), **asdict(card)}
    with whole_file(path) as temporary:
        temporary.write_bytes(save(weights, {KEY: json.dumps(description)}))


def is_guest(path: Path) -> bool:
    """Whether the file holds someone else's weights."""
    try:
        with safe_open(path, "pt") as file:
            return KEY not in (file.metadata() or {})
    except (SafetensorError, OSError):
        return path.suffix != ".safetensors"


def read_card(path: Path) -> Card:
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
        fields = json.loads(metadata[KEY])
        if fields["version"] == VERSION:
            settings = ARCHITECTURES[fields["architecture"]][1](**fields["settings"])
            coverage = fields["trained_on"] | {"resamplers": tuple(fields["trained_on"]["resamplers"])}
            return Card(settings, Coverage(**coverage), dict(fields["provenance"]))
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path}: the checkpoint's description is damaged ({error})") from error
    raise ModelError(f"{path}: format version {fields['version']}, but this SR Lab reads {VERSION}; update SR Lab")


def load_checkpoint(path: Path) -> tuple[Network, Card]:
    """The network, in float32 on the CPU. Every weight must be in the file, and nothing else."""
    card = read_card(path)
    with torch.random.fork_rng(devices=[]):  # the initial weights must not move the caller's random numbers
        net = build(card.settings)
    with safe_open(path, "pt") as file:
        weights = {name: file.get_tensor(name).float() for name in file.keys()}  # noqa: SIM118  # not a dict
    _check_finite(path, weights)
    try:
        net.load_state_dict(weights)
    except RuntimeError as error:
        raise ModelError(f"{path}: the weights do not fit the network that the checkpoint describes") from error
    return net.eval().to(memory_format=torch.channels_last), card  # type: ignore[call-overload]


def open_checkpoint(path: Path, title: str, fingerprint: str, device: torch.device, dtype: torch.dtype) -> Model:
    net, card = load_checkpoint(path)
    with exclusive(device):
        net.requires_grad_(False).to(device)
    abilities = "context", "align", "switches", "maps", "branches", "early_stop", "changes_chroma"
    return Model(
        *(title, net, net.scale, device, fingerprint, dtype, sum(map(torch.numel, net.parameters())), card.trained_on),
        can_adapt=True,
        **{name: getattr(net, name) for name in abilities},
    )


def _check_finite(path: Path, weights: dict[str, torch.Tensor]) -> None:
    if not all(value.isfinite().all() for value in weights.values()):
        raise ModelError(f"{path}: some weights are not finite")
