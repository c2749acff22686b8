"""The training loop, which is the same for every network."""

import math
import time

from torch import Tensor

from sr.models.names import FILE_NAME
from sr.nets import build

from . import processes
from .architectures import architecture_of
from .console import progress, say
from .folder import Folder
from .learner import Learner
from .outputs import Diverged, Reporter, describe_gain, load_saved_run
from .pool import Pool
from .run import Run, open_data
from .schedule import next_round
from .seeding import reseed
from .start import load_start
from .state import History

SECONDS_BETWEEN_REPORTS = 120  # this is about the most work that a kill can lose


def train_model(run: Run) -> None:
    """Train one model, and say where it is and what a fine-tune gained."""
    with open_data(run) as (folder, pool):
        history = train(run, folder, pool)
    say(f"done: {run.out / FILE_NAME}")
    if history.start_scores:
        say(describe_gain(history.start_scores, history.scores[-1], run.start_name, len(folder.held_out)))


def train(run: Run, folder: Folder, pool: Pool) -> History:
    """Take a run to the end of its budget, from the last report in its folder if there is one."""
    saved_run = load_saved_run(run, folder) if processes.is_leader() else (History(), {})
    history, saved = processes.broadcast(saved_run)
    learner = _make_learner(run, pool, history, saved)
    reporter = Reporter(run, folder, history, saved) if processes.is_leader() else None
    if reporter and run.start and not saved:
        reporter.score_start(learner.net, learner.device)

    recipe = run.recipe
    budget = run.budget(folder)
    reported_seconds = history.seconds
    reported_parts = int(budget.spent(history) * recipe.reports)
    with progress() as show:
        while True:
            learner.recipe = run.recipe_at(budget.spent(history))
            rates = next_round(learner.recipe, budget, history, from_scratch=not run.start)
            if not rates:
                break
            loss = _train_one_round(run, learner, history, rates)
            spent = budget.spent(history)
            show(spent, f"step {history.step:,}, loss {loss:.5f}")

            parts = int(spent * recipe.reports)
            is_due = parts > reported_parts or history.seconds > reported_seconds + SECONDS_BETWEEN_REPORTS
            if reporter and is_due and spent < 1:
                reporter.report(learner)
                reported_seconds = history.seconds
                reported_parts = parts
    if reporter:
        reporter.report(learner)
    return history


def _make_learner(run: Run, pool: Pool, history: History, saved: dict[str, Tensor]) -> Learner:
    """Fill the pool, and make the learner: from the saved state, from the starting model, or from scratch."""
    recipe = run.recipe
    architecture = architecture_of(recipe)
    reseed(recipe.seed)
    start = None if saved else run.start
    net = load_start(start, recipe.net, architecture.convert) if start else build(recipe.net)
    pool.advance(history.step * recipe.batch)
    if not run.start and not saved:
        architecture.initialise(net, pool, recipe)
    learner = Learner(net, recipe, pool)
    if saved:
        learner.restore(saved)
        say(f"resuming from step {history.step:,}")
    return learner


def _train_one_round(run: Run, learner: Learner, history: History, rates: list[float]) -> float:
    """Take a step at each rate, add the round to the history, and return its mean loss."""
    began = time.monotonic()
    # A round's tiles and random numbers follow from its first step alone, so a resumed run meets the same ones.
    learner.pool.advance(history.step * run.recipe.batch)
    reseed(run.recipe.seed, processes.rank(), history.step)
    loss = learner.take_round(rates)
    # All processes go by the leader's clock, so that they stop at the same step.
    seconds = processes.broadcast(time.monotonic() - began)
    history.add_round(len(rates), seconds, loss)
    if not math.isfinite(loss):
        raise Diverged(history.step)
    return loss
