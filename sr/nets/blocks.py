"""The layers that the networks are made of."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sr.imaging.resample import resize

SLOPE = 0.2
REACH = 4.0


def conv(inputs: int, outputs: int, size: int = 3, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, padding=size // 2, groups=groups)


def zeroed(layer: nn.Conv2d) -> nn.Conv2d:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def activate(x: Tensor) -> Tensor:
    """Leaky ReLU, in place."""
    return F.leaky_relu_(x, SLOPE)


def enlarge(image: Tensor, scale: int) -> Tensor:
    """The bicubic enlargement (torch's, a = −0.75) that the networks correct."""
    return resize(image, image.shape[2] * scale, image.shape[3] * scale, "plain")


def bounded(offsets: Tensor) -> Tensor:
    """Left free, an offset can run past 100 pixels, and tiles then differ from the whole image."""
    return REACH * torch.tanh(offsets.float() / REACH)


class ResBlock(nn.Module):
    def __init__(self, width: int, groups: int = 1) -> None:
        super().__init__()
        self.first = conv(width, width, groups=groups)
        self.second = zeroed(conv(width, width, groups=groups))

    def forward(self, x: Tensor) -> Tensor:
        return self.second(activate(self.first(x))).add_(x)
