"""From a model to a paper's table, curves and comparison figure."""

from sr.bench.comparison import figure
from sr.bench.scoring import evaluate

__all__ = ["evaluate", "figure"]
