"""Work out how far along a run is, and its learning rate there."""

import math
from dataclasses import dataclass

from .recipes import Recipe
from .state import History

WARM_UP_STEPS = 150
DECAY_START = 0.1  # the share of a run after which the linear schedule falls
COSINE_FLOOR = 1e-3  # FreqNet's paper goes from 1e-4 to 1e-7


@dataclass(frozen=True)
class Budget:
    """The length of a run, in steps or in seconds spent on steps."""

    steps: float = math.inf
    seconds: float = math.inf

    def spent(self, history: History, ahead: int = 0) -> float:
        """Return the share that is used, or that will be after `ahead` more steps at the pace so far."""
        seconds_per_step = history.seconds / max(1, history.step)
        share_of_steps = (history.step + ahead) / self.steps
        share_of_seconds = (history.seconds + ahead * seconds_per_step) / self.seconds
        return max(share_of_steps, share_of_seconds)


def next_round(recipe: Recipe, budget: Budget, history: History, from_scratch: bool = True) -> list[float]:
    """Return the learning rate of each step of the next round. The list is empty when the budget is spent.

    A round is the steps that are queued at once. Between rounds, the loss is read and SOAP's bases are refreshed.
    """
    if history.step == 0:
        interval = 1  # one step gives the pace
    elif history.step < 200:
        interval = 10  # the bases change fastest early on
    else:
        interval = 25
    rates = []
    for ahead in range(interval - history.step % interval):
        spent = budget.spent(history, ahead)
        if spent < 1:
            rates.append(rate_at(recipe, history.step + ahead, spent, from_scratch))
    return rates


def rate_at(recipe: Recipe, step: int, spent: float, from_scratch: bool = True) -> float:
    """Return the learning rate for `step`, counted from 0, when the share `spent` of the budget is used."""
    periods, phase = divmod(spent * recipe.epochs / recipe.period, 1)
    match recipe.schedule:
        case "halving":
            return recipe.rate * 0.5**periods
        case "cosine":
            return recipe.rate * (COSINE_FLOOR + (1 - COSINE_FLOOR) * (1 + math.cos(math.pi * phase)) / 2)
        case "linear":
            warm_up = (step + 1) / WARM_UP_STEPS
            # A short run hurries its warm-up, unless it has trained weights, which SOAP's first steps would wreck.
            if from_scratch:
                warm_up = max(warm_up, spent / DECAY_START)
            decay = (1 - spent) / (1 - DECAY_START)
            return recipe.rate * min(1, warm_up) * min(1, decay)
