"""Whole files, one batch at a time. On ZeroGPU a long batch books the GPU once, and all else stays on the CPU."""

import threading
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from typing import Any

import gradio as gr
import torch

from sr.files import Job, Limits, format_of
from sr.inference.jobs import Outcome, run_jobs
from sr.inference.options import Options
from sr.inference.progress import Progress
from sr.inference.upscale import upscale_task
from sr.models.devices import ZERO_GPU

LONG = 10  # seconds on the CPU, from which a batch is worth some of a visitor's quota
# Seconds. A visitor without a login has 120 a day, and is refused a booking that is longer than what is left.
SHORTEST_BOOKING, LONGEST_BOOKING = 8, 40
GPU_GAIN = 20  # over the CPU, reading and writing included: a cautious guess
NO_GPU = "No GPU time could be had, so the CPU did the rest, more slowly."

Events = Generator[Progress | Outcome, None, None]
ONE_AT_A_TIME = threading.Lock()  # whoever runs a batch holds this, so that the Lab keeps a share of the machine


def booking_for(cpu_seconds: float) -> int:
    """How long to book the GPU for; 0 for not at all."""
    return (
        min(LONGEST_BOOKING, round(SHORTEST_BOOKING + cpu_seconds / GPU_GAIN)) if ZERO_GPU and cpu_seconds > LONG else 0
    )


def upscale_batch(jobs: Sequence[Job], options: Options, limits: Limits, booking: int) -> Events:
    is_onnx = isinstance(options.model, str) and options.model.lower().endswith(".onnx")  # it has no use for that GPU
    left, booking = list(jobs), 0 if is_onnx else booking
    try:
        for event in remote(booking, jobs, replace(options, device=None), limits) if booking else ():
            if isinstance(event, Outcome):
                left.remove(event.job)
            yield event
    except gr.Error:  # ZeroGPU's own: the quota is spent, or the booking ran out
        yield Progress(1 - len(left) / len(jobs), remark=NO_GPU)
    for event in _work(left, options, limits) if left else ():
        yield (
            replace(event, done=1 - (1 - event.done) * len(left) / len(jobs)) if isinstance(event, Progress) else event
        )


def _work(jobs: Sequence[Job], options: Options, limits: Limits) -> Events:
    return run_jobs(
        jobs,
        lambda job: upscale_task(job.source, options, limits, format_of(job.target)),
        overwrite=True,
        one_cpu_pass=options.one_cpu_pass,
    )


def booked(seconds: int, *arguments: Any) -> Events:
    """Runs in a forked process, so all that comes and goes is pickled."""
    torch.set_num_threads(1)  # OpenMP's threads do not survive the fork, and would be waited for
    yield from _work(*arguments)


remote: Callable[..., Events] = booked
if ZERO_GPU:
    import spaces

    remote = spaces.GPU(duration=lambda seconds, *_: seconds)(booked)
