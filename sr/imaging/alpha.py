"""Handle grey and transparent pictures, for arithmetic that knows only RGB."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from sr.imaging.pixels import luma

BLEED = 8  # visible colours are spread this many pixels into transparent areas


def split_alpha(image: Tensor) -> tuple[Tensor, Tensor | None]:
    """Split an image of 1 to 4 channels into its colour and its alpha, if it has one.

    The colour under fully transparent pixels is replaced by that of the visible pixels nearby.
    """
    if image.shape[1] in (1, 3):
        return image, None
    colour = image[:, :-1]
    alpha = image[:, -1:]
    if not alpha.all():
        colour = bleed(colour, alpha)
    return colour, alpha


def with_clean_edges(image: Tensor) -> Tensor:
    """Replace the colour under transparent pixels, which a filter would otherwise bring into view."""
    colour, alpha = split_alpha(image)
    return colour if alpha is None else torch.cat([colour, alpha], 1)


def rgb_of(image: Tensor) -> Tensor:
    """Return the colour of an image of 1 to 4 channels as RGB, without its alpha."""
    colour, _ = split_alpha(image)
    return colour.expand(-1, 3, -1, -1)


def bleed(colour: Tensor, alpha: Tensor) -> Tensor:
    """Give transparent pixels the colour of the visible ones near them, so that an edge gets no fringe."""
    premultiplied = torch.cat([colour * alpha, alpha], 1)
    for _ in range(BLEED):
        is_filled = premultiplied[:, -1:] > 0
        neighbours = F.avg_pool2d(F.pad(premultiplied, (1, 1, 1, 1)), 3, stride=1)
        premultiplied = torch.where(is_filled, premultiplied, neighbours)
    weight = premultiplied[:, -1:]
    return torch.where(weight > 0, premultiplied[:, :-1] / weight, 0.5)


def enlarge_channels(image: Tensor, enlarge: Callable[[Tensor], Tensor]) -> Tensor:
    """Enlarge an image of 1 to 4 channels with a function of RGB. Grey stays grey, and alpha is enlarged as grey."""

    def enlarge_grey(plane: Tensor) -> Tensor:
        return luma(enlarge(plane.expand(-1, 3, -1, -1)))

    colour, alpha = split_alpha(image)
    result = enlarge(colour) if colour.shape[1] == 3 else enlarge_grey(colour)
    if alpha is None:
        return result
    # Alpha is kept within the values around it, so that it has no ringing, and opaque and clear areas stay exactly so.
    local_min = -F.max_pool2d(-alpha, 3, stride=1, padding=1)
    local_max = F.max_pool2d(alpha, 3, stride=1, padding=1)
    lower = F.interpolate(local_min.to(result.device), size=result.shape[2:])
    if torch.equal(local_min, local_max):  # alpha is constant, so the model need not run again
        return torch.cat([result, lower], 1)
    upper = F.interpolate(local_max.to(result.device), size=result.shape[2:])
    return torch.cat([result, enlarge_grey(alpha).clamp(lower, upper)], 1)
