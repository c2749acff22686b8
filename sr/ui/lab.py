"""The Lab tab: one experiment in a column feeds four views.

One listener draws everything. Gradio runs it once at a time for each visitor, and then again if anything moved
meanwhile, so an older answer can never replace a newer one.
"""

import json
import time
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any

import gradio as gr
from gradio.components import Component

from sr.errors import SettingError
from sr.files import read_header
from sr.files.limits import check_pixels
from sr.inference.progress import TaskLoop, finish
from sr.resources import examples
from sr.ui import links
from sr.ui.ablation import AblationView
from sr.ui.column import PRESETS, Column, experiment_of
from sr.ui.compare import CompareView
from sr.ui.experiment import first_frame
from sr.ui.frequencies import FrequenciesView
from sr.ui.guards import explained
from sr.ui.maps import MapsView
from sr.ui.site import Site
from sr.ui.view import Moment, View
from sr.ui.widgets import QUIET, SHORT_WORK, Updates, progress_bars, widget

VIEWS: dict[str, tuple[str, Callable[[Site], View]]] = {
    "compare": ("Compare", CompareView),
    "maps": ("Hallucination maps", MapsView),
    "ablation": ("Ablation", AblationView),
    "frequencies": ("Frequencies", FrequenciesView),
}
# What is chosen by clicking on pictures, not in a control. An `example` of "" stands for the upload.
PICKS = {
    "view": "compare",
    "example": "astronaut",
    "x": 0.5,
    "y": 0.5,
    "module": 0,
    "map": 0,
    "off": "",
    "u": 2,
    "v": 5,
}

SMALLEST_TRUTH = 32  # an upload with a shorter side is taken as already small
BATCH_SECONDS = 0.15  # panels that are ready within this time of each other are sent together


class Lab:
    def __init__(self, site: Site, page: gr.Blocks) -> None:
        self.site, self.views = site, dict[str, View]()
        with gr.Row(elem_id="lab"):
            with gr.Column(scale=0, min_width=340, elem_classes="sr-column"):
                self.column = Column(site)
            with gr.Column(min_width=340, elem_classes="sr-main"):
                self.progress = widget("progress", "lab-progress")
                with gr.Tabs(elem_id="views") as self.tabs:
                    for name, (title, kind) in VIEWS.items():
                        with gr.Tab(title, id=name) as tab:
                            self.views[name] = kind(site)
                        tab.select(None, js=f"() => sr.pick('lab', {{view: '{name}'}})", **QUIET)
        self.picks = widget("picks", "lab-picks", PICKS)
        self.upload = gr.State()  # its path stays on the server, where a visitor cannot put another in its place
        self.shown = gr.State({})  # what each panel was last drawn from
        self.revision = gr.State(0)  # rises when the server has set controls
        parts: list[View] = [self.column, *self.views.values()]
        self.controls = {name: control for part in parts for name, control in part.controls.items()}
        self._listen(page, [panel for part in parts for panel in part.panels])

    def _listen(self, page: gr.Blocks, panels: list[Component]) -> None:
        controls = list(self.controls.values())
        triggers = [self.picks.input, self.revision.change, *(event for c in controls for event in _settled(c))]
        inputs, outputs = {*controls, self.picks, self.upload, self.shown}, [*panels, self.progress, self.shown]
        drawing = gr.on(triggers, self.draw, inputs, outputs, trigger_mode="always_last", **SHORT_WORK, **QUIET)
        drawing.failure(lambda: None, None, self.progress, **QUIET)
        self.progress.stop(cancelled, None, self.progress, cancels=drawing, **QUIET)

        self.linked = {name: control for name, control in self.controls.items() if not isinstance(control, gr.File)}
        defaults = json.dumps([{name: control.value for name, control in self.linked.items()}, PICKS])
        writing = f"(...values) => sr.writeAddress({defaults}, values)"
        gr.on(triggers, None, [*self.linked.values(), self.picks], js=writing, trigger_mode="multiple", **QUIET)
        page.load(self.open_link, None, [*controls, self.picks, self.tabs, self.revision], **QUIET)

        for name, button in self.column.presets.items():
            button.click(partial(self.apply, name), self.revision, [*controls, self.revision], **QUIET)
        changed = [self.upload, self.controls["small"], self.picks, self.revision]
        self.column.upload.upload(self.accept, [self.column.upload, *changed[2:]], changed, **SHORT_WORK, **QUIET)

    def draw(self, given: dict[Component, Any]) -> Iterator[Updates]:
        """Bring the column and the visible view up to date, panel by panel."""
        with explained():
            picks, shown = given[self.picks], dict(given[self.shown])
            if not isinstance(picks, dict) or picks.keys() != PICKS.keys() or str(picks["view"]) not in self.views:
                raise SettingError("the page is out of date; reload it")
            values = {name: given[control] for name, control in self.controls.items()}
            values |= picks | {"upload": given[self.upload]}
            now = Moment(self.site, values, experiment_of(values, self.site))
            # Each yield repeats the earlier ones, as the browser passes over one that the next overtakes.
            # Gradio sends only the difference.
            ready, due = Updates(), time.monotonic() + BATCH_SECONDS
            for panel, make, *arguments in [*self.column.draw(now), *self.views[picks["view"]].draw(now)]:
                if shown.get(panel.elem_id) == (make, arguments):
                    continue
                if ready and time.monotonic() > due:
                    yield ready | {self.progress: None, self.shown: dict(shown)}
                    due = time.monotonic() + BATCH_SECONDS
                value = make(*arguments)
                if isinstance(value, Generator):
                    for bar in progress_bars(run := TaskLoop(value)):
                        yield ready | {self.progress: bar, self.shown: dict(shown)}
                    value = run.result
                ready[panel], shown[panel.elem_id] = gr.update(value=value), (make, arguments)
            yield ready | {self.progress: None, self.shown: shown}

    def apply(self, preset: str, revision: int) -> Updates:
        return {self.controls[name]: value for name, value in PRESETS[preset].items()} | {self.revision: revision + 1}

    def accept(self, name: str, picks: dict[str, Any], revision: int) -> tuple[Any, ...]:
        """Take an upload as the picture to study, if it can be read; otherwise the experiment stays as it is."""
        with explained():
            path = self.site.store.use(name)
            check_pixels(f"{path.name}: too large: it has", read_header(path).sizes, self.site.limits.result_pixels)
            tiny = min(finish(first_frame(path)).size) < SMALLEST_TRUTH
        return path, True if tiny else gr.skip(), picks | {"example": "", "x": 0.5, "y": 0.5}, revision + 1

    def open_link(self, request: gr.Request) -> Updates:
        query = dict(request.query_params)
        picks = links.read_picks(query, PICKS, {"view": VIEWS, "example": examples()})
        updates: Updates = {self.picks: picks, self.tabs: gr.Tabs(selected=picks["view"]), self.revision: 1}
        return updates | links.read_controls(query, self.linked)


def cancelled() -> None:
    gr.Info("The view still shows the last settings that finished. Change any control to go on.", title="Cancelled")


def _settled(control: Component) -> list[Any]:
    """The events by which a visitor finishes setting `control`."""
    if isinstance(control, gr.Slider):
        return [control.release]
    if isinstance(control, gr.Textbox):
        return [control.submit, control.blur]
    return [control.change if isinstance(control, gr.File) else control.input]  # type: ignore[attr-defined]
