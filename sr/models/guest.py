"""What all guests share: finding out by trial what they do, and giving colour to those that know only luma."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import torch
from torch import Tensor

from sr.errors import ModelError, PictureError, one_line
from sr.imaging.pixels import luma
from sr.imaging.resample import resize
from sr.models.model import Model

TRIAL_SIDE = 64
LARGEST_NATIVE_SCALE = 16


def in_colour(enlarge_luma: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    """The chroma is bicubic's, as in the papers that such networks come from."""

    def enlarge(image: Tensor) -> Tensor:
        plane = luma(image)
        chroma, enlarged = image - plane, enlarge_luma(plane)
        return enlarged + resize(chroma, *enlarged.shape[2:])

    return enlarge


def measured(model: Model) -> Model:
    """`model` with the scale and the sizes that trials show it to have. What files declare is often wrong."""
    height, width = model.fixed or (TRIAL_SIDE, TRIAL_SIDE)
    try:
        with model.running():
            result = model.net(_ramp(height, width).to(model.device))
    except Exception as error:  # someone else's code
        raise ModelError(f"{model.title} failed on a trial of {width} × {height} pixels: {one_line(error)}") from error
    shape = tuple(result.shape) if isinstance(result, Tensor) else type(result).__name__
    scale = next((s for s in range(1, LARGEST_NATIVE_SCALE + 1) if shape == (1, 3, s * height, s * width)), None)
    if scale is None:
        raise ModelError(
            f"{model.title} returned {shape} for (1, 3, {height}, {width}), not the same a whole scale larger"
        )
    if (mean := result.float().mean().item()) > 8:
        raise ModelError(f"{model.title} returned values around {mean:.0f} for a picture from 0 to 1; scale them alike")
    model = replace(model, scale=scale)
    if model.fixed:
        return replace(model, context=min(model.context, min(model.fixed) // 6))
    aligned = (replace(model, align=2**k) for k in range(6))
    model = next((m for m in aligned if _takes(m, 33, 35)), replace(model, align=TRIAL_SIDE))
    return model if _takes(model, 1, 1) else replace(model, smallest=TRIAL_SIDE)


def _takes(model: Model, height: int, width: int) -> bool:
    with suppress(PictureError):
        return model(_ramp(height, width)) is not None
    return False


def _ramp(height: int, width: int) -> Tensor:
    return torch.linspace(0.1, 0.9, 3 * height * width).view(1, 3, height, width)
