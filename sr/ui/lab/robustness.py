"""The Robustness view: scores as the damage changes. The coarse points come first, and all are cached."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial

import numpy as np

from sr.analysis.protocols import SWEEPS, Sweep
from sr.analysis.region import box_around
from sr.analysis.sample import restore_task
from sr.analysis.scores import METRICS, measure
from sr.errors import SettingError
from sr.inference.degrade import Degradation
from sr.inference.description import Box, Description
from sr.inference.progress import Progress, Task, subtask
from sr.inference.setup import load_model
from sr.nets.network import TrainingRange
from sr.options import Options
from sr.ui.cache import cached_task
from sr.ui.lab.choices import chosen_model, compared_models, compared_models_control, model_options, uploaded_results
from sr.ui.lab.compare import SLOW_METRICS
from sr.ui.lab.experiment import (
    HAS_TRUTH,
    Experiment,
    Method,
    read_experiment,
    result_of,
    results_of,
    sample_of,
    scores_of,
)
from sr.ui.layout import Node, Option, Panel, Text, fields, menu, side_by_side, stack
from sr.ui.site import Site
from sr.ui.state import State
from sr.views.figure import Figure
from sr.views.robustness import blurs_figure, crop_figure, curves_plot, trade_figure

CROP_SIDE = 64  # of the input, at most, because a curve takes many runs
POINTS = {"sigma": 9, "noise": 11, "jpeg": 7}
SIGMAS = 0, 1, 2, 3, 4
ABOUT = "A blind model is not told the damage, so what matters is how it holds up as that changes."

Filling = Generator[Progress | Figure, None, Figure]  # a task that also yields its figure as that fills


def layout(site: Site) -> list[Node]:
    metrics = [Option(name, metric.title) for name, metric in METRICS.items() if metric.is_available]
    sweeps = [Option(kind, sweep.name) for kind, sweep in SWEEPS.items()]
    subtracted = menu("subtracted_model", "The model to subtract", "photo", model_options(site), link="versus")
    trades = [Panel(f"trade-{name}", "figure", partial(trade, metric=name)) for name in SLOW_METRICS]
    blur_table: list[Node] = [fields(subtracted), Panel("blurs", "figure", blurs)]
    view = stack(
        Text(ABOUT),
        fields(menu("sweep", "Damage", "sigma", sweeps), menu("metric", "Score", "psnr", metrics)),
        stack(compared_models_control(site), summary="Models to compare"),
        side_by_side([Panel("curves", "figure", curves)], [Panel("crop", "figure", scored_crop)], "wide-left"),
        side_by_side(blur_table, trades) if trades else stack(*blur_table),
        when=HAS_TRUTH,
    )
    return [view, stack(Text("Curves need a truth: untick “Already small”."), when={"already_small": True})]


def _middle(state: State) -> tuple[Experiment, Degradation]:
    """Return the experiment on the middle of the region alone, and its degradation."""
    experiment = read_experiment(state)
    if experiment.degradation is None:
        raise SettingError("curves need a truth")
    region, scale = experiment.input_box, experiment.scale
    inner = box_around(region.width // 2, region.height // 2, CROP_SIDE, (region.width, region.height))
    crop = Box(region.left + inner.left, region.top + inner.top, inner.width, inner.height)
    return replace(experiment, region=Box(*(edge * scale for edge in crop))), experiment.degradation


@cached_task
def _score(experiment: Experiment, options: Options, metric: str) -> Task[tuple[float, Description]]:
    """Score one run. Only the figure is cached, and not the pixels."""
    sample = yield from sample_of(experiment)
    result = yield from restore_task(sample, options)
    return measure(result.pixels, sample.truth, {metric: METRICS[metric]})[metric], result.description


def _fineness(index: int, count: int) -> int:
    """Rank the points of a curve so that its ends come first, then its middle, then its quarters."""
    if index in (0, count - 1):
        return -count
    largest_power_of_two_dividing = index & -index
    return -largest_power_of_two_dividing


def _varied_input(experiment: Experiment, degradation: Degradation, sweep: Sweep) -> str:
    """Describe the crop, and those steps of its degradation that stay the same along the sweep."""
    rest = sweep.at(degradation, sweep.none)
    return f"{experiment.path.name}, {experiment.region}: {sweep.name.lower()} as shown, with {rest}"


def curves(state: State) -> Filling:
    experiment, degradation = _middle(state)
    experiment = replace(experiment, seed=state["seed"])
    sweep, metric, models = SWEEPS[state["sweep"]], state["metric"], compared_models(state)
    count = POINTS[sweep.kind]
    xs = np.linspace(*sweep.span, count).tolist()
    marker = sweep.value_in(degradation)
    caption = f"The scores are of the region's middle, {experiment.region}. "
    if marker is None:
        caption += "The curves are of round blurs, so the present one, which is not round, lies on none of them."
    else:
        caption += "The dashed line is the present setting."

    points: dict[str, dict[float, float]] = {}
    sources: dict[str, Description] = {}
    trained_on: dict[str, TrainingRange | None] = {}

    def figure() -> Figure:
        return Figure(
            f"robustness-{sweep.kind}",
            "How each model holds up",
            [curves_plot(sweep, METRICS[metric], points, trained_on, sweep.span, marker)],
            caption,
            list(sources.values()),
            _varied_input(experiment, degradation, sweep),
            hint="Click a point to see its pictures.",
        )

    order = [
        (options, index) for options in models for index in sorted(range(count), key=lambda i: _fineness(i, count))
    ]
    for number, (options, index) in enumerate(order):
        damaged = replace(experiment, degradation=sweep.at(degradation, xs[index]))
        task = subtask(_score(damaged, options, metric), number / len(order), (number + 1) / len(order), "scoring")
        score, description = yield from task
        # One curve, even if `adapt` is declined at some of its points.
        description = replace(description, modes=options.modes) if options.adapt else description
        sources[description.label] = description
        trained_on[description.label] = load_model(options, experiment.scale).trained_on
        points.setdefault(description.label, {})[xs[index]] = score
        yield figure()
    return figure()


def scored_crop(state: State) -> Task[Figure]:
    """Show where the scored crop lies, and what each model makes of it at the present setting."""
    experiment, _ = _middle(state)
    region = yield from sample_of(read_experiment(state))
    results = yield from results_of(experiment, *compared_models(state))
    return crop_figure(region, (yield from sample_of(experiment)), results)


def blurs(state: State) -> Filling:
    experiment, degradation = _middle(state)
    metric, first = state["metric"], chosen_model(state)
    second = state.site.options_for(state["subtracted_model"])
    if second == first:  # which would leave nothing but zeros
        second = state.site.options_for("quick" if first.title == "bicubic" else "bicubic")
    made_from = _varied_input(experiment, degradation, SWEEPS["sigma"])
    if degradation.angle:
        made_from += f", the blurs turned by {degradation.angle:g}°"

    gaps = np.full((len(SIGMAS), len(SIGMAS)), np.nan)
    cells = sorted(np.ndindex(gaps.shape), key=lambda cell: max(_fineness(index, len(SIGMAS)) for index in cell))
    for number, (row, column) in enumerate(cells, 1):
        damaged = replace(experiment, degradation=replace(degradation, sigma_x=SIGMAS[column], sigma_y=SIGMAS[row]))
        done = number / gaps.size
        score, described = yield from subtask(_score(damaged, first, metric), done, done, "scoring")
        other_score, other = yield from subtask(_score(damaged, second, metric), done, done, "scoring")
        gaps[row, column] = score - other_score
        figure = blurs_figure(described, other, METRICS[metric], SIGMAS, gaps, made_from)
        yield figure
    return figure


def trade(state: State, metric: str) -> Task[Figure]:
    """Plot a perceptual metric against PSNR, on the whole region."""
    experiment = read_experiment(state)
    points = {}
    methods: list[Method] = [*compared_models(state), *uploaded_results(state)]
    for method in methods:
        scores = yield from scores_of(experiment, method, ("psnr", metric))
        result = yield from result_of(experiment, method)
        points[result.description] = scores["psnr"], scores[metric]
        yield Progress(0, METRICS[metric].title)
    return trade_figure(METRICS["psnr"], METRICS[metric], points)
