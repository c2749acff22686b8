"""The Upscale tab: whole files, at full size."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.components import Component

from sr.analysis.region import Region
from sr.catalogue import DEFAULT_MODEL, NETWORKS
from sr.errors import ModelError, PictureError, SettingError, check_range
from sr.files import FORMATS, Format, Header, Job, Picture, plan, read_header
from sr.files.limits import pixels_in
from sr.inference.jobs import Outcome, running
from sr.models import open_model
from sr.inference.options import LARGEST_SCALE, Options, scaled
from sr.inference.progress import Task, finish
from sr.inference.upscale import call_arguments
from sr.ui import files, widgets
from sr.ui.column import picker
from sr.ui.experiment import first_frame
from sr.ui.guards import explained
from sr.ui.previews import finished_sliders, preview_slider
from sr.ui.site import EFFORTS, Site
from sr.ui.widgets import LONG_WORK, QUIET, SHORT_WORK, Updates, widget

PREVIEW_SIDE = 640  # of the result
WELCOME = "Drop pictures on the left to see a preview. Colour profiles, metadata, transparency and animation are kept."


@dataclass(frozen=True)
class Order:
    paths: list[Path]
    options: Options
    format: Format | None
    region: Region


class UpscaleTab:
    def __init__(self, site: Site) -> None:
        self.site = site
        models = [(f"{name}: {NETWORKS[name]}" if name in NETWORKS else name, name) for name in site.models]
        with gr.Row(elem_id="upscale"):
            with gr.Column(scale=0, min_width=340, elem_classes="sr-column"):
                self.files = gr.File(label="Pictures", file_count="multiple", height=150, elem_id="upscale-files")
                self.model = gr.Dropdown(models, value=DEFAULT_MODEL, label="Model", filterable=False)
                with gr.Row(elem_classes="sr-fields"):
                    self.scale = gr.Slider(
                        1, LARGEST_SCALE, 4, step=files.SCALE_STEP, label="Scale", buttons=[], min_width=120
                    )
                    formats: list[Any] = [
                        files.SAME_FORMAT,
                        *((format.label, name) for name, format in FORMATS.items()),
                    ]
                    self.format = gr.Dropdown(formats, label="Format", filterable=False, min_width=120)
                self.efforts = gr.CheckboxGroup(
                    [(label, name) for name, label in EFFORTS.items()], label="Speed and quality"
                )
                self.forecast = widget("notes", "forecast")
                start = gr.Button("Upscale", variant="primary", elem_id="start")
                self.progress = widget("progress", "upscale-progress")
            with gr.Column(min_width=340, elem_classes="sr-main"), gr.Row(elem_classes="sr-pair"):
                with gr.Column(scale=2):
                    self.preview = widget("slider", "preview", {"message": WELCOME})
                    self.whole = widget("slider", "whole")
                with gr.Column(scale=1, min_width=200):
                    self.picker = widget("picker", "upscale-picker")
                    self.report = widget("notes", "report")
                    self.downloads = gr.File(
                        label="Results", file_count="multiple", interactive=False, visible=False, elem_id="downloads"
                    )
        self.picks = widget("picks", "upscale-picks", {"x": 0.5, "y": 0.5})

        inputs: set[Any] = {self.files, self.model, self.scale, self.format, self.efforts, self.picks}
        changes = [self.files.change, self.model.input, self.scale.release, self.format.input, self.efforts.input]
        shown = [self.scale, self.forecast, self.picker, self.preview]
        gr.on(
            [*changes, self.picks.input],
            self.look_ahead,
            inputs,
            shown,
            trigger_mode="always_last",
            **SHORT_WORK,
            **QUIET,
        )
        made = [self.progress, self.report, self.downloads, self.preview, self.whole]
        waiting = start.click(None, None, self.progress, js="() => ({done: 0, stage: 'waiting for its turn'})", **QUIET)
        work = waiting.then(self.run, inputs, made, **LONG_WORK, **QUIET)
        work.failure(lambda: None, None, self.progress, **QUIET)
        self.progress.stop(cancelled, None, self.progress, cancels=work, **QUIET)
        self.files.change(lambda: None, None, self.whole, **QUIET)

    def _order(self, given: dict[Component, Any]) -> Order:
        check_range("scale", scale := given[self.scale], 1, LARGEST_SCALE)
        options = replace(self.site.options(given[self.model], given[self.efforts]), scale=scale)
        picks = given[self.picks] if isinstance(given[self.picks], dict) else {}
        region = Region(picks.get("x", 0.5), picks.get("y", 0.5), min(320, round(PREVIEW_SIDE / scale)))
        paths = [self.site.store.use(name) for name in given[self.files] or []]
        return Order(paths, options, files.chosen_format(given[self.format]), region)

    def look_ahead(self, given: dict[Component, Any]) -> Updates:
        """Say what the order will give, with the scale lowered if need be, and preview its first picture."""
        with explained():
            order, wanted = self._order(given), given[self.scale]
            try:
                call_arguments(open_model(order.options.model, wanted), order.options)
            except ModelError as error:
                return {self.forecast: widgets.notes(f"Not possible: {error}.", tone="warning")}
            headers, scale, problems = dict[Path, Header](), wanted, []
            for path in order.paths:
                try:
                    header = read_header(path)
                    scale = files.largest_scale(path.name, header, order.format, self.site.limits, scale)
                    if not headers:
                        finish(first_frame(path))
                    headers[path] = header
                except PictureError as error:
                    problems.append(str(error))
            if not headers:
                forecast = widgets.notes(*problems, tone="warning")
                return {self.forecast: forecast, self.picker: None, self.preview: {"message": WELCOME}}
            order = self._order(given | {self.scale: scale})
            lines = [_forecast(list(headers.values()), order.options), *problems]
            lines += [f"×{scale:g} is the largest scale that fits the limits."] if scale < wanted else []
            first = next(iter(headers))
            return {
                self.scale: scale if scale < wanted else gr.skip(),
                self.forecast: widgets.notes(*lines, tone="warning" if lines[1:] else "plain"),
                self.picker: finish(picker(first, order.region)),
                self.preview: preview_slider(first, order.options, order.region),
            }

    def run(self, given: dict[Component, Any]) -> Iterator[Updates]:
        with explained():
            order = self._order(given)
            if not order.paths:
                raise SettingError("add a picture first")
            folder = self.site.store.new_folder()
            jobs = plan(order.paths, folder / "results", tag=order.options.tag, format=order.format)
            written, lines, started = list[Path](), list[str](), time.monotonic()
            sliders: Updates = {}  # for the first picture that succeeds

            def work(job: Job) -> Task[Picture]:
                picture = yield from files.upscale_upload(order.options, self.site.limits, job)
                if not written:
                    sliders[self.preview], sliders[self.whole] = finished_sliders(job.source, picture, order.region)
                return picture

            def tally() -> Updates:
                what = f"×{order.options.factor:g} with {' + '.join([given[self.model], *given[self.efforts]])}"
                done = f"{len(written)} of {len(jobs)} done, {what}, in {time.monotonic() - started:.0f} s."
                return {self.report: widgets.notes(done, *lines, tone="warning" if lines else "plain")}

            due = 0.0
            for event in running(jobs, work):
                if isinstance(event, Outcome):
                    lines += [f"{event.job.source.name}: {note}" for note in event.notes]
                    written += [event.job.target] if event.status == "written" else []
                elif time.monotonic() > due:
                    for path in (folder, *order.paths):  # a long job's files must outlive it
                        self.site.store.use(path)
                    # Each yield says everything, as the browser passes over one that the next overtakes.
                    yield tally() | self._offer(written) | {self.progress: widgets.bar(event), self.whole: None}
                    due = time.monotonic() + 0.3
            archive = [files.zipped(written, folder / f"upscaled-{order.options.tag}.zip")] if written[1:] else []
            yield sliders | tally() | self._offer([*archive, *written]) | {self.progress: None}

    def _offer(self, paths: list[Path]) -> Updates:
        return {self.downloads: gr.File(list(map(str, paths)), visible=bool(paths))}


def cancelled() -> None:
    gr.Info("The pictures that are listed are whole.", title="Cancelled")


def _forecast(headers: list[Header], options: Options) -> str:
    sizes = [scaled(header.sizes, options.factor) for header in headers]
    megapixels, seconds = sum(map(pixels_in, sizes)) / 1e6, files.expected_seconds(headers, options)
    what = (
        "{} × {} → {} × {}".format(*headers[0].size, *sizes[0][0]) if len(headers) == 1 else f"{len(headers)} pictures"
    )
    wait = f"{max(1, round(seconds))} s" if seconds < 90 else f"{seconds / 60:.0f} min"
    return f"{what}: {megapixels:,.{1 if megapixels > 1 else 2}f} megapixels, in about {wait}."
