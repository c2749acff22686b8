"""The page's one way to the networks. On ZeroGPU it leads into another process, so all that passes is pickled."""

import os
import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from typing import Any

import gradio as gr

from sr.catalogue import BASELINES
from sr.errors import PictureError, SRError
from sr.inference.options import Options
from sr.inference.progress import Progress, Task

LONGEST_BOOKING = 120  # seconds; a longer one would be refused for most visitors
ZERO_GPU = bool(os.environ.get("SPACES_ZERO_GPU"))


def on_gpu(pixels: int, function: Callable[..., Any], subject: object, options: Options, *rest: object) -> Task[Any]:
    """`function(subject, options, *rest)`, a plain function or a task, which puts `pixels` through a network."""
    if options.model in BASELINES:  # not worth a visitor's GPU quota
        events = relay(0, function, subject, replace(options, device="cpu"), *rest)
    else:
        events = remote(seconds_for(pixels, options), function, subject, options, *rest)
    try:
        for event in events:
            if isinstance(event, Progress):
                yield event
    except gr.Error as error:  # ZeroGPU's own, such as a spent quota: it fails this file, and not the finished ones
        raise PictureError(re.sub("<[^>]*>", "", error.message)) from error
    if isinstance(event, SRError):
        raise event
    return event


def seconds_for(pixels: int, options: Options) -> int:
    """How long to book the GPU for: generous, but short bookings are served first."""
    return min(LONGEST_BOOKING, round(15 + pixels / 1e6 * (8 if options.ensemble else 1) + 20 * options.adapt))


def relay(seconds: int, function: Callable[..., Any], *arguments: object) -> Iterator[Any]:
    """Yield the progress and then the result or error: ZeroGPU drops a return value, and an error's message."""
    try:
        result = function(*arguments)
        if isinstance(result, Generator):
            result = yield from result
    except SRError as error:
        result = error
    yield result


remote: Callable[..., Iterator[Any]] = relay
if ZERO_GPU:
    import spaces

    remote = spaces.GPU(duration=lambda seconds, *_: seconds)(relay)
