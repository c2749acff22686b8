"""Save and load the state of a run: one safetensors file, with a versioned description in JSON."""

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
    """How far a run has come. It is stored in the state file, field by field."""

    step: int = 0
    seconds: float = 0.0  # the time spent on steps, including that before any resume
    losses: list[list[float]] = field(default_factory=list)  # each round's last step, and its mean loss
    scores: list[dict[str, float]] = field(default_factory=list)  # the rows of scores.csv

    @property
    def start_scores(self) -> dict[str, float] | None:
        """The scores of the model that a fine-tune started from."""
        return next((row for row in self.scores if row["step"] == 0), None)

    def add_scores(self, row: dict[str, float]) -> None:
        """Add a row of scores, in place of any row for the same step."""
        others = [other for other in self.scores if other["step"] != row["step"]]
        self.scores = [*others, row]

    def add_round(self, steps: int, seconds: float, loss: float) -> None:
        self.step += steps
        self.seconds += seconds
        self.losses.append([self.step, loss])


def save_state(path: Path, identity: dict[str, Any], history: History, tensors: dict[str, Tensor]) -> None:
    """Write a state file whole or not at all. `identity` is what a later command must repeat to be the same run."""
    description = json.dumps({"version": VERSION, "identity": identity, "history": asdict(history)})
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with whole_file(path) as temporary:
        temporary.write_bytes(save(on_cpu, {KEY: description}))


def read_description(path: Path) -> tuple[dict[str, Any], History]:
    """Read a run's identity and history, without its tensors."""
    try:
        with safe_open(path, "pt") as file:
            description = json.loads(file.metadata()[KEY])
        version = description["version"]
        if version == VERSION:
            return dict(description["identity"]), History(**description["history"])
    except (SafetensorError, OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path}: damaged, or not the state of a run; choose another --out") from error
    raise ModelError(f"{path}: format version {version}, but this SR Lab reads {VERSION}; update SR Lab")


def load_state(path: Path, identity: dict[str, Any]) -> tuple[History, dict[str, Tensor]]:
    """Read a run's history and tensors, and refuse a run that has another identity."""
    saved_identity, history = read_description(path)
    for name, saved_value in saved_identity.items():
        # A setting that only one of two releases knows must not lock a run out.
        if name in identity and identity[name] != saved_value:
            raise SettingError(
                f"{path.parent} holds a run whose {name} is {saved_value}, not {identity[name]}; choose another --out"
            )
    return history, load_file(path)
