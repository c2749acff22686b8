"""The baseline: the layers of Real-ESRGAN's fastest model, general-x4v3. Its time does not depend on its weights."""

import warnings
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

WEIGHTS = "guests/realesr-general-x4v3.safetensors"  # in the benchmarks' data
TILE_CONTEXT = 10  # Real-ESRGAN's default


class Peer(nn.Module):
    def __init__(self, data: Path | None = None) -> None:
        """With its weights from the benchmarks' `data`, or else random ones."""
        super().__init__()
        layers = [layer for inputs in [3] + [64] * 32 for layer in (nn.Conv2d(inputs, 64, 3, padding=1), nn.PReLU(64))]
        self.body = nn.Sequential(*layers, nn.Conv2d(64, 48, 3, padding=1), nn.PixelShuffle(4))
        if data:
            self.load_state_dict(load_file(data / WEIGHTS))

    def forward(self, image: Tensor) -> Tensor:
        return self.body(image) + F.interpolate(image, scale_factor=4)


def to_onnx(net: nn.Module, path: Path, shape: tuple[int, ...] = (1, 3, 16, 16), fixed: bool = False) -> Path:
    """For pictures of any size, or only of this `shape`."""
    example, axes = torch.rand(shape).to(next(net.parameters())), None if fixed else {"low": {2: "height", 3: "width"}}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(net, (example,), path, input_names=["low"], dynamic_axes=axes, dynamo=False)
    return path
