"""An SCH module with three quarters of its arithmetic in 8-bit integers, which a CPU with VNNI does twice as fast.

Only what tolerates rounding is rounded: the offset branches, and how each warped copy differs from the features,
which is zero wherever the picture is flat. The features themselves pass through in bfloat16. Nothing is calibrated:
each call measures every channel's range and folds it into the weights, so no picture or checkpoint can overflow.
"""

import copy
from typing import cast

import torch
from torch import Tensor, nn

from sr.nets.blocks import activate
from sr.nets.sampler import warp_changes
from sr.nets.schn import SCHN, SCHModule, Step

GEOMETRY = [1, 1], [1, 1], [1, 1], 1  # stride, padding, dilation and groups of a 3 × 3 convolution
LEVELS = 125  # of the 127 that int8 has, which leaves room for bfloat16's rounding


def channel_spans(x: Tensor) -> Tensor:
    """The range (C, 1, 1) of each channel of `x`, zero included."""
    lines = x.permute(0, 2, 3, 1).flatten(0, 1)  # whole rows first, which is twice as fast as all pixels at once
    high, low = lines.amax(0).float().amax(0), lines.amin(0).float().amin(0)
    return (high.clamp(min=1e-4) - low.clamp(max=0))[:, None, None]


def convolve(levels: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Convolve whole numbers within ±127 by `weight` rounded to int8. The result is in bfloat16."""
    # oneDNN wants unsigned bytes, to which torch converts six times more slowly than to signed ones.
    codes = levels.to(torch.int8).view(torch.uint8).bitwise_xor_(128)
    scales = weight.abs().amax((1, 2, 3)).clamp_(min=1e-12) / 127
    rounded = (weight / scales[:, None, None, None]).round_().to(torch.int8)
    packed = torch.ops.onednn.qconv_prepack(rounded, scales, 1.0, 128, *GEOMETRY, list(codes.shape))
    zeros = torch.zeros(len(weight), dtype=torch.long)
    return torch.ops.onednn.qconv_pointwise(
        codes, 1.0, 128, packed, scales, zeros, bias, *GEOMETRY, 1.0, 0, torch.bfloat16, "none", [], ""
    )


def convolve_onto(total: Tensor, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Add a convolution of `x` to `total`, in bfloat16, in place and in one pass."""
    padding, bias = [weight.shape[-1] // 2] * 2, None if bias is None else bias.bfloat16()
    return torch.ops.mkldnn._convolution_pointwise_.binary(
        total, x, weight.bfloat16(), bias, padding, [1, 1], [1, 1], 1, "add", None, None, [], None
    )


class Int8Module(nn.Module):
    """Takes the place of `module`, to which it leaves ablation."""

    def __init__(self, module: SCHModule) -> None:
        super().__init__()
        self.module = module

    def forward(self, x: Tensor, off: frozenset[int] = frozenset()) -> Step:
        module, width = self.module, x.shape[1]
        if off or not module.maps:
            return module(x, off)
        gains = (LEVELS / channel_spans(x)).bfloat16()
        levels, steps = x * gains, gains.float().reciprocal()
        hidden = activate(convolve(levels.round(), module.hidden.weight * steps, module.hidden.bias))
        offsets = module.hallucinate(hidden)
        # Eq. 7 rearranged: w₀·x + Σ wᵢ·copyᵢ = Σ wᵢ·(copyᵢ − x) + (w₀ + Σ wᵢ)·x.
        on_changes = module.fuse.weight[:, width:] * steps.repeat(module.maps, 1, 1)
        fused = convolve(warp_changes(levels, offsets).round_(), on_changes, module.fuse.bias)
        convolve_onto(fused, x, module.fuse.weight.unflatten(1, (-1, width)).sum(1))
        if module.reuse is not None:
            convolve_onto(fused, hidden, module.reuse.weight, module.reuse.bias)
        return Step(activate(fused), offsets)


def in_int8(net: SCHN) -> SCHN:
    """A network for inference alone, which shares the weights of `net` and leaves it as it is."""
    twin = copy.copy(net)
    twin._modules = net._modules | {"stages": nn.ModuleList(map(Int8Module, cast(list[SCHModule], net.stages)))}
    return twin
