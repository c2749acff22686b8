"""SCHN, from "Blind Image Super-Resolution with Spatial Context Hallucination", section 3."""

import math
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sr.errors import SettingError, check_range
from sr.nets.blocks import ResBlock, activate, bounded, conv, enlarge, zeroed
from sr.nets.network import Network
from sr.nets.sampler import warp

SMALLEST_SIDE = 6  # training never shows a pixel two opposite borders, and a thinner picture would change colour

Switches = frozenset[tuple[int, int]]
"""Hallucination outputs, each as (module, map), counted from 0."""
Strengths = Mapping[tuple[int, int], float]
"""Of the warp, for those outputs whose strength is not 1."""
FAST_SHARE = 5 / 8  # of the modules


@dataclass(frozen=True)
class SCHNSettings:
    scale: int = 4
    modules: int = 8
    maps: int = 2
    width: int = 64
    head: Literal["folded", "paper"] = "folded"
    reuse: bool = False  # ours: the offset branches' hidden features also feed the module's output

    def __post_init__(self) -> None:
        for name, low, high in (("scale", 1, 8), ("modules", 0, 12), ("maps", 0, 3), ("width", 1, 256)):
            check_range(name, getattr(self, name), low, high, whole=True)
        if self.head not in ("folded", "paper"):
            raise SettingError(f"head must be folded or paper, not {self.head!r}")


class Step(NamedTuple):
    """What a module makes: features (N, C, H, W), and its maps (N, 2·maps, H, W) of (dx, dy) in input pixels."""

    features: Tensor
    offsets: Tensor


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
            self.offsets = zeroed(conv(self.maps * width, 2 * self.maps, groups=self.maps))
            angles = 0.4 + 2.0 * index + torch.arange(self.maps) * 2 * math.pi / self.maps
            self.offsets.bias = nn.Parameter(0.5 * torch.stack([angles.cos(), angles.sin()], 1).flatten())

    def hallucinate(self, hidden: Tensor) -> Tensor:
        """The hallucination maps: `offsets` of the branches' hidden features."""
        # A narrow grouped convolution is slow everywhere. This dense one has the three columns of each kernel as
        # outputs of their own, which fills lanes that would idle, and three shifted sums finish it.
        weight, outputs = self.offsets.weight, 2 * self.maps
        branch = torch.eye(self.maps, device=weight.device).repeat_interleave(2, 0)
        dense = torch.einsum("oiyx,ob->xobiy", weight, branch).reshape(3 * outputs, -1, 3, 1)
        columns = F.conv2d(hidden, torch.cat([dense, dense.new_zeros(-len(dense) % 8, *dense.shape[1:])]), padding=1)
        left, middle, right = columns[:, : 3 * outputs].contiguous().float().chunk(3, 1)
        assert self.offsets.bias is not None
        return bounded(left[..., :-2] + middle[..., 1:-1] + right[..., 2:] + self.offsets.bias[:, None, None])

    def forward(self, x: Tensor, off: Collection[int] = (), strengths: Mapping[int, float] | None = None) -> Step:
        """Eq. 7. The warped copies numbered in `off` count as zero.

        A map with a strength becomes its median plus that multiple of the rest. At 0 it is one shift for all pixels.
        """
        if not self.maps:
            return Step(activate(self.fuse(x)), x[:, :0].float())
        hidden = activate(self.hidden(x))
        offsets = self.hallucinate(hidden)
        for index, strength in (strengths or {}).items():
            field = offsets[:, 2 * index : 2 * index + 2]
            field.lerp_(field.flatten(2).median(2).values[..., None, None], 1 - strength)
        copies = warp(x, offsets, keep=True)
        for index in off:
            copies.unflatten(1, (1 + self.maps, -1))[:, 1 + index] = 0
        fused = self.fuse(copies)
        return Step(activate(fused if self.reuse is None else fused.add_(self.reuse(hidden))), offsets)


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
        """The head that gives the same result, but for the outermost pixel."""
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
        self.maps = (settings.modules, settings.maps) if settings.modules and settings.maps else None
        self.early_stop = math.ceil(FAST_SHARE * settings.modules)
        # Measured, not the theoretical reach of six pixels a module: most offsets are under one pixel.
        self.context = max(8, 2 * settings.modules)
        head = FoldedHead if settings.head == "folded" else PaperHead
        self.stem = nn.Sequential(conv(3, settings.width), ResBlock(settings.width))
        self.stages = nn.ModuleList(SCHModule(settings, index) for index in range(settings.modules))
        self.heads = nn.ModuleList(head(settings.width, self.scale) for _ in range(max(1, settings.modules)))

    @property
    def switches(self) -> dict[str, frozenset[Hashable]]:
        """`2` is the second output of every module, and `3.1` the first of the third."""
        modules, maps = map(range, self.maps or (0, 0))
        columns: dict[str, frozenset[Hashable]] = {f"{k + 1}": frozenset((m, k) for m in modules) for k in maps}
        return columns | {f"{m + 1}.{k + 1}": frozenset({(m, k)}) for m in modules for k in maps}

    def embed(self, image: Tensor) -> Tensor:
        """The features that enter the first module."""
        return self.stem((image - 0.5).contiguous(memory_format=torch.channels_last))

    def steps(
        self,
        features: Tensor,
        off: Switches = frozenset(),
        start: int = 0,
        stop: int | None = None,
        strengths: Strengths | None = None,
    ) -> Iterator[Step]:
        """Run modules `start` to `stop` − 1 on the `features` that enter the first of them."""
        for index in range(len(self.stages))[start:stop]:
            own = {output: strength for (module, output), strength in (strengths or {}).items() if module == index}
            step = self.stages[index](features, [output for module, output in off if module == index], own)
            features = step.features
            yield step

    def render(self, image: Tensor, features: Tensor, head: int = -1) -> Tensor:
        """The result that a head makes of its module's features. In ours, a head adds to the bicubic enlargement."""
        return enlarge(image, self.scale).add_(self.heads[head](features))

    def forward(self, image: Tensor, off: Switches = frozenset(), stop: int | None = None) -> Tensor:
        """Enlarge `image` (N, 3, H, W) with the outputs in `off` switched off, through the first `stop` modules."""
        if min(image.shape[2:]) < SMALLEST_SIDE:
            margin = SMALLEST_SIDE * self.scale
            framed = F.pad(image, [SMALLEST_SIDE] * 4, mode="replicate")
            return self(framed, off, stop)[..., margin:-margin, margin:-margin]
        features = self.embed(image)
        for step in self.steps(features, off, stop=stop):
            features = step.features
        return self.render(image, features, -1 if stop is None else stop - 1)
