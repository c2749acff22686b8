"""What is done to each tile, and how large the tiles are."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from sr.catalogue import QUICK_MODEL
from sr.files.pixels import has_alpha
from sr.imaging import corrections
from sr.imaging.alpha import BLEED, enlarge_channels
from sr.imaging.pixels import as_image, from_subpixels, to_subpixels
from sr.imaging.resample import resize
from sr.inference.ensemble import ensemble
from sr.inference.setup import call_arguments
from sr.inference.tiles import Tiling
from sr.models import Model, open_model
from sr.models.devices import using
from sr.options import Options

# Sides of tiles, in input pixels at ×4. Larger tiles waste less time on their context, and take more memory.
USUAL_SIDE = 432
FLOAT32_SIDE = 304  # also for an ensemble, whose tiles are slow to cancel
HEAVY_SIDE = 160
CUDA_FACTOR = 7 / 3
HEAVY_PARAMETERS = 4 * 10**6  # external networks above this tend to work at the result's size


class TileUpscaler:
    """Runs a model on one tile, with the corrections that the options ask for."""

    def __init__(self, model: Model, options: Options) -> None:
        self.model = model
        self.options = options
        self.arguments = call_arguments(options, model)
        self.anchor = None
        if options.anchor:
            self.anchor = open_model(QUICK_MODEL, model.scale, options.device, options.precision)

    def __call__(self, tile: Tensor) -> Tensor:
        """Enlarge a tile of 1 to 4 channels. One in RGB may come back in the sub-pixel layout, which saves a pass."""
        with using(self.model.device):
            if self.model.resampler == "nearest":  # which must make no new colours, even under clear pixels
                return self.model(tile)
            if tile.shape[1] == 3:
                return self._enlarge_rgb(tile)
            return enlarge_channels(tile, lambda image: as_image(self._enlarge_rgb(image)))

    def _enlarge_rgb(self, image: Tensor) -> Tensor:
        model, options = self.model, self.options
        limits_chroma = model.changes_chroma and not options.raw
        if limits_chroma and not (options.ensemble or options.anchor or options.denoise < 1):
            return corrections.limit_chroma(model.subpixels(image, **self.arguments), image)

        enlarge: Callable[[Tensor], Tensor] = partial(model, **self.arguments)
        result = ensemble(enlarge, model.align, image) if options.ensemble else enlarge(image)
        if self.anchor:
            faithful = from_subpixels(corrections.limit_chroma(self.anchor.subpixels(image), image))
            if faithful.shape != result.shape:
                faithful = resize(faithful, result.shape[2], result.shape[3], "lanczos")
            result = corrections.anchor(result, faithful, model.scale)
        if options.denoise < 1:
            result = corrections.restore_grain(result, image, 1 - options.denoise)
        if limits_chroma:
            return corrections.limit_chroma(to_subpixels(result, model.scale), image)
        return result

    def tiling(self, frame: np.ndarray, scale: float) -> Tiling:
        """Choose the tiles for enlarging `frame` by `scale`."""
        model = self.model
        context = model.context
        if self.anchor:
            context = max(context, self.anchor.context + corrections.ANCHOR_REACH)
        if has_alpha(frame):
            context += BLEED
        if self.options.denoise < 1:
            context += corrections.GRAIN_REACH

        side = self.options.tile or self._default_side(scale)
        if model.longest_input:
            context = min(context, model.longest_input // 4)
            side = min(side, model.longest_input - 2 * context)
        # No context is sure to be enough for an external model, so its tiles also fade into each other.
        fade = min(context, side) // 2 if model.external else 0
        return Tiling(side, context, model.align, fade, self.options.wrap, square=model.longest_input is not None)

    def _default_side(self, scale: float) -> int:
        model = self.model
        if model.tile_side:
            side = model.tile_side
        elif model.external and (model.parameters or 0) > HEAVY_PARAMETERS:
            side = HEAVY_SIDE
        elif self.options.ensemble or (model.dtype == torch.float32 and not model.external):
            side = FLOAT32_SIDE
        else:
            side = USUAL_SIDE
        if model.device.type == "cuda":
            side = int(side * CUDA_FACTOR)
        # The floats of a tile's result take the same memory at any scale.
        return side * 4 // max(4, model.scale, math.floor(scale))
