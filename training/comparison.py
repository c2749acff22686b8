"""Run a paper's ablation: train the variants of one recipe on the same budget, and compare them in a table."""

import os
from dataclasses import replace

import numpy as np
from torch import nn

import sr
from sr.atomic import whole_file
from sr.errors import SettingError
from sr.models.names import FILE_NAME

from . import processes
from .architectures import architecture_of, check_recipe
from .console import say
from .folder import Folder
from .loop import train
from .outputs import FileInTheWay
from .run import Run, open_data
from .settings import override
from .tiles import convert_depth

TABLE_FILE = "table.md"
TABLE_SIGNATURE = "for each variant, on"  # these words tell an earlier table of ours from someone else's file


def train_variants(run: Run) -> None:
    """Train each variant in a folder of its own under `run.out`, and write the table of their scores."""
    if run.start:
        raise SettingError("an ablation trains every variant from scratch, so it takes no --start")
    if run.inputs:
        raise SettingError("an ablation is scored on its paper's degradation, so it takes no --inputs")
    changes_by_name = architecture_of(run.recipe).variants
    variants = {}
    for name, changes in changes_by_name.items():
        variants[name] = replace(run, recipe=override(run.recipe, changes), out=run.out / name)
        check_recipe(variants[name].recipe)
    if not variants:
        raise SettingError(f"{run.name} has no paper, and so no ablations")
    table_path = run.out / TABLE_FILE
    if os.path.lexists(table_path):
        is_ours = table_path.is_file() and TABLE_SIGNATURE.encode() in table_path.read_bytes()
        if not is_ours:
            raise FileInTheWay(table_path)

    # All variants share the pictures, and the first one's saved state says which a resumed ablation began with.
    first_variant = next(iter(variants.values()))
    with open_data(first_variant) as (folder, pool):
        for name, changes in changes_by_name.items():
            say(f"{name}: {' '.join(changes)}")
            train(variants[name], folder, pool)
    if not processes.is_leader():
        return
    text = f"{_tabulate(run, folder)}\n\n{_describe_budget(run, folder)}\n"
    with whole_file(table_path) as temporary:
        temporary.write_text(text, encoding="utf-8")
    say(f"\n{text}")


def _tabulate(run: Run, folder: Folder) -> str:
    """Score the saved variants and bicubic on the held-out tiles, in 8 bits as the papers do."""
    architecture = architecture_of(run.recipe)
    scale = run.recipe.net.scale
    nets: dict[str, nn.Module] = {name: sr.load(run.out / name / FILE_NAME, scale) for name in architecture.variants}
    nets["bicubic"] = sr.load("bicubic", scale)
    return architecture.table(nets, convert_depth(folder.held_out, np.dtype(np.uint8)), scale, run.device)


def _describe_budget(run: Run, folder: Folder) -> str:
    last = run.recipe_at(1)
    budget = f"{run.minutes:g} minutes" if run.minutes else f"{run.budget(folder).steps:,} steps"
    return (
        f"`{run.name}`, {run.recipe.net.width} channels wide, from scratch: {budget} {TABLE_SIGNATURE} "
        f"batches of {last.batch * processes.count()} patches of {last.patch} × {last.patch} at the end, "
        f"seed {run.recipe.seed}. Scored on {len(folder.held_out)} held-out tiles."
    )
