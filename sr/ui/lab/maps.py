"""The Hallucination maps view."""

from sr.analysis.inspection import MapSet, maps_task, warped_channel_task
from sr.inference.progress import Task
from sr.inference.setup import load_model
from sr.nets import SCHN
from sr.options import Options
from sr.ui import widgets
from sr.ui.lab.choices import chosen_model, schn_in_use, without_modes
from sr.ui.lab.experiment import analyse, read_experiment, sample_of
from sr.ui.layout import Control, Node, Panel, Text, check, fields, side_by_side, slider
from sr.ui.site import Site
from sr.ui.state import State
from sr.ui.widgets import Value
from sr.views.figure import Figure
from sr.views.maps import Colouring, edges_figure, heads_figure, map_figure, maps_figure, warp_figure

ABOUT = (
    "A hallucination map gives every pixel a small shift. Each SCHN module shifts its features along two such maps, "
    "and fuses the copies."
)


def layout(site: Site) -> list[Node]:
    colouring = fields(
        slider("gain", "Colour gain", 1, (0.25, 8, 0.25)),
        check("median", "Take off each map's median", True),
        check("own_scale", "Each map on its own scale"),
    )
    feature = fields(slider("feature", "Feature (0 is the one that moves most)", 0, (0, 64, 1)))
    return [
        Control("module", 0, span=(0, 31, 1)),
        Control("map", 0, span=(0, 31, 1)),
        Panel("maps-note", "notes", about_schn),
        Text(ABOUT),
        Panel("maps", "figure", all_maps, {"opens": "map"}),
        colouring,
        Panel("map", "figure", one_map),
        side_by_side(
            [Panel("warp", "figure", warped_feature), feature], [Panel("edges", "figure", edges)], "wide-left"
        ),
        Panel("heads", "figure", heads),
    ]


def about_schn(state: State) -> Value:
    """Say so if the network that this view shows is not the chosen model."""
    chosen, shown = chosen_model(state), schn_in_use(state)
    if shown == chosen:
        return None
    if shown == without_modes(chosen):
        return widgets.notes(f"This view shows {shown.title} alone, without its mode.")
    return widgets.notes(
        warnings=[
            f"{chosen.title} has no hallucination maps, so this view shows {shown.title}. "
            f"Attribution looks inside {chosen.title}, and can switch its blocks off."
        ]
    )


def picked_map(state: State, options: Options) -> tuple[int, int]:
    """Return the module and the map that were clicked, which may have been when the network had more."""
    settings = load_model(options, state["scale"]).network(SCHN).settings
    return min(state["module"], settings.modules - 1), min(state["map"], settings.maps - 1)


def _maps(state: State) -> Task[MapSet]:
    return analyse(maps_task, read_experiment(state), schn_in_use(state))


def _colouring(state: State) -> Colouring:
    return Colouring(state["gain"], centred=state["median"], shared=not state["own_scale"])


def all_maps(state: State) -> Task[Figure]:
    return maps_figure((yield from _maps(state)), _colouring(state))


def one_map(state: State) -> Task[Figure]:
    sample = yield from sample_of(read_experiment(state))
    maps = yield from _maps(state)
    return map_figure(sample, maps, *picked_map(state, schn_in_use(state)), _colouring(state))


def warped_feature(state: State) -> Task[Figure]:
    options = schn_in_use(state)
    module, index = picked_map(state, options)
    width = load_model(options, state["scale"]).network(SCHN).settings.width
    channel = min(state["feature"], width) - 1 if state["feature"] else None
    warped = yield from analyse(warped_channel_task, read_experiment(state), options, module, channel)
    return warp_figure(warped, index)


def edges(state: State) -> Task[Figure]:
    sample = yield from sample_of(read_experiment(state))
    return edges_figure(sample, (yield from _maps(state)))


def heads(state: State) -> Task[Figure | None]:
    sample = yield from sample_of(read_experiment(state))
    return heads_figure(sample, (yield from _maps(state)))
