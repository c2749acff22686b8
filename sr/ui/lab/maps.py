"""The Hallucination maps view."""

from collections.abc import Sequence

from sr.analysis.inspection import Inspection, inside_task, inspect_task
from sr.inference.progress import Task
from sr.ui import widgets
from sr.ui.lab.experiment import analysed, experiment_of, model_of, study
from sr.ui.layout import Control, Group, Node, Panel, Text, check, fields, slider
from sr.ui.site import Choice, Site
from sr.ui.state import State
from sr.ui.widgets import Value
from sr.views.figure import Figure
from sr.views.maps import Colouring, heads_figure, map_figure, maps_figure, warp_figure

ABOUT = "Each SCHN module shifts its features along learned maps, and fuses the copies. Click a map to open it."


def layout(site: Site) -> list[Node]:
    colours = (
        slider("gain", "Colour gain", 1, 0.25, 8, 0.25),
        check("median", "Take off each map's median", True),
        check("own_scale", "Each map on its own scale"),
    )
    return [
        *(Control(key, 0, span=(0, 31, 1)) for key in ("module", "map")),
        *needing_maps(
            "maps-note",
            [
                Text(ABOUT),
                Panel("maps", "figure", all_maps),
                fields(*colours),
                Panel("map", "figure", one_map),
                fields(slider("feature", "Feature channel (0: the one that moves most)", 0, 0, 64, 1)),
                Panel("warp", "figure", warp),
                Panel("heads", "figure", heads),
            ],
        ),
    ]


def needing_maps(note: str, nodes: Sequence[Node]) -> list[Node]:
    """`nodes`, or a line that says why they are not there."""
    return [Panel(note, "notes", about_model), Group("stack", nodes, {"@maps": True})]


def about_model(state: State) -> Value:
    choice = model_of(state)
    if not choice.plain.options.open(state["scale"])[0].maps:
        return widgets.notes(warnings=[f"{choice.name} has no hallucination maps. Choose photo, schn-nf or schn-an."])
    return None if choice == choice.plain else widgets.notes(f"This view shows {choice.name} alone.")


def picked(state: State, choice: Choice) -> tuple[int, int]:
    """The module and map, which may have been picked when there were more."""
    modules, maps = choice.options.open(state["scale"])[0].maps or (1, 1)
    return min(state["module"], modules - 1), min(state["map"], maps - 1)


def inspection(state: State) -> Task[Inspection]:
    return analysed(inspect_task, experiment_of(state), model_of(state).plain, 1)


def colouring(state: State) -> Colouring:
    return Colouring(state["gain"], state["median"], not state["own_scale"])


def all_maps(state: State) -> Task[Figure]:
    return maps_figure((yield from inspection(state)).offsets, colouring(state))


def one_map(state: State) -> Task[Figure]:
    low, offsets = (yield from study(experiment_of(state))).low, (yield from inspection(state)).offsets
    return map_figure(low, offsets, *picked(state, model_of(state).plain), colouring(state))


def warp(state: State) -> Task[Figure]:
    choice, feature = model_of(state).plain, state["feature"]
    module, output = picked(state, choice)
    inside = yield from analysed(inside_task, experiment_of(state), choice, module, feature - 1 if feature else None)
    return warp_figure(inside, module, output)


def heads(state: State) -> Task[Figure]:
    return heads_figure((yield from study(experiment_of(state))), (yield from inspection(state)))
