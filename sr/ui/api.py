"""The two named endpoints, for `gradio_client` and plain HTTP."""

from dataclasses import replace
from functools import partial

import gradio as gr

from sr.catalogue import DEFAULT_MODEL
from sr.errors import PictureError, check_range
from sr.files import FORMATS, Format, Job, Picture, plan, read_header
from sr.files.limits import check_pixels
from sr.inference.degrade import SHRINKING, Degradation
from sr.inference.jobs import Outcome, Work, running
from sr.inference.options import LARGEST_SCALE
from sr.inference.progress import Task
from sr.ui.files import SAME_FORMAT, chosen_format, upscale_upload
from sr.ui.guards import explained
from sr.ui.site import EFFORTS, Site
from sr.ui.widgets import LONG_WORK


def add_endpoints(site: Site) -> None:
    def answer(upload: str | None, format: Format | None, work: Work) -> tuple[str, str]:
        if not upload:
            raise PictureError("no picture was sent")
        jobs = plan([site.store.use(upload)], site.store.new_folder(), tag="", format=format)
        (outcome,) = (event for event in running(jobs, work) if isinstance(event, Outcome))
        if outcome.status == "failed":
            raise PictureError(f"{outcome.job.source.name}: {outcome.notes[0]}")
        return str(outcome.job.target), "\n".join(outcome.notes)

    @explained()
    def upscale(picture: str, model: str, scale: float, format: str, effort: list[str]) -> tuple[str, str]:
        """Enlarge a picture by a scale from 1 to 8. Returns the file, and a line for each thing worth knowing of it."""
        check_range("scale", scale, 1, LARGEST_SCALE)
        options = replace(site.options(model, effort), scale=scale)
        return answer(picture, chosen_format(format), partial(upscale_upload, options, site.limits))

    @explained()
    def degrade(
        picture: str,
        sigma_x: float,
        sigma_y: float,
        angle: float,
        noise: float,
        jpeg: int,
        scale: int,
        shrink: str,
        seed: int,
    ) -> str:
        """Blur, shrink, add noise and compress a picture. A JPEG quality of 0 means none. Returns a PNG file."""
        degradation = Degradation(sigma_x, sigma_y, angle, noise, jpeg or None, scale, shrink)

        def work(job: Job) -> Task[Picture]:
            check_pixels(
                f"{job.source.name}: too large: it has", read_header(job.source).sizes, site.limits.result_pixels
            )
            return degradation.degrade_task(job.source, seed)

        return answer(picture, FORMATS["png"], work)[0]

    with gr.Column(visible=False):
        picture, result, call = gr.File(label="picture"), gr.File(label="result"), gr.Button()
        settings = [
            gr.Dropdown(list(site.models), value=DEFAULT_MODEL, label="model"),
            gr.Number(4, label="scale"),
            gr.Dropdown([SAME_FORMAT, *FORMATS], label="format"),
            gr.CheckboxGroup(list(EFFORTS), value=[], label="effort"),
        ]
        call.click(upscale, [picture, *settings], [result, gr.Textbox(label="notes")], api_name="upscale", **LONG_WORK)
        settings = [
            *(gr.Number(0, label=name) for name in ("sigma_x", "sigma_y", "angle", "noise", "jpeg")),
            gr.Number(4, label="scale"),
            gr.Dropdown(list(SHRINKING), label="shrink"),
            gr.Number(0, label="seed"),
        ]
        call.click(degrade, [picture, *settings], result, api_name="degrade", **LONG_WORK)
