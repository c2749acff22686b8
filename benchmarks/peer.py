"""The baseline: Real-ESRGAN's fastest model, general-x4v3. Its time does not depend on its weights."""

import warnings
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from torch import Tensor, nn

from sr.nets.realesrgan import Compact, RRDBNet

WEIGHTS = "guests/realesr-general-x4v3.safetensors"  # in the benchmarks' data


def stand_in(path: Path, large: bool = False) -> Path:
    """Write untrained weights of general-x4v3, or of the large RRDB network, which take as long as the real ones."""
    torch.manual_seed(0)
    save_file((pass_picture_through(RRDBNet()) if large else faint_compact()).state_dict(), path)
    return path


@torch.no_grad()
def faint_compact() -> Compact:
    """Build general-x4v3 so that it adds little. A network whose result does not resemble its input is refused."""
    net = Compact()
    for weight in net.body[-1].parameters():
        weight.mul_(0.01)
    return net


class Plain(nn.Module):
    """general-x4v3 as its own tool runs it on a CPU: in float32, with channels first."""

    def __init__(self) -> None:
        super().__init__()
        self.body = faint_compact().body

    def forward(self, image: Tensor) -> Tensor:
        return F.pixel_shuffle(self.body(image), 4) + F.interpolate(image, scale_factor=4)


@torch.no_grad()
def pass_picture_through(net: RRDBNet) -> RRDBNet:
    """Set an untrained network's outer layers so that it enlarges plainly."""
    net.conv_body.weight.mul_(1e-6)
    for layer in net.children():
        if isinstance(layer, nn.Conv2d) and layer.bias is not None:
            layer.bias.zero_()
            if layer is not net.conv_body:
                nn.init.dirac_(layer.weight)
    return net


def to_onnx(net: nn.Module, path: Path, shape: tuple[int, ...] = (1, 3, 16, 16), fixed: bool = False) -> Path:
    """Export a network as other people's tools do: for pictures of any size, or only of this `shape`."""
    example = torch.rand(shape).to(next(net.parameters()))
    axes = None if fixed else {"low": {2: "height", 3: "width"}}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(net, (example,), path, input_names=["low"], dynamic_axes=axes, dynamo=False)
    return path
