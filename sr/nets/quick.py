"""Quick: a plain stack of residual blocks, small enough for any CPU. It is ours, and from neither paper."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sr.errors import check_range
from sr.imaging.pixels import cell_filter, from_cells
from sr.nets.blocks import ResBlock, conv, zeroed
from sr.nets.network import Network

GAIN = 4  # brings pixels to about unit variance on the way in, and back on the way out


@dataclass(frozen=True)
class QuickSettings:
    scale: int = 4
    width: int = 32
    blocks: int = 8

    def __post_init__(self) -> None:
        for name, high in (("scale", 8), ("width", 256), ("blocks", 64)):
            check_range(name, getattr(self, name), 1, high, whole=True)


class Quick(Network):
    def __init__(self, settings: QuickSettings) -> None:
        super().__init__(settings)
        self.context = settings.blocks + 4  # measured; in theory it reaches nearly twice as far
        self.stem = conv(3, settings.width)
        self.blocks = nn.Sequential(*(ResBlock(settings.width) for _ in range(settings.blocks)))
        self.head = zeroed(conv(settings.width, 3 * self.scale**2))

    def forward(self, image: Tensor) -> Tensor:
        return from_cells(self.cells(image))

    def cells(self, image: Tensor, **arguments: Any) -> Tensor:
        """The bicubic enlargement and the head's correction, added before either is shuffled into a picture."""
        image = image.contiguous(memory_format=torch.channels_last)
        features = self.blocks(self.stem(GAIN * (image - 0.5)))
        # The head is stored in the order of `pixel_shuffle`, which has the colour first.
        weight, bias = (part.unflatten(0, (3, -1)).transpose(0, 1).flatten(0, 1) for part in self.head.parameters())
        detail = F.conv2d(features, weight / GAIN, bias / GAIN, padding=1)
        with torch.autocast(image.device.type, enabled=False):
            framed = F.pad(image, (2, 2, 2, 2), mode="replicate")
            result = F.conv2d(framed, cell_filter("plain", self.scale, image.device)).add_(detail)
        return result.permute(0, 2, 3, 1).unflatten(3, (self.scale, self.scale, 3))
