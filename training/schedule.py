"""How long a run is, and the learning rate along it."""

import math
from dataclasses import dataclass

from training.recipes import Recipe
from training.state import History

WARM_UP_STEPS = 150
RISING_SHARE = 0.1  # of a run, after which the linear schedule falls
COSINE_FLOOR = 1e-3  # FreqNet's paper goes from 1e-4 to 1e-7


@dataclass(frozen=True)
class Budget:
    """So many steps, or so many seconds of them."""

    steps: float = math.inf
    seconds: float = math.inf

    def spent(self, history: History, ahead: int = 0) -> float:
        """The share that is used, or that will be after `ahead` more steps at the pace so far."""
        pace = history.seconds / max(1, history.step)
        return max((history.step + ahead) / self.steps, (history.seconds + ahead * pace) / self.seconds)


def next_round(recipe: Recipe, budget: Budget, history: History, from_scratch: bool = True) -> list[float]:
    """The rates of the steps to take before the host next looks at the run, and SOAP renews its bases."""
    step = history.step
    # One step gives the pace, and the bases change fastest early on.
    every = 1 if step == 0 else 10 if step < 200 else 25
    shares = (budget.spent(history, ahead) for ahead in range(every - step % every))
    return [rate_at(recipe, step + ahead, spent, from_scratch) for ahead, spent in enumerate(shares) if spent < 1]


def rate_at(recipe: Recipe, step: int, spent: float, from_scratch: bool = True) -> float:
    """The rate for `step`, counted from 0, when the share `spent` of the budget is used."""
    periods, phase = divmod(spent * recipe.epochs / recipe.period, 1)
    match recipe.schedule:
        case "halving":
            return recipe.rate * 0.5**periods
        case "cosine":
            return recipe.rate * (COSINE_FLOOR + (1 - COSINE_FLOOR) * (1 + math.cos(math.pi * phase)) / 2)
        case "linear":
            # A short run hurries its warm-up, unless it has trained weights, which SOAP's first steps would wreck.
            warm = max((step + 1) / WARM_UP_STEPS, spent / RISING_SHARE if from_scratch else 0)
            return recipe.rate * min(1, warm) * min(1, (1 - spent) / (1 - RISING_SHARE))
