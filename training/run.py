"""One run as the user asked for it, and the pictures that it learns from."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from sr.imaging.random_degrade import MARGIN
from sr.models.devices import pick_device
from sr.models.names import short_name

from . import cpu, processes
from .console import say
from .folder import TILE, Folder, survey
from .pool import Pool
from .recipes import RECIPES, Recipe
from .schedule import Budget
from .settings import default_values, flatten
from .state import STATE_FILE, History, read_description

FREE_TO_CHANGE = ("steps", "reports", "device")  # between two sittings of one run


@dataclass(frozen=True)
class Run:
    name: str  # of the recipe, before `--set`
    recipe: Recipe
    data: Path
    out: Path
    minutes: float | None = None
    start: str | None = None
    chosen: frozenset[str] = frozenset()  # the settings that `--set` gave

    @property
    def device(self) -> torch.device:
        return pick_device(None if self.recipe.device == "auto" else self.recipe.device)

    @property
    def cpu_sized(self) -> bool:
        return self.recipe.cpu_batches and self.device.type == "cpu" and not self.chosen & {"batch", "size"}

    def recipe_at(self, spent: float) -> Recipe:
        """The recipe as it is followed on this device, once that share of the budget is used."""
        if not self.cpu_sized:
            return self.recipe
        if not self.start:
            return cpu.sized(self.recipe, spent)
        share = 1 if "rate" in self.chosen else cpu.FINE_TUNING_SHARE
        return cpu.sized(replace(self.recipe, rate=share * self.recipe.rate), 1)

    def budget(self, folder: Folder) -> Budget:
        if self.minutes:
            return Budget(seconds=60 * self.minutes)
        recipe = self.recipe
        epoch = folder.patches(recipe.patch) / (recipe.batch * processes.count())
        return Budget(steps=recipe.steps or math.ceil(recipe.epochs * epoch))

    @property
    def start_name(self) -> str | None:
        """`start` without its folders, which are nobody else's business."""
        return self.start and short_name(self.start)

    def identity(self, folder: Folder) -> dict[str, Any]:
        settings = {key: value for key, value in flatten(self.recipe).items() if key not in FREE_TO_CHANGE}
        settings["cpu_batches"] = self.recipe.cpu_batches and not self.chosen & {"batch", "size"}
        return {"recipe": self.name, **settings, "start": self.start_name, "picture list": folder.fingerprint}

    def provenance(self, folder: Folder, history: History, device: torch.device) -> dict[str, Any]:
        usual = flatten(RECIPES[self.name])
        return {
            "recipe": self.name,
            "set": {key: value for key, value in self.identity(folder).items() if value != usual.get(key, value)},
            "start": self.start_name,
            "steps": history.step,
            "seconds": round(history.seconds, 1),
            "rate": self.recipe_at(1).rate,
            "batch": self.recipe_at(1).batch * processes.count(),
            "seed": self.recipe.seed,
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper(),
            "data": f"{len(folder.sources):,} pictures",
        }


def as_begun(name: str, out: Path) -> list[str]:
    """The `--set`s that keep a run in `out` as it began, though a later release has changed or added to its recipe."""
    saved = read_description(out / STATE_FILE)[0] if (out / STATE_FILE).is_file() else {}
    if saved.get("recipe") != name:
        return []
    now, then = flatten(RECIPES[name]), default_values(RECIPES[name]) | {"cpu_batches": False} | saved
    return [f"{key}={then[key]}" for key in now if key not in FREE_TO_CHANGE and then[key] != now[key]]


@contextmanager
def opened(run: Run) -> Iterator[tuple[Folder, Pool]]:
    """Join the other processes, if any, and look over the pictures. The pool fills when it is first advanced."""
    recipe, device, seed = run.recipe, run.device, (run.recipe.seed, processes.rank())
    side = max(TILE, recipe.patch + 2 * MARGIN)
    with processes.process_group(device):
        folder = survey(run.data, recipe.held_out, side)
        say(f"{len(folder.sources):,} pictures to train on and {len(folder.held_out)} held out, on {device}")
        if run.cpu_sized:
            yield folder, cpu.DegradedPool(folder.sources, side, recipe, seed)
        else:
            yield folder, Pool(folder.sources, side, recipe.pool, seed, device)
