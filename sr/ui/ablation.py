"""The Ablation view."""

from collections.abc import Iterator
from itertools import product

import gradio as gr
from gradio.components import Component

from sr.analysis.ablation import cases, sweep_task
from sr.inference.progress import Task
from sr.ui import widgets
from sr.ui.experiment import Choice, Experiment, analysed, result, study
from sr.ui.maps import schn_or_note
from sr.ui.site import Site
from sr.ui.view import Drawing, Moment, against_intact
from sr.ui.widgets import Value, widget
from sr.views.ablation import cases_figure, costs_figure


class AblationView:
    def __init__(self, site: Site) -> None:
        self.note = widget("notes", "ablation-note")
        with gr.Row(elem_classes="sr-pair"):
            with gr.Column():
                self.switches, self.costs = widget("switches", "switches"), widget("figure", "costs")
            with gr.Column():
                self.slider = widget("slider", "ablation-slider")
        self.cases = widget("figure", "cases")
        self.controls: dict[str, Component] = {}
        self.panels: list[Component] = [self.note, self.switches, self.slider, self.cases, self.costs]

    def draw(self, now: Moment) -> Iterator[Drawing]:
        hint = "Switch an output off, and its warped copy counts as zero. The slider shows what the network loses."
        settings = yield from schn_or_note(now, self.panels, hint)
        if settings is None:
            return
        subject = now.experiment, now.model.plain
        names = (f"{m + 1}.{k + 1}" for m, k in product(range(settings.modules), range(settings.maps)))
        off = ",".join(name for name in names if name in str(now.values["off"]).split(","))
        yield self.switches, switches, settings.modules, settings.maps
        yield self.slider, against_intact, *subject, off
        yield self.cases, paper_cases, *subject, settings.maps
        yield self.costs, costs, *subject


def switches(modules: int, maps: int) -> Value:
    return {"modules": modules, "maps": maps}


def paper_cases(experiment: Experiment, choice: Choice, maps: int) -> Task[Value]:
    results = {}
    for case, off in cases(maps).items():
        results[case] = yield from result(experiment, choice.without(off))
    return widgets.figure(cases_figure(results, (yield from study(experiment)).truth))


def costs(experiment: Experiment, choice: Choice) -> Task[Value]:
    return widgets.figure(costs_figure((yield from analysed(sweeping, experiment, choice))))
