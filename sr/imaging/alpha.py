"""Running arithmetic that knows only RGB on grey and transparent pictures."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from sr.imaging.pixels import luma

BLEED = 8  # how far visible colours are spread under clear pixels


def split_alpha(image: Tensor) -> tuple[Tensor, Tensor | None]:
    """The colour and alpha of 1 to 4 channels. Whatever colour lay under clear pixels is replaced."""
    if image.shape[1] % 2:
        return image, None
    colour, alpha = image[:, :-1], image[:, -1:]
    return (colour if alpha.all() else bleed(colour, alpha)), alpha


def with_clean_edges(image: Tensor) -> Tensor:
    """`image` with no hidden colour that filtering could bring out."""
    colour, alpha = split_alpha(image)
    return colour if alpha is None else torch.cat([colour, alpha], 1)


def rgb_of(image: Tensor) -> Tensor:
    return split_alpha(image)[0].expand(-1, 3, -1, -1)


def bleed(colour: Tensor, alpha: Tensor) -> Tensor:
    """Give clear pixels the colour of the visible ones near them, so that an edge has no rim."""
    known = torch.cat([colour * alpha, alpha], 1)
    for _ in range(BLEED):
        known = torch.where(known[:, -1:] > 0, known, F.avg_pool2d(F.pad(known, (1, 1, 1, 1)), 3, 1))
    total, weight = known[:, :-1], known[:, -1:]
    return torch.where(weight > 0, total / weight, 0.5)


def enlarge_channels(image: Tensor, enlarge: Callable[[Tensor], Tensor]) -> Tensor:
    """Enlarge `image` of 1 to 4 channels with a function of RGB. Grey stays grey, and alpha is treated as a picture."""

    def of_grey(plane: Tensor) -> Tensor:
        return luma(enlarge(plane.expand(-1, 3, -1, -1)))

    colour, alpha = split_alpha(image)
    result = enlarge(colour) if colour.shape[1] == 3 else of_grey(colour)
    if alpha is None:
        return result
    # Kept within the values around it, alpha has no ringing, and solid and clear areas stay exactly so.
    bounds = -F.max_pool2d(-alpha, 3, 1, 1), F.max_pool2d(alpha, 3, 1, 1)
    low, high = (F.interpolate(bound.to(result.device), size=result.shape[2:]) for bound in bounds)
    return torch.cat([result, low if torch.equal(*bounds) else of_grey(alpha).clamp(low, high)], 1)
