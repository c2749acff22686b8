"""The work of the Upscale tab and the API: uploads in, files out."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from sr.analysis.study import Study, restore_task
from sr.errors import PictureError
from sr.files import Format, Header, Job, Limits, Picture, check_result, format_named, format_of, read, read_header
from sr.files.limits import pixels_in
from sr.inference.options import Options, scaled
from sr.inference.progress import Task, finish
from sr.inference.upscale import upscale_task
from sr.ui.gpu import on_gpu

SAME_FORMAT = "as the input"
SCALE_STEP = 0.25
ADAPTING_SECONDS = 10
WRITING_SECONDS_A_PIXEL = 2e-8


def chosen_format(name: str) -> Format | None:
    return None if name == SAME_FORMAT else format_named(str(name))


def upscale_upload(options: Options, limits: Limits, job: Job) -> Task[Picture]:
    """The file is checked and read here, so that the GPU is booked only for work that can be done."""
    sizes = read_header(job.source).sizes
    check_result(job.source.name, scaled(sizes, options.factor), format_of(job.target), limits)
    return (yield from on_gpu(pixels_in(sizes), upscaling, read(job.source), options, limits))


def largest_scale(name: str, header: Header, format: Format | None, limits: Limits, wanted: float) -> float:
    """`wanted`, or the nearest scale below it at which the result fits. Raises if none does."""
    try:
        check_result(name, scaled(header.sizes, wanted), format or header.format, limits)
    except PictureError:
        if wanted - SCALE_STEP < 1:
            raise
        return largest_scale(name, header, format, limits, wanted - SCALE_STEP)
    return wanted


def expected_seconds(headers: Sequence[Header], options: Options) -> float:
    pixels, scale = sum(pixels_in(header.sizes) for header in headers), options.factor
    network = _pace(Options(options.model, fast=options.fast), 2 if scale <= 2 else 4) * (8 if options.ensemble else 1)
    return pixels * (network + scale**2 * WRITING_SECONDS_A_PIXEL) + len(headers) * options.adapt * ADAPTING_SECONDS


@cache
def _pace(options: Options, scale: int) -> float:
    return finish(on_gpu(0, measure_pace, Study(np.zeros((192, 192, 3), np.uint8), scale), options))


def measure_pace(study: Study, options: Options) -> float:
    """Seconds an input pixel on this machine, once the first run has warmed it up."""
    return min(finish(restore_task(study, options)).seconds for _ in range(2)) / study.low[..., 0].size


def zipped(paths: Sequence[Path], target: Path) -> Path:
    with ZipFile(target, "w") as archive:  # stored: pictures do not compress further
        for path in paths:
            archive.write(path, path.name)
    return target
