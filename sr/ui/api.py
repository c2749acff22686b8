"""The two named endpoints, for `gradio_client` and for plain HTTP."""

import html
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gradio as gr

from sr.catalogue import DEFAULT_MODEL
from sr.errors import PictureError, SRError, check_range
from sr.files import FORMATS, Format, Job, format_named, plan, read_header
from sr.files.limits import check_pixels
from sr.inference.degrade import SHRINKING, Degradation
from sr.inference.description import Output
from sr.inference.jobs import Outcome, run_jobs
from sr.inference.progress import Progress, Task
from sr.options import DEFAULT_SCALE, LARGEST_SCALE, MODES, OptionInfo, declared_options
from sr.ui import gpu
from sr.ui.site import Site
from sr.ui.store import FULL, safe_name
from sr.ui.upscale.request import SAME_FORMAT, UpscaleRequest

LONG_WORK: dict[str, Any] = {"concurrency_id": "long", "concurrency_limit": 1}
# The options that /upscale takes after `effort`, in order. One that has no default takes 0 for none.
FURTHER_OPTIONS = [
    (name, default, info) for name, default, info in declared_options() if info.section not in (None, "mode")
]
FURTHER_OPTIONS = [option for option in FURTHER_OPTIONS if option[0] != "scale"]


def add_endpoints(site: Site) -> None:
    """Add /upscale and /degrade to the Blocks that are being built."""
    with gr.Column(visible=False):
        picture, result, call = gr.File(label="picture"), gr.File(label="result"), gr.Button()
        settings = [
            gr.Dropdown(list(site.models), value=DEFAULT_MODEL, label="model"),
            gr.Number(DEFAULT_SCALE, label="scale"),
            gr.Dropdown([SAME_FORMAT, *FORMATS], label="format"),
            gr.Dropdown(list(MODES), value=[], multiselect=True, label="effort"),
            *(_component(*option) for option in FURTHER_OPTIONS),
        ]
        outputs = [result, gr.Textbox(label="notes")]
        call.click(_upscale_endpoint(site), [picture, *settings], outputs, api_name="upscale", **LONG_WORK)
        settings = [
            *(gr.Number(0, label=name) for name in ("sigma_x", "sigma_y", "angle", "noise", "jpeg")),
            gr.Number(DEFAULT_SCALE, label="scale"),
            gr.Dropdown(list(SHRINKING), label="shrink"),
            gr.Number(0, label="seed"),
        ]
        call.click(_degrade_endpoint(site), [picture, *settings], result, api_name="degrade", **LONG_WORK)


def _component(name: str, default: Any, info: OptionInfo) -> gr.Checkbox | gr.Number:
    return gr.Checkbox(default, label=name) if info.kind is bool else gr.Number(default or 0, label=name)


def _upscale_endpoint(site: Site) -> Any:
    def upscale(
        picture: str, model: str, scale: float, format: str | None, effort: list[str] | None, *further: Any
    ) -> tuple[str, str]:
        """Enlarge a picture by a scale from 1 to 8. Return the file, and a line for each thing worth knowing of it."""
        with _shown_to_caller(site):
            chosen = {}
            for (name, default, _), value in zip(FURTHER_OPTIONS, further, strict=True):
                if value is not None and (value or default is not None):
                    chosen[name] = value
            label = " + ".join([str(model), *(effort or ())])
            options = site.options_for(label, **chosen)
            if not options.has_target_size or scale not in (None, DEFAULT_SCALE):
                check_range("scale", scale, 1, LARGEST_SCALE)
                options = site.options_for(label, scale=scale, **chosen)
            request = UpscaleRequest(options, None if format in (SAME_FORMAT, None) else format_named(str(format)))
            job = _job_for(site, picture, request.format)
            header = read_header(job.source)
            request.result_sizes(job.source.name, header, site.limits.files)
            return _answer(gpu.upscale_batch([job], options, site.limits.files, request.seconds_to_book([header])))

    # Gradio names an endpoint's parameters after its function's.
    signature = inspect.signature(upscale)
    *own, _ = signature.parameters.values()
    further = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name, _, _ in FURTHER_OPTIONS]
    upscale.__signature__ = signature.replace(parameters=[*own, *further])  # type: ignore[attr-defined]
    return upscale


def _degrade_endpoint(site: Site) -> Any:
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
        """Blur, shrink, add noise and compress a picture. A JPEG quality of 0 means none. Return a PNG file."""

        def work(job: Job) -> Task[Output]:
            sizes = read_header(job.source).sizes
            check_pixels(f"{job.source.name}: too large: it has", sizes, site.limits.files.result_pixels)
            return degradation.degrade_task(job.source, seed)

        with _shown_to_caller(site), gpu.ONE_AT_A_TIME:
            degradation = Degradation(sigma_x, sigma_y, angle, noise, jpeg or None, scale, shrink)
            path, _ = _answer(run_jobs([_job_for(site, picture, FORMATS["png"])], work))
            return path

    return degrade


def _job_for(site: Site, upload: str | None, format: Format | None) -> Job:
    if not upload:
        raise PictureError("no picture was sent")
    if not site.store.has_room():
        raise PictureError(FULL)
    (job,) = plan([site.store.use(upload)], site.store.new_folder(for_api=True), tag="", format=format)
    return Job(job.source, job.target.with_name(safe_name(job.target.name)))  # Gradio serves no hidden file


def _answer(events: Iterator[Progress | Outcome]) -> tuple[str, str]:
    """Work through the events of one job, and return its file and its notes."""
    *earlier, outcome = events
    assert isinstance(outcome, Outcome)
    if outcome.status == "failed":
        raise PictureError(f"{outcome.job.source.name}: {outcome.notes[0]}")
    remarks = [event.remark for event in earlier if isinstance(event, Progress) and event.remark]
    return str(outcome.job.target), "\n".join([*remarks, *outcome.notes])


@contextmanager
def _shown_to_caller(site: Site) -> Iterator[None]:
    """Pass our errors on. Gradio renders them as HTML, and they hold file names."""
    try:
        yield
    except SRError as error:
        raise gr.Error(html.escape(site.without_paths(str(error))), title="Not done", print_exception=False) from error
