"""The Hallucination maps view."""

from collections.abc import Generator, Iterator

import gradio as gr
from gradio.components import Component

from sr.analysis.inspection import follow_warp, look_inside, with_maps
from sr.models import card_of
from sr.inference.progress import Task
from sr.nets import SCHNSettings
from sr.ui import widgets
from sr.ui.experiment import Choice, Experiment, analysed, study
from sr.ui.site import Site
from sr.ui.view import Drawing, Moment, nothing
from sr.ui.widgets import Value, widget
from sr.views.maps import Colouring, heads_figure, map_figure, maps_figure, warp_figure


class MapsView:
    def __init__(self, site: Site) -> None:
        self.note = widget("notes", "maps-note")
        with gr.Row(elem_classes=["sr-fields", "sr-options"]):
            gain = gr.Slider(0.25, 8, 1, step=0.25, label="Colour gain", buttons=[])
            centred = gr.Checkbox(True, label="Take off each map's median")
            own = gr.Checkbox(False, label="Each map on its own scale")
        self.maps, self.map = widget("figure", "maps"), widget("figure", "map")
        with gr.Row(elem_classes=["sr-fields", "sr-options"]):
            feature = gr.Slider(0, 64, 0, step=1, label="Feature channel (0: the one that moves most)", buttons=[])
        self.warp, self.heads = widget("figure", "warp"), widget("figure", "heads")
        self.controls: dict[str, Component] = {"gain": gain, "median": centred, "own_scale": own, "feature": feature}
        self.panels: list[Component] = [self.note, self.maps, self.map, self.warp, self.heads]

    def draw(self, now: Moment) -> Iterator[Drawing]:
        settings = yield from schn_or_note(
            now,
            self.panels,
            "Each SCHN module shifts its features along learned maps, and fuses the copies. Click a map to open it.",
        )
        if settings is None:
            return
        subject = now.experiment, now.model.plain
        colouring = Colouring(now.values["gain"], bool(now.values["median"]), not now.values["own_scale"])
        which = now.index("module", settings.modules), now.index("map", settings.maps)
        feature = now.index("feature", settings.width + 1)
        yield self.maps, all_maps, *subject, colouring
        yield self.map, one_map, *subject, *which, colouring
        yield self.warp, warp, *subject, *which, feature - 1 if feature else None
        yield self.heads, heads, *subject


def schn_or_note(now: Moment, panels: list[Component], hint: str) -> Generator[Drawing, None, SCHNSettings | None]:
    """Put `hint` in the first panel. If the model has no maps, say that instead, and clear the other panels."""
    note, *others = panels
    settings, name = with_maps(card_of(now.model.options.model, now.experiment.scale)), now.model.plain.label
    if settings is None:
        yield note, warning, f"{name} has no hallucination maps. Choose photo, schn-nf or schn-an as the model."
        yield from ((panel, nothing) for panel in others)
    else:
        yield note, widgets.notes, hint + ("" if now.model == now.model.plain else f" This view shows {name} alone.")
    return settings


def warning(line: str) -> Value:
    return widgets.notes(line, tone="warning")


def all_maps(experiment: Experiment, choice: Choice, colouring: Colouring) -> Task[Value]:
    offsets = (yield from analysed(look_inside, experiment, choice)).offsets
    return widgets.figure(maps_figure(offsets, colouring), ("module", offsets.shape[0]), ("map", offsets.shape[1]))


def one_map(experiment: Experiment, choice: Choice, module: int, output: int, colouring: Colouring) -> Task[Value]:
    offsets = (yield from analysed(look_inside, experiment, choice)).offsets
    return widgets.figure(map_figure((yield from study(experiment)).low, offsets, module, output, colouring))


def warp(experiment: Experiment, choice: Choice, module: int, output: int, channel: int | None) -> Task[Value]:
    followed = yield from analysed(follow_warp, experiment, choice, module, output, channel)
    return widgets.figure(warp_figure(followed, module, output))


def heads(experiment: Experiment, choice: Choice) -> Task[Value]:
    seen = yield from analysed(look_inside, experiment, choice)
    return widgets.figure(heads_figure((yield from study(experiment)), seen))
