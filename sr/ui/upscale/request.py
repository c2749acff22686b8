"""What the Upscale tab's controls ask for, and how long that would take."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from sr.errors import PictureError
from sr.files import FORMATS, Format, Header, Limits, check_result
from sr.files.limits import pixels_in
from sr.files.pixels import Size
from sr.inference.progress import finish
from sr.inference.setup import load_model
from sr.inference.upscale import needs_two_passes, upscale_task
from sr.models.devices import ZERO_GPU
from sr.options import LARGEST_SCALE, Options, declared_options, scaled_sizes
from sr.ui import gpu
from sr.ui.state import State

SAME_FORMAT = "as the input"
SCALE_STEP = 0.25
TRIAL_SIDES = 40, 128, 512  # each is tried only if the one before was too quick to time well
LONG_TRIAL = 0.02  # seconds
PACE_LIFETIME = 600  # seconds, because a trial may have met a busy moment
ADAPTING_PIXELS = 1.3e6  # adapting takes about as long as enlarging so many
WRITING_SECONDS = {"png": 2.4e-8, "webp": 6e-8, "avif": 8e-8, "jxl": 3e-8, "gif": 4e-8}  # for each pixel
USUAL_WRITING_SECONDS = 1e-8
BOOKING_SECONDS = 3  # that ZeroGPU takes to start


def state_key(option: str) -> str:
    """Return the key of the page's state that holds one of the declared options."""
    return f"upscale_{option}"


@dataclass(frozen=True)
class UpscaleRequest:
    options: Options
    format: Format | None  # None for each input's own

    @classmethod
    def from_state(cls, state: State, model: str | None = None) -> "UpscaleRequest":
        """Read the controls, for the chosen model or the named one. A mode that the model lacks counts as off."""
        model = model or state["upscale_model"]
        chosen = {}
        for name, _, info in declared_options():
            is_offered = info.label and (info.section != "mode" or name in state.site.models[model].modes)
            if is_offered and name != "scale":
                chosen[name] = state[state_key(name)]
        options = state.site.options_for(model, **chosen)
        if not options.has_target_size:
            options = replace(options, scale=state["upscale_scale"])
        return cls(options, FORMATS.get(state["upscale_format"]))

    def format_for(self, header: Header) -> Format:
        return self.format or header.format

    def nearest_scale(self, header: Header) -> float:
        """Return this file's scale, or the nearest possible one if its size cannot be had."""
        return min(LARGEST_SCALE, max(1, self.options.wanted_scale(header.size)))

    def result_sizes(self, name: str, header: Header, limits: Limits) -> list[Size]:
        """Return the sizes of this file's result. If it cannot be made, say which scale would do."""

        def sizes_at(scale: float) -> list[Size]:
            sizes = scaled_sizes(header.sizes, scale)
            check_result(name, sizes, self.format_for(header), limits, header.lossless and not self.options.quality)
            return sizes

        wanted = self.options.scale_for(name, header.size)
        try:
            return sizes_at(wanted)
        except PictureError as refusal:
            for steps in range(math.ceil(wanted / SCALE_STEP) - 1, round(1 / SCALE_STEP) - 1, -1):
                try:
                    sizes_at(steps * SCALE_STEP)
                except PictureError:
                    continue
                raise PictureError(f"{refusal}. The largest scale that fits is ×{steps * SCALE_STEP:g}") from refusal
            raise

    def own_device_seconds(self, headers: Sequence[Header]) -> float:
        """Estimate the time on the device of short work. On ZeroGPU, a long batch gets another."""
        options = self.options
        seconds = 0.0
        for header in headers:
            scale = self.nearest_scale(header)
            trial = Options(
                options.model,
                scale=2 if scale * options.deblur <= 2 else 4,
                fast=options.fast,
                anchor=options.anchor,
                device=options.device,
            )
            pixels = pixels_in(header.sizes)
            network_pixels = pixels / options.deblur**2
            model = load_model(trial)
            if needs_two_passes(model, options.deblur, scale * options.deblur):
                network_pixels += pixels * (scale / model.scale) ** 2
            if options.ensemble:
                network_pixels *= 8
            if options.adapt:
                network_pixels += ADAPTING_PIXELS
            seconds += network_pixels * seconds_per_pixel(trial, int(time.monotonic() / PACE_LIFETIME))
            seconds += pixels * scale**2 * WRITING_SECONDS.get(self.format_for(header).name, USUAL_WRITING_SECONDS)
        return seconds

    def seconds_to_book(self, headers: Sequence[Header]) -> int:
        return gpu.seconds_to_book(self.options, self.own_device_seconds(headers)) if ZERO_GPU else 0

    def seconds(self, headers: Sequence[Header]) -> float:
        """Estimate how long these files take."""
        seconds = self.own_device_seconds(headers)
        return seconds / gpu.GPU_GAIN + BOOKING_SECONDS if self.seconds_to_book(headers) else seconds


def duration_text(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 3 * 3600 else f"{seconds / 3600:.0f} h"


@lru_cache(maxsize=256)
def seconds_per_pixel(options: Options, period: int) -> float:
    """Time the model on this machine. A new `period` times it again."""

    def trial(side: int) -> float:
        start = time.perf_counter()
        finish(upscale_task(np.zeros((side, side, 3), np.uint8), options))
        return time.perf_counter() - start

    for side in TRIAL_SIDES:
        seconds = trial(side)
        if seconds < 10 * LONG_TRIAL:  # the first run of a size is mostly warming up
            seconds = min(seconds, trial(side))
        if seconds > (4 if side == TRIAL_SIDES[0] else 0.5) * LONG_TRIAL:
            break
    return seconds / side**2
