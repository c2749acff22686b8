"""The Compare view: any two of truth, input, baselines and models."""

import math
from collections.abc import Iterator

import gradio as gr
from gradio.components import Component

from sr.analysis.study import Scores, scores
from sr.inference.progress import Task
from sr.ui import widgets
from sr.ui.experiment import BICUBIC, Choice, Experiment, restored, result, study
from sr.ui.memo import remembered
from sr.ui.site import Site
from sr.ui.view import SHOWN, Drawing, Moment, Shown
from sr.ui.widgets import Side, Value, widget
from sr.views.compare import differences_figure


class CompareView:
    def __init__(self, site: Site) -> None:
        sides = [*SHOWN, *site.choices()]
        with gr.Row(elem_classes="sr-pair"):
            with gr.Column():
                with gr.Row(elem_classes="sr-fields"):
                    left = gr.Dropdown(sides, value="input", label="Left", filterable=False, min_width=120)
                    right = gr.Dropdown(sides, value="model", label="Right", filterable=False, min_width=120)
                self.slider = widget("slider", "compare-slider")
            with gr.Column():
                self.scores = widget("table", "scores")
                self.differences = widget("figure", "differences")
        self.controls: dict[str, Component] = {"left": left, "right": right}
        self.panels: list[Component] = [self.slider, self.scores, self.differences]

    def draw(self, now: Moment) -> Iterator[Drawing]:
        sides = now.shown("left"), now.shown("right")
        models = [side for side in sides if isinstance(side, Choice)]
        yield self.slider, slider, now.experiment, *sides
        yield self.scores, score_table, now.experiment, *dict.fromkeys([BICUBIC, *models, now.model])
        yield self.differences, differences, now.experiment, (models or [now.model])[-1]


def side_of(experiment: Experiment, shown: Shown) -> Task[Side]:
    subject = yield from study(experiment)
    if isinstance(shown, Choice):
        outcome = yield from restored(experiment, shown)
        return Side(shown.label + " (declined)" * bool(outcome.remarks), outcome.pixels)
    if shown == "truth" and subject.truth is not None:
        return Side("Truth", subject.truth)
    return Side("Input" if shown == "input" else "Input (there is no truth)", subject.low)


def slider(experiment: Experiment, left: Shown, right: Shown) -> Task[Value]:
    sides = (yield from side_of(experiment, left)), (yield from side_of(experiment, right))
    caption = "Drag the line to compare. Double-click to zoom, then drag to pan."
    return widgets.slider(*sides, (yield from study(experiment)).size, caption)


@remembered
def scores_of(experiment: Experiment, choice: Choice) -> Task[Scores | None]:
    truth = (yield from study(experiment)).truth
    return None if truth is None else scores((yield from result(experiment, choice)), truth)


def score_table(experiment: Experiment, *choices: Choice) -> Task[Value]:
    rows, remarks = [], []
    for choice in choices:
        outcome, s = (yield from restored(experiment, choice)), (yield from scores_of(experiment, choice))
        figures = [(s.psnr, 2), (s.ssim, 3), (s.luma_psnr, 2), (s.luma_ssim, 3), (s.frm, 2)] if s else []
        cells = ["–" if math.isnan(value) else f"{value:.{digits}f}" for value, digits in figures]
        rows.append([choice.label, *cells, f"{outcome.seconds:.2f} s"])
        remarks += [f"{choice.label} was {remark}." for remark in outcome.remarks]
    if experiment.degradation is None:
        return widgets.table(
            ["", "Time"], rows, " ".join(["Scores need a truth: degrade a picture to see them.", *remarks])
        )
    caption = "Higher scores are closer to the truth. PSNR and FRM, FreqNet's measure of fine detail, are in dB."
    return widgets.table(
        ["", "PSNR", "SSIM", "Luma PSNR", "Luma SSIM", "FRM", "Time"], rows, " ".join([caption, *remarks])
    )


def differences(experiment: Experiment, choice: Choice) -> Task[Value]:
    pixels, bicubic = (yield from result(experiment, choice)), (yield from result(experiment, BICUBIC))
    return widgets.figure(differences_figure(choice.label, pixels, bicubic, (yield from study(experiment)).truth))
