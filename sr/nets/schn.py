"""SCHN, from "Blind Image Super-Resolution with Spatial Context Hallucination", section 3."""

import math
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sr.errors import SettingError, check_range
from sr.nets.blocks import ResBlock, activate, bounded, conv, enlarge, zeroed
from sr.nets.network import Network
from sr.nets.sampler import warp

SMALLEST_SIDE = 6  # training never shows a pixel two opposite borders, and a thinner picture would change colour
FAST_SHARE = 5 / 8  # of the modules, which `--fast` runs

Switches = frozenset[tuple[int, int]]
"""The warped copies to set to zero, each as (module, map), counted from 0."""
Strengths = Mapping[tuple[int, int], float]
"""The strength of the warp for each (module, map) whose strength is not 1."""


@dataclass(frozen=True)
class SCHNSettings:
    scale: int = 4
    modules: int = 8
    maps: int = 2
    width: int = 64
    head: Literal["folded", "paper"] = "folded"
    reuse: bool = False  # ours: the offset branches' hidden features also feed the module's output

    def __post_init__(self) -> None:
        check_range("scale", self.scale, 1, 8, whole=True)
        check_range("modules", self.modules, 0, 12, whole=True)
        check_range("maps", self.maps, 0, 3, whole=True)
        check_range("width", self.width, 1, 256, whole=True)
        if self.head not in ("folded", "paper"):
            raise SettingError(f"head must be folded or paper, not {self.head!r}")


class ModuleOutput(NamedTuple):
    """What a module makes: features (N, C, H, W), and its maps (N, 2·maps, H, W) of (dx, dy) in input pixels."""

    features: Tensor
    offsets: Tensor


class OffsetConv(nn.Conv2d):
    """A 3 × 3 convolution with one group for each branch, which gives that branch's dx and dy in float32."""

    bias: Tensor

    def __init__(self, width: int, maps: int) -> None:
        super().__init__(maps * width, 2 * maps, 3, padding=1, groups=maps)

    def forward(self, hidden: Tensor) -> Tensor:
        # This equals `super().forward`, but a grouped convolution with so few outputs is slow on every device. So it
        # runs as a dense 3 × 1 convolution that has each of the kernel's three columns as outputs of its own, and three
        # shifted sums finish it.
        outputs = self.out_channels
        group_of_output = torch.eye(self.groups, device=self.weight.device).repeat_interleave(2, 0)
        dense = torch.einsum("oiyx,og->xogiy", self.weight, group_of_output).reshape(3 * outputs, -1, 3, 1)
        filler = dense.new_zeros(-len(dense) % 8, *dense.shape[1:])  # the fast kernels need a multiple of 8 outputs
        columns = F.conv2d(hidden, torch.cat([dense, filler]), padding=1)
        left, middle, right = columns[:, : 3 * outputs].contiguous().float().chunk(3, 1)
        return left[..., :-2] + middle[..., 1:-1] + right[..., 2:] + self.bias[:, None, None]


class SCHModule(nn.Module):
    """Figure 2. The offset branches lie side by side in `hidden`, and are the groups of `offsets`."""

    def __init__(self, settings: SCHNSettings, index: int) -> None:
        super().__init__()
        width, self.maps = settings.width, settings.maps
        self.fuse = conv((1 + self.maps) * width, width)
        self.reuse = zeroed(conv(self.maps * width, width, 1)) if settings.reuse and self.maps else None
        # A module starts near the identity, with each map on a half-pixel shift of its own: equal copies learn slowly.
        self.fuse.weight.data.mul_(0.3)[:, :width, 1, 1] += torch.eye(width)
        self.fuse.bias = nn.Parameter(torch.full((width,), 0.02))
        if self.maps:
            self.hidden = conv(width, self.maps * width)
            self.offsets = zeroed(OffsetConv(width, self.maps))
            angles = 0.4 + 2.0 * index + torch.arange(self.maps) * 2 * math.pi / self.maps
            self.offsets.bias = nn.Parameter(0.5 * torch.stack([angles.cos(), angles.sin()], 1).flatten())

    def forward(
        self, x: Tensor, off: Collection[int] = (), strengths: Mapping[int, float] | None = None
    ) -> ModuleOutput:
        """Warp the features by each map, and fuse the copies (Eq. 7). The copies numbered in `off` count as zero.

        A map with a strength becomes its median plus that multiple of the rest. At 0 it is one shift for all pixels.
        """
        if not self.maps:
            return ModuleOutput(activate(self.fuse(x)), x[:, :0].float())
        hidden = activate(self.hidden(x))
        offsets = bounded(self.offsets(hidden))
        for index, strength in (strengths or {}).items():
            field = offsets[:, 2 * index : 2 * index + 2]
            median = field.detach().flatten(2).median(2).values[..., None, None]
            offsets = offsets.slice_scatter(field.lerp(median, 1 - strength), 1, 2 * index, 2 * index + 2)
        copies = warp(x, offsets, keep=True)
        width = x.shape[1]
        for index in off:
            copies[:, (1 + index) * width : (2 + index) * width] = 0
        fused = self.fuse(copies)
        if self.reuse is not None:
            fused += self.reuse(hidden)
        return ModuleOutput(activate(fused), offsets)


