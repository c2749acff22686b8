"""Whole files, one batch at a time. On ZeroGPU a long batch books the GPU once, and all else stays on the CPU."""

import threading
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from typing import Any

import gradio as gr
import torch

from sr.files import Job, Limits, format_of
from sr.inference.jobs import Outcome, run_jobs
from sr.inference.progress import Progress
from sr.inference.setup import load_model, runs_once_on_cpu
from sr.inference.upscale import upscale_task
from sr.models.devices import ZERO_GPU
from sr.options import Options

# All in seconds.
WORTH_BOOKING = 10  # on the CPU; a shorter batch is not worth any of a visitor's quota
SHORTEST_BOOKING = 8
# A visitor without a login has 120 a day. Each booked second counts 1.5 times, so this takes at most a third of that.
LONGEST_BOOKING = 26
GPU_GAIN = 20  # over the CPU, with reading and writing: a cautious guess
NO_GPU = "No GPU time could be had, so the CPU did the rest, more slowly."

Events = Generator[Progress | Outcome, None, None]
ONE_AT_A_TIME = threading.Lock()  # of all batches on our own device, so that the Lab keeps a share of the machine


def seconds_to_book(options: Options, cpu_seconds: float) -> int:
    """Return how long to book ZeroGPU for, or 0 for not at all. ONNX Runtime has no use for that GPU."""
    if not ZERO_GPU or cpu_seconds <= WORTH_BOOKING or not load_model(options).runs_in_torch:
        return 0
    return min(LONGEST_BOOKING, round(SHORTEST_BOOKING + cpu_seconds / GPU_GAIN))


def upscale_batch(
    jobs: Sequence[Job], options: Options, limits: Limits, booking: int, should_stop: Callable[[], bool] = lambda: False
) -> Events:
    """Upscale on the booked GPU if `booking` is not 0, and on our own device whatever that leaves undone."""
    left = list(jobs)
    if booking:
        try:
            for event in on_booked_gpu(booking, jobs, replace(options, device=None), limits):
                if isinstance(event, Outcome):
                    left.remove(event.job)
                yield event
                if should_stop():
                    return
        except (gr.Error, RuntimeError):  # ZeroGPU raises either when the quota is spent or the booking runs out
            yield Progress(1 - len(left) / len(jobs), remark=NO_GPU)
    if not left:
        return
    share_left = len(left) / len(jobs)
    with ONE_AT_A_TIME:
        for event in _upscale_files(left, options, limits, should_stop):
            if isinstance(event, Progress):
                event = replace(event, done=1 - (1 - event.done) * share_left)
            yield event


def _upscale_files(
    jobs: Sequence[Job], options: Options, limits: Limits, should_stop: Callable[[], bool] = lambda: False
) -> Events:
    return run_jobs(
        jobs,
        lambda job: upscale_task(job.source, options, limits, format_of(job.target)),
        overwrite=True,
        side_by_side=runs_once_on_cpu(options),
        should_stop=should_stop,
    )


def in_gpu_process(seconds: int, *arguments: Any) -> Events:
    """Upscale in the process that ZeroGPU forks, so all that comes and goes is pickled."""
    torch.set_num_threads(1)  # OpenMP's threads do not survive the fork, and would be waited for
    yield from _upscale_files(*arguments)


on_booked_gpu: Callable[..., Events] = in_gpu_process
if ZERO_GPU:
    import spaces

    on_booked_gpu = spaces.GPU(duration=lambda seconds, *_: seconds)(in_gpu_process)
