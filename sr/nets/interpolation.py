"""The baselines, in the shape of a network."""

from torch import Tensor, nn

from sr.imaging.resample import resize


class Interpolation(nn.Module):
    align = 1
    context = 4

    def __init__(self, kernel: str, scale: int) -> None:
        super().__init__()
        self.kernel, self.scale = kernel, scale

    def forward(self, image: Tensor) -> Tensor:
        return resize(image, image.shape[2] * self.scale, image.shape[3] * self.scale, self.kernel)
