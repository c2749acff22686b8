"""The training loop, for every network."""

import math
import time

from sr.nets import build

from . import processes
from .architectures import architecture_of
from .console import progress, say
from .folder import Folder
from .learner import Learner
from .outputs import Diverged, report, saved_run
from .pool import Pool
from .run import Run
from .schedule import next_round
from .seeding import reseed
from .start import load_start
from .state import History
from .validation import draw_validation

REPORT_SECONDS = 120  # about the most that a kill can lose


def train(run: Run, folder: Folder, pool: Pool) -> History:
    """Take the run to the end of its budget, from wherever its folder says that it stopped."""
    recipe, budget, leads = run.recipe, run.budget(folder), processes.rank() == 0
    learner, history = prepared(run, folder, pool)
    validation = draw_validation(folder.held_out, recipe)
    reported_seconds, reported_part = history.seconds, int(budget.spent(history) * recipe.reports)

    with progress() as show:
        while rates := next_round(run.recipe_at(0), budget, history, from_scratch=not run.start):
            learner.recipe = run.recipe_at(budget.spent(history))
            began = time.monotonic()
            # A round's tiles and random numbers follow from its first step alone, so a resumed run meets the same.
            pool.advance(history.step * recipe.batch)
            reseed(recipe.seed, processes.rank(), history.step)
            loss = learner.take_round(rates)
            history.add_round(len(rates), processes.broadcast(time.monotonic() - began), loss)
            if not math.isfinite(loss):
                raise Diverged(history.step)

            spent = budget.spent(history)
            show(spent, f"step {history.step:,}, loss {loss:.5f}")
            part = int(spent * recipe.reports)
            if leads and spent < 1 and (part > reported_part or history.seconds > reported_seconds + REPORT_SECONDS):
                report(run, folder, history, learner, validation)
                reported_seconds, reported_part = history.seconds, part

    if leads:
        report(run, folder, history, learner, validation)
    return history


def prepared(run: Run, folder: Folder, pool: Pool) -> tuple[Learner, History]:
    recipe, architecture = run.recipe, architecture_of(run.recipe)
    history, saved = processes.broadcast(saved_run(run, folder) if processes.rank() == 0 else (History(), {}))
    reseed(recipe.seed)
    net = load_start(run.start, recipe.net, architecture.convert) if run.start and not saved else build(recipe.net)
    pool.advance(history.step * recipe.batch)
    if not (run.start or saved):
        architecture.initialise(net, pool, recipe)
    learner = Learner(net, recipe, pool)
    if saved:
        learner.restore(saved)
        say(f"resuming from step {history.step:,}")
    return learner, history
