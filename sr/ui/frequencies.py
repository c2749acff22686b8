"""The Frequencies view: DCT channels, errors by channel, FreqNet's branches, and merging."""

from collections.abc import Iterator
from pathlib import Path

import gradio as gr
import numpy as np
from gradio.components import Component

from sr.analysis.merging import chosen_rings, merge_frames
from sr.analysis.spectra import branch_planes
from sr.analysis.study import psnr
from sr.errors import PictureError, SRError
from sr.files import read_header
from sr.files.pixels import size_of
from sr.imaging.dct import BLOCK
from sr.models import card_of
from sr.inference.options import scaled
from sr.inference.progress import Task
from sr.nets import FreqNetSettings
from sr.nets.freqnet import BRANCHES
from sr.ui import widgets
from sr.ui.column import advice
from sr.ui.compare import side_of
from sr.ui.experiment import BICUBIC, Choice, Experiment, analysed, first_frame, result, seen_region, study
from sr.ui.site import Site
from sr.ui.view import SHOWN, Drawing, Moment, Shown, against_intact
from sr.ui.widgets import Side, Value, widget
from sr.views.frequencies import branches_figure, channel_figure, errors_figure, mosaic_figure

CHANNELS = "FreqNet cuts luma into 32 × 32 blocks, and treats each DCT coefficient as a channel. Click one to open it."
MERGING = (
    "The merged picture takes the chosen luma channels from FreqNet, and all else from the other result. To try another"
    " tool, download the input from Compare, enlarge it there, and upload what it makes."
)


class FrequenciesView:
    def __init__(self, site: Site) -> None:
        subjects = [*SHOWN, *site.models]
        c: dict[str, Component] = {}
        widget(
            "notes",
            "dct-note",
            widgets.notes(CHANNELS),
        )
        with gr.Row(elem_classes=["sr-fields", "sr-options"]):
            c["mosaic"] = gr.Dropdown(subjects, value="model", label="Channels of", filterable=False)
        with gr.Row(elem_classes="sr-pair"):
            self.mosaic, self.channel = widget("figure", "mosaic"), widget("figure", "channel")
        rivals = [name for name in site.models if name != "bicubic"]
        widgets.heading("Which model is best at which frequency")
        with gr.Row(elem_classes="sr-fields"):
            c["rivals"] = gr.CheckboxGroup(rivals, value=["photo", "freqnet"], label="Beside the chosen model, show")
        self.errors = widget("figure", "errors")
        widgets.heading("FreqNet's two branches")
        with gr.Row(elem_classes="sr-pair"):
            with gr.Column():
                c["branches"] = gr.CheckboxGroup(list(BRANCHES), value=list(BRANCHES), label="Switched on")
                self.note, self.branches = widget("notes", "branches-note"), widget("figure", "branches")
            with gr.Column():
                self.slider = widget("slider", "branches-slider")
        widgets.heading("Merging FreqNet's channels into another result")
        with gr.Row(elem_classes="sr-pair"):
            with gr.Column():
                c["keep"] = gr.Slider(0, BLOCK, 8, step=1, label="Take FreqNet's lowest k × k channels", buttons=[])
                c["rings"] = gr.Textbox(
                    "", label="Or these rings instead (press Enter)", placeholder="0-3, 6", max_lines=1
                )
                c["other"] = gr.Dropdown(list(site.models), value="photo", label="Merged into", filterable=False)
                c["other_file"] = gr.File(label="Or into any tool's result", height=110, elem_id="merge-upload")
                widget("notes", "merge-note", widgets.notes(MERGING))
                self.advice = widget("notes", "merge-advice")
            with gr.Column():
                self.merged = widget("slider", "merge-slider")
        self.controls = c
        self.panels: list[Component] = [
            self.mosaic, self.channel, self.errors, self.note, self.branches, self.slider, self.advice, self.merged,
        ]  # fmt: skip

    def draw(self, now: Moment) -> Iterator[Drawing]:
        values, experiment, subject = now.values, now.experiment, now.shown("mosaic")
        yield self.mosaic, mosaic, experiment, subject
        of = subject if isinstance(subject, Choice) else now.model
        yield self.channel, channel, experiment, of, now.index("u", BLOCK), now.index("v", BLOCK)
        yield self.errors, errors, experiment, *dict.fromkeys([now.model, *map(now.choice, values["rivals"])])

        card = card_of(now.model.options.model, experiment.scale)
        own = card is not None and isinstance(card.settings, FreqNetSettings)
        freqnet = now.model.plain if own else now.choice("freqnet")
        yield (
            self.note,
            widgets.notes,
            *([] if own else [f"{now.model.label} has no such branches: these are freqnet's."]),
        )
        yield self.branches, branches, experiment, freqnet
        yield (
            self.slider,
            against_intact,
            experiment,
            freqnet,
            ",".join(b for b in BRANCHES if b not in values["branches"]),
        )
        yield self.advice, advice, experiment.degradation, freqnet
        other = now.site.store.use(values["other_file"]) if values["other_file"] else now.choice(values["other"])
        yield self.merged, merged, experiment, freqnet, other, (values["rings"] or "").strip() or values["keep"]


