"""The Ablation view."""

from functools import partial

from sr.analysis.ablation import cases, costs_task
from sr.analysis.inspection import STRONGEST_WARP, inspect_task
from sr.inference.progress import Task
from sr.ui.lab.experiment import analysed, experiment_of, model_of, result, scored_slider, study
from sr.ui.lab.maps import needing_maps
from sr.ui.layout import Control, Node, Panel, Text, fields, pair, slider
from sr.ui.site import Choice, Site
from sr.ui.state import State
from sr.ui.widgets import Value
from sr.views.ablation import cases_figure, costs_figure
from sr.views.figure import Figure

STRENGTH = "At 0 each map is frozen at its median: the shifted copies stay, and only what follows the picture is lost."
SWITCHES = "The paper's ablation is harsher: a copy that is switched off counts as zero."


def layout(site: Site) -> list[Node]:
    strength = fields(slider("warp", "Strength of the warp", 1, 0, STRONGEST_WARP, 0.1))
    nodes: list[Node] = [
        pair(
            [Panel("ablation-slider", "slider", against_intact)],
            [strength, Text(STRENGTH), Text(SWITCHES), Panel("switches", "switches", shape)],
        ),
        Panel("cases", "figure", paper_cases),
        pair([Panel("costs", "figure", partial(costs, False))], [Panel("frozen", "figure", partial(costs, True))]),
    ]
    return [Control("off", ""), *needing_maps("ablation-note", nodes)]


def switched_off(state: State, choice: Choice) -> str:
    """Those of the switches that this model has."""
    switches = choice.options.open(state["scale"])[0].switches
    return ",".join(name for name in switches if "." in name and name in state["off"].split(","))


def shape(state: State) -> Value:
    modules, maps = model_of(state).plain.options.open(state["scale"])[0].maps or (0, 0)
    return {"modules": modules, "maps": maps}


def against_intact(state: State) -> Task[Value]:
    experiment, choice, strength = experiment_of(state), model_of(state).plain, state["warp"]
    off, intact = switched_off(state, choice), (yield from result(experiment, choice))
    if strength == 1:
        changed = yield from result(experiment, choice.without(off))
    else:
        changed = (
            (yield from analysed(inspect_task, experiment, choice.without(off), strength, False)).results[-1].frames[0]
        )
    changes = [f"warp {strength:g}"] * (strength != 1) + [f"without {off.replace(',', ', ')}"] * bool(off)
    label = ", ".join(changes).capitalize() or "Nothing changed"
    return scored_slider((yield from study(experiment)), (f"{choice.name}, intact", intact), (label, changed))


def paper_cases(state: State) -> Task[Figure]:
    experiment, choice, results = experiment_of(state), model_of(state).plain, {}
    for case, off in cases((choice.options.open(experiment.scale)[0].maps or (0, 0))[1]).items():
        results[case] = yield from result(experiment, choice.without(off))
    return cases_figure(results, (yield from study(experiment)).truth)


def costs(frozen: bool, state: State) -> Task[Figure]:
    return costs_figure((yield from analysed(costs_task, experiment_of(state), model_of(state).plain, frozen)), frozen)
