"""An adapter that gives anyone's network our interface: RGB in [0, 1], of any size, in and out."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch.nn.functional as F
from torch import Tensor, nn

from sr.imaging.pixels import luma
from sr.imaging.resample import resize


class ValueRange(NamedTuple):
    """The values that stand for black and for white."""

    black: float
    white: float

    def __str__(self) -> str:
        return f"{self.black:g} to {self.white:g}".replace("-", "−")

    def encode(self, image: Tensor) -> Tensor:
        return image if self == UNIT else image * (self.white - self.black) + self.black

    def decode(self, values: Tensor) -> Tensor:
        return values if self == UNIT else (values - self.black) / (self.white - self.black)


UNIT = ValueRange(0, 1)
VALUE_RANGES = UNIT, ValueRange(0, 255), ValueRange(-1, 1)


@dataclass(frozen=True)
class Convention:
    """How a network's numbers stand for colours."""

    takes: ValueRange = UNIT
    gives: ValueRange = UNIT
    swaps_red_and_blue: bool = False

    def decode(self, values: Tensor) -> Tensor:
        result = self.gives.decode(values)
        return result.flip(1) if self.swaps_red_and_blue else result


@dataclass(frozen=True)
class Geometry:
    """The sizes that a network takes and gives."""

    scale: int
    trim: int = 0  # how many pixels of the result it leaves off at each edge
    multiple: int = 1  # each side of its input must be a multiple of this
    smallest: int = 1
    fixed: tuple[int, int] | None = None  # the one height and width that it takes

    @property
    def margin(self) -> int:
        """How many input pixels to add at each edge, to make up for the trim."""
        return math.ceil(self.trim / self.scale)

    def input_size(self, height: int, width: int) -> tuple[int, int]:
        """Return the smallest height and width that the network takes, and that hold a picture with its margins."""
        if self.fixed:
            return self.fixed
        return self._input_side(height), self._input_side(width)

    def _input_side(self, side: int) -> int:
        return math.ceil(max(side + 2 * self.margin, self.smallest) / self.multiple) * self.multiple

    def output_size(self, height: int, width: int) -> tuple[int, int]:
        return height * self.scale - 2 * self.trim, width * self.scale - 2 * self.trim


class Adapter(nn.Module):
    """Pads the input as the network needs, converts both ranges, and crops the result."""

    def __init__(
        self, net: Callable[[Tensor], Any], geometry: Geometry, convention: Convention, channels: int = 3
    ) -> None:
        """`channels` is 3 for a network of RGB, and 1 for a network of luma."""
        super().__init__()
        self.net = net
        self.geometry = geometry
        self.convention = convention
        self.channels = channels

    def forward(self, image: Tensor) -> Tensor:
        if self.channels == 3:
            return self.enlarge(image)
        # The chroma is bicubic's, as in the papers that such networks come from.
        plane = luma(image)
        chroma = image - plane
        enlarged = self.enlarge(plane)
        return enlarged + resize(chroma, enlarged.shape[2], enlarged.shape[3])

    def enlarge(self, image: Tensor) -> Tensor:
        """Enlarge an image with the network's own number of channels."""
        geometry = self.geometry
        height, width = image.shape[2:]
        padded_height, padded_width = geometry.input_size(height, width)
        margin = geometry.margin
        padding = margin, padded_width - width - margin, margin, padded_height - height - margin
        # A copy in the usual layout, which the network may view and change as it likes.
        padded = F.pad(self.convention.takes.encode(image), padding, mode="replicate").contiguous()

        values = largest_picture(self.net(padded), self.channels)
        expected = (len(image), self.channels, *geometry.output_size(padded_height, padded_width))
        if values.shape != expected:
            raise ValueError(f"it returned {tuple(values.shape)} for {tuple(padded.shape)}, and not {expected}")
        start = margin * geometry.scale - geometry.trim
        values = values[..., start : start + height * geometry.scale, start : start + width * geometry.scale]
        return self.convention.decode(values.float())


def all_tensors(output: Any) -> list[Tensor]:
    """List the tensors in what a network returned, which may be nested in tuples, lists and dicts."""
    if isinstance(output, Tensor):
        return [output]
    if isinstance(output, Mapping):
        output = list(output.values())
    if isinstance(output, list | tuple):
        return [tensor for item in output for tensor in all_tensors(item)]
    return []


def largest_picture(output: Any, channels: int) -> Tensor:
    """Pick the enlargement from what a network returned: the first of its largest pictures with so many channels."""
    tensors = all_tensors(output)
    pictures = [tensor for tensor in tensors if tensor.ndim == 4 and tensor.shape[1] == channels]
    if not pictures:
        returned = ", ".join(str(tuple(tensor.shape)) for tensor in tensors) or type(output).__name__
        raise ValueError(f"it returned {returned}, and no batch of pictures (N, {channels}, H, W)")
    return max(pictures, key=lambda picture: picture.shape[2] * picture.shape[3])
