"""The layers that the networks are made of."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sr.imaging.resample import resize

SLOPE = 0.2
LONGEST_OFFSET = 4.0  # pixels


def conv(inputs: int, outputs: int, size: int = 3, groups: int = 1) -> nn.Conv2d:
    """Make a convolution that keeps the height and width."""
    return nn.Conv2d(inputs, outputs, size, padding=size // 2, groups=groups)


def zeroed(layer: nn.Conv2d) -> nn.Conv2d:
    """Set a layer's weights to zero, so that the block around it starts as the identity."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def activate(x: Tensor) -> Tensor:
    """Apply a leaky ReLU in place."""
    return F.leaky_relu_(x, SLOPE)


def enlarge(image: Tensor, scale: int) -> Tensor:
    """Enlarge by torch's bicubic (a = −0.75). Our networks add their corrections to this."""
    if torch.compiler.is_exporting():  # the same values, by an operation that ONNX has
        return F.interpolate(image, scale_factor=scale, mode="bicubic")
    return resize(image, image.shape[2] * scale, image.shape[3] * scale, "plain")


def bounded(offsets: Tensor) -> Tensor:
    """Limit offsets softly. Left free, they can run past 100 pixels, and tiles then differ from the whole picture."""
    return LONGEST_OFFSET * torch.tanh(offsets.float() / LONGEST_OFFSET)


class ResBlock(nn.Module):
    """Two convolutions inside a skip connection."""

    def __init__(self, width: int, groups: int = 1) -> None:
        super().__init__()
        self.first = conv(width, width, groups=groups)
        self.second = zeroed(conv(width, width, groups=groups))

    def forward(self, x: Tensor) -> Tensor:
        return self.second(activate(self.first(x))).add_(x)
