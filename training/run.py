"""Work out one run from what the user asked for, and open the pictures that it learns from."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from sr.errors import SettingError
from sr.imaging.random_degrade import MARGIN
from sr.models.devices import pick_device
from sr.models.names import short_name
from sr.nets.network import TrainingRange

from . import cpu, processes
from .architectures import check_recipe
from .console import say
from .folder import Folder, survey, survey_pairs
from .pool import PairPool, Pool, TileStream, TruthPool
from .recipes import RECIPES, Recipe
from .schedule import Budget
from .settings import default_values, flatten, override
from .state import STATE_FILE, History, read_description

TILE_SIDE = 512
FINE_TUNING_FACTOR = 0.1  # on a recipe's rate, at which SOAP would switch most of a trained network's units off
FREE_TO_CHANGE = ("steps", "reports", "device")  # the settings that may differ when a run is resumed


@dataclass(frozen=True)
class Run:
    """All that decides how one network is trained."""

    name: str  # of the recipe
    recipe: Recipe  # with every `--set` applied
    peak_rate: float  # the recipe's rate, unless a fine-tune has lowered it
    data: Path
    inputs: Path | None
    out: Path
    minutes: float | None
    start: str | None

    @property
    def device(self) -> torch.device:
        return pick_device(None if self.recipe.device == "auto" else self.recipe.device)

    @property
    def uses_cpu_batches(self) -> bool:
        return self.recipe.cpu_batches and self.device.type == "cpu"

    @property
    def start_name(self) -> str | None:
        """The starting model's name without its folders, which a published checkpoint should not reveal."""
        return short_name(self.start) if self.start else None

    @property
    def coverage(self) -> TrainingRange:
        """The synthetic degradations that the run trains on. With real pairs there is none, not even a resampler."""
        return TrainingRange(resamplers=()) if self.inputs else self.recipe.coverage

    def recipe_at(self, spent: float) -> Recipe:
        """Return the recipe as it is followed on this device, once this share of the budget is used."""
        recipe = replace(self.recipe, rate=self.peak_rate)
        if not self.uses_cpu_batches:
            return recipe
        # A trained model needs none of the early stages, whose small patches only learn the basics faster.
        return cpu.with_cpu_batches(recipe, 1 if self.start else spent)

    def budget(self, folder: Folder) -> Budget:
        """Return the length of the run, from `--minutes`, or else from the recipe's steps or epochs."""
        recipe = self.recipe
        if self.minutes:
            return Budget(seconds=60 * self.minutes)
        if recipe.steps:
            return Budget(steps=recipe.steps)
        steps_per_epoch = folder.patches_per_epoch(recipe.patch) / (recipe.batch * processes.count())
        return Budget(steps=math.ceil(recipe.epochs * steps_per_epoch))

    def fixed_settings(self) -> dict[str, Any]:
        """Return the settings that may not change when the run is resumed."""
        return {key: value for key, value in flatten(self.recipe).items() if key not in FREE_TO_CHANGE}

    def identity(self, folder: Folder) -> dict[str, Any]:
        """Return what a later command must repeat to resume this run. The keys are stored in state files."""
        return {
            "recipe": self.name,
            **self.fixed_settings(),
            "start": self.start_name,
            "peak rate": self.peak_rate,
            "kind of input": "real (--inputs)" if self.inputs else "synthetic",
            "picture list": folder.fingerprint,
        }

    def provenance(self, folder: Folder, history: History) -> dict[str, Any]:
        """Describe the run so far, for its checkpoint."""
        usual = flatten(RECIPES[self.name])
        device = self.device
        data = "real pairs, with no synthetic degradation" if self.inputs else "pictures"
        return {
            "recipe": self.name,
            "set": {key: value for key, value in self.fixed_settings().items() if value != usual[key]},
            "start": self.start_name,
            "steps": history.step,
            "seconds": round(history.seconds, 1),
            "rate": self.peak_rate,
            "batch": self.recipe_at(1).batch * processes.count(),
            "seed": self.recipe.seed,
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper(),
            "data": f"{len(folder.sources):,} {data}",
        }


