"""Plain interpolation filters, in the shape of a network."""

import torch
from torch import Tensor, nn

from sr.imaging.resample import resize
from sr.models.model import Model


class Interpolation(nn.Module):
    """Enlarges by one of `FILTERS`."""

    def __init__(self, kernel: str, scale: int) -> None:
        super().__init__()
        self.kernel = kernel
        self.scale = scale

    def forward(self, image: Tensor) -> Tensor:
        return resize(image, image.shape[2] * self.scale, image.shape[3] * self.scale, self.kernel)


def open_baseline(name: str, scale: float, device: torch.device) -> Model:
    """Make the filter `name` a model. For a scale that is not whole, its resampler does all the work."""
    net = Interpolation(name, int(scale) if scale % 1 == 0 else 1)
    return Model(
        title=name, net=net, scale=net.scale, device=device, fingerprint=name, parameters=0, context=4, resampler=name
    )
