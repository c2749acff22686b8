"""The Robustness view: scores as the damage changes. Points come coarse ones first, and are remembered."""

from collections.abc import Generator
from dataclasses import replace
from itertools import product

import numpy as np

from sr.analysis.protocols import DAMAGES
from sr.analysis.scores import METRICS, has_lpips, measure
from sr.analysis.study import restore_task
from sr.errors import SettingError
from sr.inference.degrade import Degradation
from sr.inference.progress import Progress, Task, portion
from sr.ui.lab.experiment import (
    HAS_TRUTH,
    Contender,
    Experiment,
    experiment_of,
    model_of,
    model_options,
    rivals_of,
    scores,
    study,
)
from sr.ui.lab.frequencies import compared, rivals_menu
from sr.ui.layout import Group, Node, Option, Panel, Text, fields, menu, pair
from sr.ui.memo import remembered
from sr.ui.site import Choice, Site
from sr.ui.state import State
from sr.views.figure import Figure
from sr.views.robustness import TRAINED_ON, blurs_figure, curves_plot, trade_figure

SIDE = 64  # of the input, at most: a curve takes many runs
SWEEPS = {"sigma": ("Blur", 9), "noise": ("Noise", 11), "jpeg": ("JPEG quality", 9)}  # and the number of points
SIGMAS = 0, 1, 2, 3, 4
ABOUT = (
    "A blind model is not told the damage, so what matters is how it holds up as that changes. Click a point to try it."
)

Filling = Generator[Progress | Figure, None, Figure]


def layout(site: Site) -> list[Node]:
    metrics = [Option(name, metric.title) for name, metric in METRICS.items() if name != "lpips" or has_lpips()]
    sweeps = [Option(key, label) for key, (label, _) in SWEEPS.items()]
    nodes: list[Node] = [
        Text(ABOUT),
        Panel("curves", "figure", curves),
        fields(menu("sweep", "Damage", "sigma", sweeps), menu("metric", "Score", "psnr", metrics)),
        rivals_menu(site),
        pair(
            [
                Panel("blurs", "figure", blurs),
                fields(menu("versus", "The model to subtract", "photo", model_options(site))),
            ],
            [Panel("trade", "figure", trade)] if has_lpips() else [],
        ),
    ]
    return [
        Group("stack", nodes, HAS_TRUTH),
        Group("stack", [Text("Curves need a truth: untick “Already small”.")], {"small": True}),
    ]


def smaller(state: State) -> tuple[Experiment, Degradation]:
    experiment = experiment_of(state)
    if experiment.degradation is None:
        raise SettingError("curves need a truth")
    region = replace(experiment.region, side=min(experiment.region.side, SIDE * experiment.scale))
    return replace(experiment, region=region), experiment.degradation


@remembered
def point(experiment: Experiment, choice: Choice, metric: str) -> Task[float]:
    subject = yield from study(experiment)
    pixels = (yield from restore_task(subject, choice.options)).pixels
    return measure(pixels, pixels if subject.truth is None else subject.truth, [metric])[metric]


def coarseness(index: int, count: int) -> int:
    """The ends come first, then the middle, then the quarters."""
    return -count if index in (0, count - 1) else -(index & -index)


def curves(state: State) -> Filling:
    (experiment, now), damage, metric = smaller(state), DAMAGES[state["sweep"]], state["metric"]
    choices, count, seed = compared(state), SWEEPS[state["sweep"]][1], state["seed"]
    xs, points = np.linspace(*damage.span, count).tolist(), {choice.label: dict[float, float]() for choice in choices}
    seen = {choice.label: choice.options.open(experiment.scale)[0].trained_on for choice in choices}
    width, height = (yield from study(experiment)).size
    caption = f"Scored on the region's middle {width} × {height} pixels. The dashed line is the setting. {TRAINED_ON}"
    order = list(product(choices, sorted(range(count), key=lambda index: coarseness(index, count))))

    def figure() -> Figure:
        plot = curves_plot(damage, metric, points, seen, damage.span, damage.of(now))
        return Figure(f"robustness-{state['sweep']}", "How each model holds up", [plot], caption)

    for number, (choice, index) in enumerate(order, 1):
        damaged = replace(experiment, degradation=damage.at(now, xs[index]), seed=seed)
        points[choice.label][xs[index]] = yield from portion(
            point(damaged, choice, metric), (number - 1) / len(order), number / len(order)
        )
        yield figure()
    return figure()


def blurs(state: State) -> Filling:
    (experiment, now), metric = smaller(state), state["metric"]
    first, second = model_of(state), state.site.choice(state["versus"])
    gaps = np.full((len(SIGMAS),) * 2, np.nan)
    cells = sorted(np.ndindex(gaps.shape), key=lambda cell: max(coarseness(index, len(SIGMAS)) for index in cell))
    for number, (y, x) in enumerate(cells, 1):
        damaged, done = (
            replace(experiment, degradation=replace(now, sigma_x=SIGMAS[x], sigma_y=SIGMAS[y])),
            number / gaps.size,
        )
        gaps[y, x] = (yield from portion(point(damaged, first, metric), done, done)) - (
            yield from portion(point(damaged, second, metric), done, done)
        )
        yield blurs_figure(first.label, second.label, metric, SIGMAS, gaps)
    return blurs_figure(first.label, second.label, metric, SIGMAS, gaps)


def trade(state: State) -> Task[Figure]:
    experiment, points = experiment_of(state), {}
    for contender in list[Contender]([*compared(state), *rivals_of(state)]):
        points[contender.label] = yield from scores(experiment, contender, ("psnr", "lpips"))
        yield Progress(0, "LPIPS")
    return trade_figure(points)