class FoldedHead(nn.Module):
    """The paper's head is linear, so one 5 × 5 convolution before the shuffle can do all that it does."""

    def __init__(self, width: int, scale: int) -> None:
        super().__init__()
        self.scale = scale
        self.conv = zeroed(conv(width, 3 * scale**2, 5))

    def forward(self, features: Tensor) -> Tensor:
        return F.pixel_shuffle(self.conv(features), self.scale)


class PaperHead(nn.Module):
    """A sub-pixel convolution, and then a convolution to RGB."""

    def __init__(self, width: int, scale: int) -> None:
        super().__init__()
        self.scale = scale
        self.expand = conv(width, width * scale**2)
        self.to_rgb = zeroed(conv(width, 3))

    def forward(self, features: Tensor) -> Tensor:
        return self.to_rgb(F.pixel_shuffle(self.expand(features), self.scale))

    @torch.no_grad()
    def folded(self) -> FoldedHead:
        """Build the folded head that gives the same result everywhere but in the outermost pixel."""
        width, scale = self.expand.in_channels, self.scale
        # One impulse a channel, and a blank for the bias, with enough margin that the border plays no part.
        impulses = F.pad(torch.eye(width + 1, width)[..., None, None], (3, 3, 3, 3)).to(self.expand.weight)
        responses = F.pixel_unshuffle(self(impulses), scale)[..., 1:-1, 1:-1]
        weight = (responses[:-1] - responses[-1]).flip(2, 3).transpose(0, 1)
        head = FoldedHead(width, scale).to(weight.device)
        head.conv.load_state_dict({"weight": weight, "bias": responses[-1, :, 2, 2]})
        return head


class SCHN(Network):
    """Figure 1: a convolution, a residual block and a stack of SCH modules, each with an output head."""

    def __init__(self, settings: SCHNSettings) -> None:
        super().__init__(settings)
        self.early_stop = math.ceil(FAST_SHARE * settings.modules)
        # Measured, not the theoretical reach of six pixels a module: most offsets are under one pixel.
        self.context = max(8, 2 * settings.modules)
        head = FoldedHead if settings.head == "folded" else PaperHead
        self.stem = nn.Sequential(conv(3, settings.width), ResBlock(settings.width))
        self.stages = nn.ModuleList(SCHModule(settings, index) for index in range(settings.modules))
        self.heads = nn.ModuleList(head(settings.width, self.scale) for _ in range(max(1, settings.modules)))

    @property
    def switches(self) -> dict[str, frozenset[Hashable]]:
        """Name the warped copies: `2` is the second of every module, and `3.1` is the first of module 3."""
        switches: dict[str, frozenset[Hashable]] = {}
        for index in sorted({index for _, index in self.all_maps}):
            switches[f"{index + 1}"] = frozenset(pair for pair in self.all_maps if pair[1] == index)
        for module, index in self.all_maps:
            switches[f"{module + 1}.{index + 1}"] = frozenset({(module, index)})
        return switches

    @property
    def all_maps(self) -> list[tuple[int, int]]:
        """Every hallucination map, as (module, map) counted from 0."""
        return list(product(range(self.settings.modules), range(self.settings.maps)))

    def embed(self, image: Tensor) -> Tensor:
        """Compute the features that enter the first module."""
        return self.stem((image - 0.5).contiguous(memory_format=torch.channels_last))

    def steps(
        self,
        features: Tensor,
        off: Switches = frozenset(),
        start: int = 0,
        stop: int | None = None,
        strengths: Strengths | None = None,
    ) -> Iterator[ModuleOutput]:
        """Run modules `start` to `stop` − 1 on the `features` that enter the first of them."""
        for index in range(len(self.stages))[start:stop]:
            own_off = [number for module, number in off if module == index]
            own_strengths = {number: value for (module, number), value in (strengths or {}).items() if module == index}
            output = self.stages[index](features, own_off, own_strengths)
            features = output.features
            yield output

    def render(self, image: Tensor, features: Tensor, head: int = -1) -> Tensor:
        """Draw the result from a module's features. Unlike the paper's, our heads add to the bicubic enlargement."""
        return enlarge(image, self.scale).add_(self.heads[head](features))

    def forward(
        self, image: Tensor, off: Switches = frozenset(), stop: int | None = None, strengths: Strengths | None = None
    ) -> Tensor:
        """Enlarge `image` (N, 3, H, W) through the first `stop` modules, with the copies in `off` set to zero."""
        if min(image.shape[2:]) < SMALLEST_SIDE:
            margin = SMALLEST_SIDE * self.scale
            padded = F.pad(image, [SMALLEST_SIDE] * 4, mode="replicate")
            return self(padded, off, stop, strengths)[..., margin:-margin, margin:-margin]
        features = self.embed(image)
        for output in self.steps(features, off, stop=stop, strengths=strengths):
            features = output.features
        return self.render(image, features, -1 if stop is None else stop - 1)