def plan_run(
    name: str,
    assignments: Sequence[str],
    *,
    data: Path,
    inputs: Path | None,
    out: Path,
    minutes: float | None,
    start: str | None,
) -> Run:
    """Combine a recipe with the settings of the run that `out` already holds, if any, and with each `key=value`."""
    saved = read_saved_identity(name, out)
    remembered = _remembered_assignments(name, saved)
    recipe = override(RECIPES[name], [*remembered, *assignments])
    check_recipe(recipe)
    given_keys = _keys_of(assignments)
    changed_keys = given_keys | _keys_of(remembered)
    if changed_keys & {"batch", "size"}:
        recipe = replace(recipe, cpu_batches=False)
    if inputs:
        _refuse_degradation_settings(recipe, given_keys)

    run = Run(name, recipe, recipe.rate, data=data, inputs=inputs, out=out, minutes=minutes, start=start)
    if not start or "rate" in changed_keys:
        return run
    return replace(run, peak_rate=_fine_tuning_rate(run, saved))


def read_saved_identity(name: str, out: Path) -> dict[str, Any]:
    """Return the identity of the run in `out`. It is empty if there is no run of this recipe."""
    if not (out / STATE_FILE).is_file():
        return {}
    identity, _ = read_description(out / STATE_FILE)
    return identity if identity.get("recipe") == name else {}


def _remembered_assignments(name: str, saved: dict[str, Any]) -> list[str]:
    """Return the `key=value`s that keep a saved run as it began, even if a later release has changed its recipe."""
    if not saved:
        return []
    # A setting that the saved run lacks did not exist yet. Only for `cpu_batches` is the default not the old behaviour.
    began_with = default_values(RECIPES[name]) | {"cpu_batches": False} | saved
    return [
        f"{key}={began_with[key]}"
        for key, value in flatten(RECIPES[name]).items()
        if key not in FREE_TO_CHANGE and began_with[key] != value
    ]


def _keys_of(assignments: Sequence[str]) -> set[str]:
    return {assignment.partition("=")[0] for assignment in assignments}


def _refuse_degradation_settings(recipe: Recipe, given_keys: set[str]) -> None:
    unused = sorted(given_keys & {"recolour", *flatten(recipe.degradation)})
    if unused:
        raise SettingError(f"real pairs are used as they are, so --inputs does not go with --set {unused[0]}")


def _fine_tuning_rate(run: Run, saved: dict[str, Any]) -> float:
    """Return the peak rate of a fine-tune for which the user set none."""
    if "peak rate" in saved:
        return saved["peak rate"]
    lowered = FINE_TUNING_FACTOR * run.recipe.rate
    if saved:  # 0.2.0 did not store it, and lowered it only with the batches for a CPU
        return lowered if run.uses_cpu_batches else run.recipe.rate
    # The papers' recipes use Adam, at rates that are low enough already.
    return lowered if RECIPES[run.name].optimiser == "soap" else run.recipe.rate


@contextmanager
def open_data(run: Run) -> Iterator[tuple[Folder, Pool]]:
    """Join the other processes, if any, and survey the pictures. The pool is empty until it is first advanced."""
    device = run.device
    with processes.process_group(device):
        folder = _survey_folders(run)
        kind = "real pairs" if run.inputs else "pictures"
        depth = ", in more than 8 bits" if folder.is_deep else ""
        say(f"{len(folder.sources):,} {kind} to train on and {len(folder.held_out)} held out{depth}, on {device}")
        yield folder, _make_pool(run, folder)


def _survey_folders(run: Run) -> Folder:
    recipe = run.recipe
    scale = recipe.net.scale
    side = max(TILE_SIDE, recipe.patch + 2 * MARGIN)
    if run.inputs:
        return survey_pairs(run.data, run.inputs, scale, recipe.held_out, side - side % scale)
    saved_fingerprint = processes.broadcast(read_saved_identity(run.name, run.out).get("picture list"))
    return survey(run.data, scale, recipe.held_out, side, saved_fingerprint)


def _make_pool(run: Run, folder: Folder) -> Pool:
    recipe = run.recipe
    stream = TileStream(folder, seed=(recipe.seed, processes.rank()))
    if run.inputs:
        return PairPool(stream, recipe.pool, recipe.net.scale, run.device)
    if run.uses_cpu_batches:
        return cpu.DegradedPool(stream, recipe)
    return TruthPool(stream, recipe.pool, run.device)
