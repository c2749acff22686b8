"""Quick: a plain stack of residual blocks, small enough for any CPU. It is ours, and from neither paper."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sr.errors import check_range
from sr.imaging.pixels import from_subpixels, subpixel_kernel
from sr.nets.blocks import ResBlock, conv, zeroed
from sr.nets.network import Network

GAIN = 4  # brings pixels to about unit variance on the way in, and back on the way out


@dataclass(frozen=True)
class QuickSettings:
    scale: int = 4
    width: int = 32
    blocks: int = 8

    def __post_init__(self) -> None:
        check_range("scale", self.scale, 1, 8, whole=True)
        check_range("width", self.width, 1, 256, whole=True)
        check_range("blocks", self.blocks, 1, 64, whole=True)


class SubpixelHead(nn.Conv2d):
    """The last convolution. Its weights are stored in the order of `pixel_shuffle`, but it gives the colour last."""

    bias: Tensor

    def __init__(self, width: int, scale: int) -> None:
        super().__init__(width, 3 * scale**2, 3, padding=1)

    def forward(self, features: Tensor) -> Tensor:
        return F.conv2d(features, _colour_last(self.weight) / GAIN, _colour_last(self.bias) / GAIN, padding=1)


class Quick(Network):
    """A convolution, residual blocks, and a head that adds detail to the bicubic enlargement."""

    def __init__(self, settings: QuickSettings) -> None:
        super().__init__(settings)
        self.context = settings.blocks + 4  # measured; in theory it reaches nearly twice as far
        self.stem = conv(3, settings.width)
        self.blocks = nn.Sequential(*(ResBlock(settings.width) for _ in range(settings.blocks)))
        self.head = zeroed(SubpixelHead(settings.width, self.scale))

    def forward(self, image: Tensor) -> Tensor:
        return from_subpixels(self.forward_subpixels(image))

    def forward_subpixels(self, image: Tensor, **arguments: Any) -> Tensor:
        """Add the head's detail to the bicubic enlargement before the pixel shuffle, which saves a pass over both."""
        image = image.contiguous(memory_format=torch.channels_last)
        features = self.blocks(self.stem(GAIN * (image - 0.5)))
        detail = self.head(features)
        with torch.autocast(image.device.type, enabled=False):
            padded = F.pad(image, (2, 2, 2, 2), mode="replicate")
            result = F.conv2d(padded, subpixel_kernel("plain", self.scale, image.device)).add_(detail)
        return result.permute(0, 2, 3, 1).unflatten(3, (self.scale, self.scale, 3))


def _colour_last(parameter: Tensor) -> Tensor:
    """Reorder a layer's outputs from (colour, row, column) to (row, column, colour)."""
    return parameter.unflatten(0, (3, -1)).transpose(0, 1).flatten(0, 1)
