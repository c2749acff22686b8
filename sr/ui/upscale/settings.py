"""What the Upscale tab's controls ask for, and how long that would take."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sr.errors import PictureError
from sr.files import FORMATS, Format, Header, Limits, check_result
from sr.files.limits import pixels_in
from sr.files.pixels import Size
from sr.inference.options import Options, scaled
from sr.inference.progress import finish
from sr.inference.upscale import upscale_task
from sr.ui.gpu import GPU_GAIN, booking_for
from sr.ui.site import Choice
from sr.ui.state import State

SAME_FORMAT = "as the input"
SCALE_STEP = 0.25
TRIAL_SIDE = 128
PACE_LIFETIME = 600  # seconds, as a trial may have met a busy moment
ADAPTING_PIXELS = 1.3e6  # adapting takes about as long as enlarging so many
WRITING_SECONDS = {"png": 2.4e-8, "webp": 6e-8, "avif": 8e-8, "jxl": 3e-8, "gif": 4e-8}  # a pixel; others take 1e-8


@dataclass(frozen=True)
class Wish:
    choice: Choice
    format: Format | None

    def sizes(self, name: str, header: Header, limits: Limits) -> list[Size]:
        """Of this file's result. Raises if it cannot be made, and says which scale would do."""
        options = self.choice.options
        scale = wanted = options.scale_for(name, header.size)
        refusal = None
        while scale >= 1:
            try:
                sizes = scaled(header.sizes, scale)
                check_result(name, sizes, self.format or header.format, limits, header.lossless and not options.quality)
                break
            except PictureError as error:
                refusal, scale = refusal or error, (math.ceil(scale / SCALE_STEP) - 1) * SCALE_STEP
        if scale != wanted:
            raise PictureError(f"{refusal}" + f". The largest scale that fits is ×{scale:g}" * (scale >= 1))
        return sizes

    def cpu_seconds(self, headers: Sequence[Header]) -> float:
        """On the device of short work, which on ZeroGPU is not the one that a long batch gets."""
        options, seconds = self.choice.options, 0.0
        for header in headers:
            scale = options.width / header.size[0] if options.width else options.factor
            trial = Options(
                options.model, 2 if scale <= 2 else 4, fast=options.fast, anchor=options.anchor, device=options.device
            )
            pixels = pixels_in(header.sizes)
            seconds += _pace(trial, int(time.monotonic() / PACE_LIFETIME)) * (
                pixels * (8 if options.ensemble else 1) + ADAPTING_PIXELS * options.adapt
            )
            seconds += pixels * scale**2 * WRITING_SECONDS.get((self.format or header.format).name, 1e-8)
        return seconds

    def seconds(self, headers: Sequence[Header]) -> float:
        seconds = self.cpu_seconds(headers)
        return seconds / GPU_GAIN + 3 if booking_for(seconds) else seconds

    @property
    def label(self) -> str:
        options = self.choice.options
        size = f"{options.width} wide" if options.width else f"×{options.factor:g}"
        more = [f"denoise {options.denoise:g}"] * (options.denoise < 1) + ["wrapped"] * options.wrap
        return ", ".join(
            [f"{size} with {self.choice.label}", *more, *[f"quality {options.quality}"] * bool(options.quality)]
        )


def wish_of(state: State, name: str | None = None) -> Wish:
    """With the chosen model, or the named one. Efforts that a model does not have count as off."""
    name = name or state["up_model"]
    efforts = [effort for effort in state.site.offers[name].efforts if effort != "fast" and state[effort]]
    size = {"width": state["up_width"]} if state["up_width"] else {"scale": state["up_scale"]}
    controls = {key: state[key] for key in ("denoise", "wrap", "quality")}
    return Wish(state.site.choice(name, efforts, **size, **controls), FORMATS.get(state["up_format"]))


def in_words(seconds: float) -> str:
    return f"{max(1, round(seconds))} s" if seconds < 90 else f"{seconds / 60:.0f} min"


@lru_cache(maxsize=256)
def _pace(options: Options, period: int) -> float:
    """Seconds an input pixel on this machine. A GPU needs a larger trial to show its pace."""
    side = TRIAL_SIDE * (1 if options.open(options.factor)[0].device.type == "cpu" else 4)
    picture, times = np.zeros((side, side, 3), np.uint8), list[float]()
    while len(times) < 2 and sum(times) < 0.3:  # the first run of a fast model is mostly warming up
        start = time.perf_counter()
        finish(upscale_task(picture, options))
        times.append(time.perf_counter() - start)
    return min(times) / side**2
