"""The two named endpoints, for `gradio_client` and plain HTTP."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from sr.catalogue import DEFAULT_MODEL
from sr.errors import PictureError, check_range
from sr.files import FORMATS, Format, Job, Picture, format_named, plan, read_header
from sr.files.limits import check_pixels
from sr.inference.degrade import SHRINKING, Degradation
from sr.inference.jobs import Outcome, run_jobs
from sr.inference.options import LARGEST_SCALE
from sr.inference.progress import Progress, Task
from sr.models.devices import ZERO_GPU
from sr.ui import gpu
from sr.ui.guards import explained
from sr.ui.site import EFFORTS, Site
from sr.ui.upscale.settings import SAME_FORMAT, Wish

LONG_WORK: dict[str, Any] = {"concurrency_id": "long", "concurrency_limit": 1}


def add_endpoints(site: Site) -> None:
    def job_for(upload: str | None, format: Format | None) -> Job:
        if not upload:
            raise PictureError("no picture was sent")
        (job,) = plan([site.store.use(upload)], site.store.new_folder(), tag="", format=format)
        name = site.store.safe_name(job.target.name)  # Gradio serves no hidden file
        return Job(job.source, job.target.with_name(name))

    def answer(events: Iterator[Progress | Outcome]) -> tuple[str, str]:
        with gpu.ONE_AT_A_TIME:
            *earlier, outcome = events
        assert isinstance(outcome, Outcome)
        if outcome.status == "failed":
            raise PictureError(f"{outcome.job.source.name}: {outcome.notes[0]}")
        remarks = [event.remark for event in earlier if isinstance(event, Progress) and event.remark]
        return str(outcome.job.target), "\n".join([*remarks, *outcome.notes])

    @explained()
    def upscale(
        picture: str,
        model: str,
        scale: float,
        format: str | None,
        effort: list[str] | None,
        denoise: float = 1,
        wrap: bool = False,
        quality: int = 0,
    ) -> tuple[str, str]:
        """Enlarge a picture by a scale from 1 to 8. Returns the file, and a line for each thing worth knowing of it."""
        check_range("scale", scale, 1, LARGEST_SCALE)
        controls = {"denoise": 1 if denoise is None else denoise, "wrap": bool(wrap), "quality": quality or None}
        kind = None if format in (SAME_FORMAT, None) else format_named(str(format))
        wish, job = Wish(site.choice(model, effort or (), scale=scale, **controls), kind), job_for(picture, kind)
        wish.sizes(job.source.name, header := read_header(job.source), site.limits)
        booking = gpu.booking_for(wish.cpu_seconds([header])) if ZERO_GPU else 0
        return answer(gpu.upscale_batch([job], wish.choice.options, site.limits, booking))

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

        return answer(run_jobs([job_for(picture, FORMATS["png"])], work))[0]

    with gr.Column(visible=False):
        picture, result, call = gr.File(label="picture"), gr.File(label="result"), gr.Button()
        settings = [
            gr.Dropdown(list(site.offers), value=DEFAULT_MODEL, label="model"),
            gr.Number(4, label="scale"),
            gr.Dropdown([SAME_FORMAT, *FORMATS], label="format"),
            gr.Dropdown(list(EFFORTS), value=[], multiselect=True, label="effort"),
            gr.Number(1, label="denoise"),
            gr.Checkbox(label="wrap"),
            gr.Number(0, label="quality"),
        ]
        call.click(upscale, [picture, *settings], [result, gr.Textbox(label="notes")], api_name="upscale", **LONG_WORK)
        settings = [
            *(gr.Number(0, label=name) for name in ("sigma_x", "sigma_y", "angle", "noise", "jpeg")),
            gr.Number(4, label="scale"),
            gr.Dropdown(list(SHRINKING), label="shrink"),
            gr.Number(0, label="seed"),
        ]
        call.click(degrade, [picture, *settings], result, api_name="degrade", **LONG_WORK)
