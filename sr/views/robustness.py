"""How scores change with the damage, and how two kinds of score trade against each other."""

from collections.abc import Mapping, Sequence

import numpy as np

from sr.analysis.protocols import Sweep
from sr.analysis.sample import Result, Sample
from sr.analysis.scores import Metric
from sr.inference.description import Description
from sr.nets.network import TrainingRange
from sr.views.compare import scored_images
from sr.views.figure import ColourBar, Figure, Gallery, HeatTable, Image, Line, Plot, model_colour, symmetric_norm


def axis_label(metric: Metric) -> str:
    label = f"{metric.title}, in {metric.unit}" if metric.unit else metric.title
    return f"{label} (lower is better)" if metric.higher_is_better is False else label


def curves_plot(
    sweep: Sweep,
    metric: Metric,
    curves: Mapping[str, Mapping[float, float]],
    trained_on: Mapping[str, TrainingRange | None],
    span: tuple[float, float],
    marker: float | None = None,
) -> Plot:
    """Plot `curves`, which holds each model's score at each strength of the damage."""
    lines = []
    for name, points in curves.items():
        xs = sorted(points)
        note = sweep.training_note(trained_on.get(name))
        lines.append(Line(name, xs, [points[x] for x in xs], model_colour(name), note))
    return Plot(sweep.label, axis_label(metric), lines, span, marker, sweep.fields, sweep.name, metric.unit)


def crop_figure(region: Sample, crop: Sample, results: Sequence[Result]) -> Figure:
    """Show where the scored crop lies in the region, its input, and each model's result for it."""
    outer, inner = region.description.crop, crop.description.crop
    assert outer and inner and region.truth is not None and crop.truth is not None
    box = inner._replace(left=inner.left - outer.left, top=inner.top - outer.top)
    images = [Image("The crop, in the region", region.truth, boxes=[box]), Image("Its input", crop.low)]
    images += scored_images({result.label: result.pixels for result in results}, crop.truth)
    caption = f"The degradation is {crop.description.degradation}. The scores are PSNR, on RGB."
    return Figure(
        "crop", "The present setting", [Gallery(images, 3)], caption, [result.description for result in results]
    )


def blurs_figure(
    first: Description, second: Description, metric: Metric, sigmas: Sequence[float], gaps: np.ndarray, made_from: str
) -> Figure:
    """Show `gaps` (σy, σx), which are the first model's score minus the second's."""
    labels = [f"{sigma:g}" for sigma in sigmas]
    unit = f"{metric.unit} of {metric.title}" if metric.unit else metric.title
    table = HeatTable(
        gaps.copy(),
        ColourBar(symmetric_norm(np.nan_to_num(gaps, posinf=0, neginf=0), percentile=100), unit),
        rows=labels,
        columns=labels,
        corner="σy \\ σx",
        names=[[f"σx {across}, σy {down}" for across in labels] for down in labels],
        digits=min(3, metric.digits),
        picks={(y, x): {"sigma_x": sigmas[x], "sigma_y": sigmas[y]} for y, x in np.ndindex(gaps.shape)},
    )
    return Figure(
        "blurs",
        f"{first.label} minus {second.label}, blur by blur",
        [table],
        f"Red is where {first.label} has the higher {metric.title}, and blue is where {second.label} has.",
        [first, second],
        made_from,
        hint="Click a cell to try that blur.",
    )


def trade_figure(across: Metric, up: Metric, points: Mapping[Description, tuple[float, float]]) -> Figure:
    """Plot each result's two scores against each other."""
    lines = [Line(source.label, [x], [y], model_colour(source.label)) for source, (x, y) in points.items()]
    scores = " ".join(f"{source.label}: {up.title} {up.text(y)}." for source, (_, y) in points.items())
    return Figure(
        "trade",
        "Looking right, and being right",
        [Plot(axis_label(across), axis_label(up), lines, x_name=across.title)],
        f"To the right is closer to the truth, and lower looks more like it. {scores}",
        list(points),
    )
