"""LPIPS, the perceptual distance of Zhang et al. (2018), with VGG. It needs the extra `research`."""

import warnings
from functools import cache
from importlib.resources import files

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from sr.models.names import download_from_hub

VGG_ON_THE_HUB = "timm/vgg16.tv_in1k"  # torchvision's ImageNet weights, on which LPIPS was calibrated
SMALLEST_SIDE = 16  # for VGG's five stages


def lpips(result: Tensor, truth: Tensor) -> Tensor:
    """Return the distance of each result from its truth, or NaN for pictures that are too small."""
    if min(truth.shape[2:]) < SMALLEST_SIDE:
        return truth.new_full(truth.shape[:1], torch.nan)
    return _network()(result, truth, normalize=True).flatten()


@cache
@torch.inference_mode(False)
def _network() -> nn.Module:
    from lpips import LPIPS

    # The package calls torchvision in a way that is deprecated, which our users can do nothing about.
    warnings.filterwarnings(
        "ignore", "(The parameter 'pretrained'|Arguments other than a weight)", module="torchvision"
    )
    backbone = load_file(download_from_hub(VGG_ON_THE_HUB, "model.safetensors"))
    with torch.random.fork_rng(devices=[]):
        net = LPIPS(net="vgg", pnet_rand=True, pretrained=False, verbose=False)  # we load both parts below
    # The package's own small weights are in torch's old format, which the package can no longer load by itself.
    # They were installed with its code, so they are as trusted as that is.
    with files("lpips").joinpath("weights/v0.1/vgg.pth").open("rb") as file:
        net.load_state_dict(torch.load(file, "cpu", weights_only=False), strict=False)
    # The package cuts VGG into slices, whose layers keep their numbers.
    net.net.load_state_dict({key: backbone[f"features.{key.partition('.')[2]}"] for key in net.net.state_dict()})
    return net.eval().to(memory_format=torch.channels_last)
