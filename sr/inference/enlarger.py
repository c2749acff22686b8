"""What is done to each tile, and how large the tiles are."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sr.files.pixels import has_alpha
from sr.imaging import corrections
from sr.imaging.alpha import BLEED, enlarge_channels
from sr.imaging.pixels import from_cells, to_cells
from sr.imaging.resample import resize
from sr.inference.ensemble import ensemble
from sr.inference.options import Options
from sr.inference.tiles import Tiling
from sr.models import Model

HEAVY_GUEST = 4 * 10**6  # parameters; such networks work at the result's size, and need small tiles to fit the memory


@dataclass(frozen=True)
class Enlarger:
    model: Model
    options: Options
    arguments: dict[str, Any] = field(default_factory=dict)  # of each call of the model
    anchor: Model | None = None

    def __call__(self, tile: Tensor) -> Tensor:
        """Enlarge a tile of 1 to 4 channels. One in RGB may come back as cells, which saves a pass over the floats."""
        if self.model.copies_pixels:
            return self.model(tile)
        return self._rgb(tile) if tile.shape[1] == 3 else enlarge_channels(tile, self._picture)

    def _picture(self, image: Tensor) -> Tensor:
        result = self._rgb(image)
        return from_cells(result) if result.ndim == 6 else result

    def _rgb(self, image: Tensor) -> Tensor:
        model, options = self.model, self.options
        neutral = model.changes_chroma and not options.raw
        if neutral and not (options.ensemble or self.anchor or options.denoise < 1):
            return corrections.limit_chroma(model.cells(image, **self.arguments), image)
        run: Callable[[Tensor], Tensor] = partial(model, **self.arguments)
        result = ensemble(run, model.align, image) if options.ensemble else run(image)
        if self.anchor:
            faithful = from_cells(corrections.limit_chroma(self.anchor.cells(image), image))
            faithful = (
                faithful
                if faithful.shape == result.shape
                else resize(faithful, result.shape[2], result.shape[3], "lanczos")
            )
            result = corrections.anchored(result, faithful, model.scale)
        if options.denoise < 1:
            result = corrections.with_grain(result, image, 1 - options.denoise)
        return corrections.limit_chroma(to_cells(result, model.scale), image) if neutral else result

    def tiling(self, frame: np.ndarray) -> Tiling:
        model, options = self.model, self.options
        context = max(model.context, self.anchor.context + corrections.ANCHOR_REACH if self.anchor else 0)
        context += BLEED * has_alpha(frame) + corrections.GRAIN_REACH * (options.denoise < 1)
        # Larger tiles waste less on context. float32 needs twice the memory, and an ensemble's tile is slow to cancel.
        side = 304 if options.ensemble or (model.dtype == torch.float32 and not model.guest) else 432
        side = 160 if model.guest and (model.parameters or 0) > HEAVY_GUEST else side
        # The floats of a tile's result are held to the same size at any scale.
        side = options.tile or (side * 7 // 3 if model.device.type == "cuda" else side) * 4 // max(4, model.scale)
        if model.fixed:
            context = min(context, min(model.fixed) // 4)
            side = min(side, min(model.fixed) - 2 * context)
        # No context is sure to be enough for a guest, so its tiles also fade into each other.
        fade = min(context, side) // 2 if model.guest else 0
        return Tiling(side, context, model.align, fade, options.wrap, square=bool(model.fixed))
