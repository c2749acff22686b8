"""The Attribution view: which input pixels made a spot of the result, and the layers of any network."""

from collections.abc import Generator

from sr.analysis.attribution import PATCH_SIDE, NoGradients, attribution_task, detailed_spot
from sr.analysis.layers import Layer, layer_activations, list_layers, missing_layers, skip_layer_task
from sr.analysis.region import box_around
from sr.analysis.sample import Result, Sample
from sr.inference.progress import Progress, Task, subtask
from sr.inference.setup import load_model
from sr.options import Options
from sr.ui import widgets
from sr.ui.lab.ablation import RESTORE, WARP_CONTROL, ablated
from sr.ui.lab.choices import chosen_model, compared_models, compared_models_control, without_modes
from sr.ui.lab.experiment import analyse, read_experiment, result_of, sample_of
from sr.ui.lab.sliders import before_and_after
from sr.ui.layout import Control, Node, Panel, Text, fields, fraction, side_by_side, stack
from sr.ui.site import Site
from sr.ui.state import State
from sr.ui.widgets import Comparison, Value
from sr.views.attribution import attribution_figure, spot_figure
from sr.views.figure import Figure
from sr.views.layers import activations_figure, layers_figure, skipped_figure

ABOUT = "Which input pixels does a network use to draw one spot? A network that uses more of them has more to go on."
WARP = "With an SCHN chosen, a change here or in Ablation is shown beside the intact network."
LAYERS = "Choose a layer to see what it computes. If its output has its input's shape, it is also switched off."


def layout(site: Site) -> list[Node]:
    controls: list[Node] = [
        Panel("spot", "figure", spot, {"opens": "attribution"}),
        stack(compared_models_control(site), summary="Models to compare"),
        fields(WARP_CONTROL, RESTORE),
        Text(WARP),
    ]
    return [
        fraction("spot_x", None),
        fraction("spot_y", None),
        Control("layer", ""),
        Panel("skipped-figure", "hidden", without_layer_figure),
        Text(ABOUT),
        side_by_side(controls, [Panel("attribution", "figure", attributions)], "wide-right"),
        Text("Layers", "h2"),
        Text(LAYERS),
        Panel("layers-note", "notes", about_layers),
        side_by_side(
            [Panel("layers", "figure", layer_table, {"opens": "activations"})],
            [
                Panel("activations", "figure", activations),
                Panel("skipped", "slider", without_layer, {"paper": "skipped-figure"}),
            ],
        ),
    ]


def _spot(state: State) -> Task[tuple[int, int]]:
    """Return the spot in pixels of the result. Until one is clicked, it is a detailed place."""
    sample = yield from sample_of(read_experiment(state))
    x, y = state["spot_x"], state["spot_y"]
    if x is None or y is None:
        return detailed_spot(sample)
    width, height = sample.size
    return min(width - 1, int(x * width)), min(height - 1, int(y * height))


def spot(state: State) -> Task[Figure]:
    experiment = read_experiment(state)
    sample = yield from sample_of(experiment)
    result = yield from result_of(experiment, without_modes(chosen_model(state)))
    return spot_figure(result, box_around(*(yield from _spot(state)), PATCH_SIDE, sample.size))


def attributions(state: State) -> Generator[Progress | Figure, None, Figure]:
    """Explain the spot for each model, and show each as soon as it is done."""
    experiment = read_experiment(state)
    sample = yield from sample_of(experiment)
    place = yield from _spot(state)
    chosen, *others = (without_modes(options) for options in compared_models(state))
    changed = ablated(state, chosen) if load_model(chosen, experiment.scale).has_maps else chosen
    models = list(dict.fromkeys([chosen, changed, *others]))

    found, missing = [], []
    for index, options in enumerate(models):
        try:
            task = analyse(attribution_task, experiment, options, place)
            found.append((yield from subtask(task, index / len(models), (index + 1) / len(models))))
        except NoGradients as error:
            missing.append(str(error))
        if found and options is not models[-1]:
            yield attribution_figure(sample, found, missing)
    return attribution_figure(sample, found, missing)


def _network(state: State) -> Options | None:
    """Return the chosen network, unless it has no layers."""
    options = without_modes(chosen_model(state))
    return None if missing_layers(load_model(options, state["scale"])) else options


def about_layers(state: State) -> Value:
    reason = missing_layers(load_model(without_modes(chosen_model(state)), state["scale"]))
    return widgets.notes(warnings=[f"{reason}."] if reason else [])


def layer_table(state: State) -> Task[Figure | None]:
    options = _network(state)
    if options is None:
        return None
    return layers_figure((yield from analyse(list_layers, read_experiment(state), options)))


def _layer(state: State, options: Options) -> Task[Layer | None]:
    """Return the layer that was clicked. If this network has none of that name, return a typical one."""
    listing = yield from analyse(list_layers, read_experiment(state), options)
    return listing.named(state["layer"]) or listing.usual_choice


def activations(state: State) -> Task[Figure | None]:
    options = _network(state)
    layer = options and (yield from _layer(state, options))
    if not layer:
        return None
    place = yield from _spot(state)
    return activations_figure(
        (yield from analyse(layer_activations, read_experiment(state), options, layer.name, place))
    )


def _with_and_without_layer(state: State) -> Task[tuple[Sample, Result, Result] | None]:
    """Return the sample, its intact result, and its result without the chosen layer, if that can be switched off."""
    options = _network(state)
    layer = options and (yield from _layer(state, options))
    if not options or not layer or not layer.can_skip:
        return None
    experiment = read_experiment(state)
    sample = yield from sample_of(experiment)
    intact = yield from result_of(experiment, options)
    skipped = yield from analyse(skip_layer_task, experiment, options, layer.name)
    return sample, intact, skipped


def without_layer(state: State) -> Task[Comparison | None]:
    found = yield from _with_and_without_layer(state)
    if found is None:
        return None
    return before_and_after(*found, "Switched off, the block passes its input on. Nothing is retrained.")


def without_layer_figure(state: State) -> Task[Figure | None]:
    """Make the same comparison as a figure to download."""
    found = yield from _with_and_without_layer(state)
    return skipped_figure(*found) if found else None
