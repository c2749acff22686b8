"""The Ablation view."""

from dataclasses import replace
from functools import partial

from sr.analysis.ablation import map_costs_task, paper_cases
from sr.inference.progress import Task
from sr.inference.setup import load_model
from sr.nets import SCHN
from sr.options import STRONGEST_WARP, Options
from sr.ui.lab.choices import schn_in_use, with_switches
from sr.ui.lab.experiment import analyse, read_experiment, result_of, sample_of
from sr.ui.lab.maps import about_schn
from sr.ui.lab.sliders import before_and_after
from sr.ui.layout import Button, Control, Node, Panel, Text, fields, side_by_side, slider
from sr.ui.site import Site
from sr.ui.state import State
from sr.ui.widgets import Comparison, Value
from sr.views.ablation import cases_figure, costs_figure
from sr.views.figure import Figure

ABOUT = "An ablation takes a part of a network away, to see what that part is worth. Nothing is retrained."
STRENGTH = (
    "At 0, each map is frozen at its median. The shifted copies stay, and only what follows the picture is lost. "
    "This test is ours."
)
SWITCHES = "The paper's test is harsher: a copy that is switched off counts as zero. Press a map to switch it off."
WARP_CONTROL = slider("warp", "Strength of the warp", 1, (0, STRONGEST_WARP, 0.1))
RESTORE = Button("Intact network", {"warp": 1, "off": ""})


def layout(site: Site) -> list[Node]:
    controls: list[Node] = [
        Text(ABOUT),
        fields(WARP_CONTROL, RESTORE),
        Text(STRENGTH),
        Text(SWITCHES),
        Panel("switches", "switches", network_shape),
    ]
    return [
        Control("off", ""),
        Panel("ablation-note", "notes", about_schn),
        side_by_side([Panel("ablation-slider", "slider", against_intact)], controls, "wide-left"),
        Panel("cases", "figure", cases),
        side_by_side(
            [Panel("costs", "figure", partial(costs, frozen=False), {"opens": "ablation-slider"})],
            [Panel("frozen", "figure", partial(costs, frozen=True))],
        ),
    ]


def ablated(state: State, options: Options) -> Options:
    """Apply the switches and the warp's strength to an SCHN's options."""
    return replace(with_switches(state, options), warp=state["warp"])


def network_shape(state: State) -> Value:
    settings = load_model(schn_in_use(state), state["scale"]).network(SCHN).settings
    return {"modules": settings.modules, "maps": settings.maps}


def against_intact(state: State) -> Task[Comparison]:
    experiment, options = read_experiment(state), schn_in_use(state)
    changed_options = ablated(state, options)
    intact = yield from result_of(experiment, options)
    changed = yield from result_of(experiment, changed_options)
    hint = "" if changed.description.changes else "Move the warp's strength, or press a map."
    return before_and_after((yield from sample_of(experiment)), intact, changed, hint)


def cases(state: State) -> Task[Figure]:
    experiment, options = read_experiment(state), schn_in_use(state)
    maps = load_model(options, experiment.scale).network(SCHN).settings.maps
    results = {}
    for case, off in paper_cases(maps).items():
        results[case] = yield from result_of(experiment, replace(options, off=off))
    return cases_figure((yield from sample_of(experiment)), results)


def costs(state: State, frozen: bool) -> Task[Figure]:
    return costs_figure((yield from analyse(map_costs_task, read_experiment(state), schn_in_use(state), frozen)))
