"""A run as far as it has come: one safetensors file, with a versioned description in JSON."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from sr.atomic import whole_file
from sr.errors import ModelError, SettingError

STATE_FILE = "state.safetensors"
KEY = "sr-lab-training"
VERSION = 1


@dataclass
class History:
    step: int = 0
    seconds: float = 0.0  # spent on steps, over all sittings
    losses: list[list[float]] = field(default_factory=list)  # each round's last step, and its mean loss
    scores: list[dict[str, float]] = field(default_factory=list)  # one for each report

    def add_round(self, steps: int, seconds: float, loss: float) -> None:
        self.step += steps
        self.seconds += seconds
        self.losses.append([self.step, loss])


def save_state(path: Path, identity: dict[str, Any], history: History, tensors: dict[str, Tensor]) -> None:
    """`identity` is all that a later command must repeat to be the same run."""
    description = json.dumps({"version": VERSION, "identity": identity, "history": asdict(history)})
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with whole_file(path) as temporary:
        temporary.write_bytes(save(plain, {KEY: description}))


def described(path: Path) -> tuple[dict[str, Any], History]:
    """The run's identity, and its history."""
    try:
        with safe_open(path, "pt") as file:
            description = json.loads(file.metadata()[KEY])
        if (version := description["version"]) == VERSION:
            return dict(description["identity"]), History(**description["history"])
    except (SafetensorError, OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path}: damaged, or not the state of a run; choose another --out") from error
    raise ModelError(f"{path}: format version {version}, but this SR Lab reads {VERSION}; update SR Lab")


def load_state(path: Path, identity: dict[str, Any]) -> tuple[History, dict[str, Tensor]]:
    saved, history = described(path)
    # A setting that only one of two releases knows must not lock a run out.
    for name in saved:
        if identity.get(name, saved[name]) != saved[name]:
            raise SettingError(
                f"{path.parent} holds a run whose {name} is {saved[name]}, not {identity[name]}; choose another --out"
            )
    return history, load_file(path)
