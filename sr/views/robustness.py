"""How scores change with the damage, and how two kinds of score trade against each other."""

from collections.abc import Mapping, Sequence

import numpy as np

from sr.analysis.protocols import Damage
from sr.analysis.scores import METRICS
from sr.models.model import Coverage
from sr.views.figure import Bar, Figure, Heat, Line, Plot, colour_of, symmetric

TRAINED_ON = "The bar under the curves is the range that each model was trained on, where that is known."


def axis_label(metric: str) -> str:
    row = METRICS[metric]
    return row.title + f", in {row.unit}" * bool(row.unit) + ("" if row.higher_is_better else " (lower is better)")


def curves_plot(
    damage: Damage,
    metric: str,
    curves: Mapping[str, Mapping[float, float]],
    trained_on: Mapping[str, Coverage | None],
    span: tuple[float, float],
    marker: float | None = None,
) -> Plot:
    """`curves` holds each model's score at each strength of the damage."""
    lines = []
    for name, points in curves.items():
        low, high = damage.seen(seen) if (seen := trained_on.get(name)) else (1, 0)
        low, high, xs = max(low, span[0]), min(high, span[1]), sorted(points)
        lines.append(Line(name, xs, [points[x] for x in xs], colour_of(name), (low, high) if low <= high else None))
    return Plot(damage.label, axis_label(metric), lines, span, marker, damage.fields)


def blurs_figure(first: str, second: str, metric: str, sigmas: Sequence[float], gaps: np.ndarray) -> Figure:
    """`gaps` (σy, σx) are the first model's score minus the second's."""
    row, labels = METRICS[metric], [f"{sigma:g}" for sigma in sigmas]
    bar = Bar(symmetric(np.nan_to_num(gaps), percentile=100), f"{row.unit} of {row.title}".removeprefix(" of "))
    picks = {(y, x): {"sigma_x": sigmas[x], "sigma_y": sigmas[y]} for y, x in np.ndindex(gaps.shape)}
    heat = Heat(gaps, bar, labels, labels, "σy \\ σx", min(3, row.digits), picks)
    caption = f"Red is where {first} has the higher {row.title}, and blue where {second} has."
    return Figure("blurs", f"{first} minus {second}, blur by blur", [heat], caption)


def trade_figure(scores: Mapping[str, Mapping[str, float]]) -> Figure:
    lines = [Line(name, [own["psnr"]], [own["lpips"]], colour_of(name)) for name, own in scores.items()]
    caption = "To the right is closer to the truth, and lower looks more like it. " + " ".join(
        f"{name}: LPIPS {METRICS['lpips'].text(own['lpips'])}." for name, own in scores.items()
    )
    return Figure(
        "trade", "Looking right, and being right", [Plot(axis_label("psnr"), axis_label("lpips"), lines)], caption
    )
