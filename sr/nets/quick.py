"""Quick: a plain stack of residual blocks, small enough for any CPU. It is ours, and from neither paper."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sr.errors import check_range
from sr.nets.blocks import ResBlock, conv, enlarge, zeroed

GAIN = 4  # brings pixels to about unit variance on the way in, and back on the way out


@dataclass(frozen=True)
class QuickSettings:
    scale: int = 4
    width: int = 32
    blocks: int = 8

    def __post_init__(self) -> None:
        for name, high in (("scale", 8), ("width", 256), ("blocks", 64)):
            check_range(name, getattr(self, name), 1, high, whole=True)


class Quick(nn.Module):
    align = 1

    def __init__(self, settings: QuickSettings) -> None:
        super().__init__()
        self.settings, self.scale = settings, settings.scale
        self.context = 2 * settings.blocks + 2
        self.stem = conv(3, settings.width)
        self.blocks = nn.Sequential(*(ResBlock(settings.width) for _ in range(settings.blocks)))
        self.head = zeroed(conv(settings.width, 3 * self.scale**2))

    def forward(self, image: Tensor) -> Tensor:
        features = self.stem((GAIN * (image - 0.5)).contiguous(memory_format=torch.channels_last))
        return enlarge(image, self.scale) + F.pixel_shuffle(self.head(self.blocks(features)) / GAIN, self.scale)
