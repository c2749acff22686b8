"""The papers' ablations: variants of one recipe, each trained on the same budget and scored on held-out tiles."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace

from torch import nn

import sr
from sr.atomic import whole_file
from sr.errors import SettingError
from sr.models.names import FILE_NAME

from . import processes
from .architectures import architecture_of
from .command import execute
from .console import say
from .loop import train
from .outputs import in_the_way
from .run import Run, opened
from .settings import override

TABLE_FILE = "table.md"
SIGNATURE = "for each variant, on"  # by which an earlier table is known


def ablate(run: Run) -> None:
    """Train the variants of a recipe that its paper compares, each in a folder under --out, and tabulate them."""
    if run.start:
        raise SettingError("an ablation trains every variant from scratch, so it takes no --start")
    architecture, table_file = architecture_of(run.recipe), run.out / TABLE_FILE
    if not (variants := architecture.variants):
        raise SettingError(f"{run.name} has no paper, and so no ablations")
    if os.path.lexists(table_file) and not (table_file.is_file() and SIGNATURE.encode() in table_file.read_bytes()):
        raise in_the_way(table_file)
    with opened(run) as (folder, pool):
        for name, changes in variants.items():
            say(f"{name}: {' '.join(changes)}")
            train(replace(run, recipe=override(run.recipe, changes), out=run.out / name), folder, pool)
    if processes.rank():
        return
    scale = run.recipe.net.scale
    nets: dict[str, nn.Module] = {name: sr.load(run.out / name / FILE_NAME, scale) for name in variants}
    nets["bicubic"] = sr.load("bicubic", scale)
    table = architecture.table(nets, folder.held_out, scale, pool.tiles.device)
    last = run.recipe_at(1)
    budget = f"{run.minutes:g} minutes" if run.minutes else f"{run.budget(folder).steps:,} steps"
    text = (
        f"{table}\n\n`{run.name}`, {run.recipe.net.width} channels wide, from scratch: {budget} {SIGNATURE} "
        f"batches of {last.batch * processes.count()} patches of {last.patch} × {last.patch} at the end, "
        f"seed {run.recipe.seed}. Scored on {len(folder.held_out)} held-out tiles.\n"
    )
    with whole_file(table_file) as temporary:
        temporary.write_text(text, encoding="utf-8")
    say(f"\n{text}")


def main(arguments: Sequence[str] | None = None) -> int:
    return execute(ablate, "python -m training.ablate", arguments)


if __name__ == "__main__":
    sys.exit(main())