def mosaic(experiment: Experiment, shown: Shown) -> Task[Value]:
    side = yield from side_of(experiment, shown)
    name, pixels = side.label, np.asarray(side.picture)
    if size_of(pixels) != (yield from study(experiment)).size:
        name, pixels = "the input, enlarged by bicubic", (yield from result(experiment, BICUBIC))
    return widgets.figure(mosaic_figure("the truth" if name == "Truth" else name, pixels), ("v", BLOCK), ("u", BLOCK))


def channel(experiment: Experiment, choice: Choice, u: int, v: int) -> Task[Value]:
    bicubic, pixels = (yield from result(experiment, BICUBIC)), (yield from result(experiment, choice))
    return widgets.figure(channel_figure(u, v, choice.label, bicubic, pixels, (yield from study(experiment)).truth))


def errors(experiment: Experiment, *choices: Choice) -> Task[Value]:
    results = {}
    for choice in choices:
        results[choice.label] = yield from result(experiment, choice)
    bicubic = yield from result(experiment, BICUBIC)
    return widgets.figure(errors_figure(results, bicubic, (yield from study(experiment)).truth))


def branches(experiment: Experiment, freqnet: Choice) -> Task[Value]:
    return widgets.figure(branches_figure((yield from analysed(branch_planes, experiment, freqnet))))


def merged(experiment: Experiment, freqnet: Choice, other: Choice | Path, keep: int | str) -> Task[Value]:
    subject = yield from study(experiment)
    try:
        rings = chosen_rings(keep)
        if isinstance(other, Path):
            name, base = other.name, (yield from uploaded_result(experiment, other))
        else:
            name, base = other.label, (yield from result(experiment, other))
    except SRError as error:  # shown in the slider's place, as it holds until the visitor changes something
        return {"message": f"Nothing is merged: {error}."}
    pixels = merge_frames(base, (yield from result(experiment, freqnet)), rings)
    labels, caption = [name, "Merged"], "There is no truth to score these against."
    if subject.truth is not None:
        labels = [f"{label}: {psnr(p, subject.truth):.2f} dB" for label, p in zip(labels, (base, pixels), strict=True)]
        caption = "PSNR is on RGB, against the truth."
    return widgets.slider(Side(labels[0], base), Side(labels[1], pixels), subject.size, caption)


def uploaded_result(experiment: Experiment, path: Path) -> Task[np.ndarray]:
    """Another tool's result for the region; or, for a picture that is not degraded, for all of it."""
    size, wanted = read_header(path).size, (yield from study(experiment)).size
    whole = scaled([read_header(experiment.path).size], experiment.scale)[0]
    if size == wanted:
        return (yield from first_frame(path)).rgb()
    if experiment.degradation is None and size == whole:
        return (yield from seen_region(path, experiment.region, experiment.scale))
    raise PictureError("{} is {} × {}, but a result of this input is {} × {}".format(path.name, *size, *wanted))
