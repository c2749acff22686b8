"""The baselines, which are filters, in the shape of a network."""

import torch
from torch import Tensor, nn

from sr.imaging.resample import resize
from sr.models.model import Model


class Interpolation(nn.Module):
    def __init__(self, kernel: str, scale: int) -> None:
        super().__init__()
        self.kernel, self.scale = kernel, scale

    def forward(self, image: Tensor) -> Tensor:
        return resize(image, image.shape[2] * self.scale, image.shape[3] * self.scale, self.kernel)


def open_baseline(name: str, scale: float, device: torch.device) -> Model:
    """To a scale that is not whole, all the work is its resampler's."""
    net = Interpolation(name, int(scale) if scale % 1 == 0 else 1)
    return Model(
        name, net, net.scale, device, name, parameters=0, context=4, resampler=name, copies_pixels=name == "nearest"
    )
