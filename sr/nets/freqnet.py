"""FreqNet, from "A Frequency-domain Image Super-Resolution Network with Discrete Cosine Transform", section 3."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import ClassVar, Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sr.errors import SettingError, check_range
from sr.imaging.dct import BLOCK, dct_matrix, from_maps, to_maps
from sr.imaging.pixels import luma, to_ycrcb
from sr.nets.blocks import SLOPE, ResBlock, activate, bounded, conv, enlarge, zeroed
from sr.nets.network import Network
from sr.nets.sampler import warp

BRANCHES = ("spatial", "frequency")
FREQUENCY_GAIN = 0.1  # on that branch's last layer, whose maps are then multiplied by large deviations


@dataclass(frozen=True)
class FreqNetSettings:
    """The defaults are our layout, and `PAPER` is the paper's."""

    scale: ClassVar[int] = 4
    region: int = 24  # R: the lowest R × R coefficients of each block are predicted
    width: int = 64
    stride: int = 4  # of the first convolution; 2 leaves four halvings to the shrinking trunk, and 4 leaves three
    spatial_groups: int = 3
    spatial_blocks: int = 5
    deformable_groups: int = 1
    deformable_blocks: int = 2
    depthwise_groups: int = 1
    frequency_groups: int = 1
    frequency_blocks: int = 2
    frequency_width: int = 0  # if 0, `width`
    # The frequency branch's weight, when each branch predicts the whole. At 0 they predict parts, which are added.
    share: float = 0.0
    # The paper's reads YCrCb, keeps its channels as it shrinks, and normalises both branches.
    layout: Literal["ours", "paper"] = "ours"

    def __post_init__(self) -> None:
        check_range("region", self.region, 1, BLOCK, whole=True)
        check_range("width", self.width, 1, 256, whole=True)
        check_range("frequency_width", self.frequency_width, 0, 256, whole=True)
        check_range("stride", self.stride, 2, 4, whole=True)
        for name, count in vars(self).items():
            if name.endswith(("_groups", "_blocks")):
                check_range(name, count, 0, 12, whole=True)
        check_range("share", self.share, 0, 0.99)
        if self.layout not in ("ours", "paper"):
            raise SettingError(f"layout must be ours or paper, not {self.layout!r}")
        if self.stride == 3:
            raise SettingError("stride must be 2 or 4, not 3")


PAPER = FreqNetSettings(
    region=10,
    stride=2,
    spatial_groups=7,
    spatial_blocks=10,
    deformable_groups=3,
    deformable_blocks=10,
    depthwise_groups=3,
    frequency_groups=7,
    frequency_blocks=10,
    share=0.5,  # ours: the paper gives no weights
    layout="paper",
)


class DeformBlock(nn.Module):
    """A residual block whose first 3 × 3 convolution is deformable: nine warps, and a 1 × 1 convolution over them."""

    taps: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.offsets = zeroed(conv(width, 18))
        self.first = conv(9 * width, width, 1)
        self.second = zeroed(conv(width, width))
        taps = [d for dy in (-1.0, 0.0, 1.0) for dx in (-1.0, 0.0, 1.0) for d in (dx, dy)]
        self.register_buffer("taps", torch.tensor(taps)[:, None, None], persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(activate(self.first(warp(x, bounded(self.offsets(x)) + self.taps))))


class Group(nn.Module):
    """Blocks and a convolution inside one skip (Figure 4)."""

    def __init__(self, blocks: Iterable[nn.Module], width: int, groups: int = 1) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*blocks)
        self.last = conv(width, width, groups=groups)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.last(self.blocks(x))


def residual_groups(count: int, blocks: int, width: int, groups: int = 1) -> list[Group]:
    """Make `count` groups of `blocks` residual blocks. `groups` is that of their convolutions."""
    return [Group((ResBlock(width, groups) for _ in range(blocks)), width, groups) for _ in range(count)]


def dct_doubling(size: int, keep: int) -> nn.Conv2d:
    """Make a stride-2 convolution that at first joins four DCT blocks of `size` into the lowest `keep`² of one."""
    small = dct_matrix(size)
    large = dct_matrix(2 * size)[:keep]
    halves = torch.stack([large[:, :size] @ small.T, large[:, size:] @ small.T], -1)
    layer = nn.Conv2d(size**2, keep**2, 2, stride=2, bias=False)
    layer.weight.data.copy_(torch.einsum("uay,vbx->uvabyx", halves, halves).reshape(layer.weight.shape))
    return layer


def shrinking_trunk(settings: FreqNetSettings) -> tuple[nn.Module, nn.Sequential]:
    """Make the projection and the stride-2 convolutions that reduce features to one value per block and channel."""
    if settings.stride == 4:
        doublings = dct_doubling(4, 8), dct_doubling(8, 16), dct_doubling(16, settings.region)
        return zeroed(conv(settings.width, 16)), nn.Sequential(*doublings)
    channels = settings.region**2
    as_paper = settings.layout == "paper"
    width = channels if as_paper else settings.width
    halvings = nn.Sequential()
    for _ in range(3):
        halvings.extend([nn.Conv2d(width, width, 4, stride=2, padding=1), nn.LeakyReLU(SLOPE)])
    halvings.append(zeroed(nn.Conv2d(width, channels, 4, stride=2, padding=1)))
    projection = conv(settings.width, channels) if as_paper else nn.Identity()
    return projection, halvings


class FreqNet(Network):
    """Figure 1. In ours, the two branches predict a correction to the DCT maps of the bicubic enlargement."""

    branches = BRANCHES
    changes_chroma = False
    std: Tensor  # of each channel, in the training pictures

    def __init__(self, settings: FreqNetSettings) -> None:
        super().__init__(settings)
        self.align = BLOCK // self.scale
        self.context = 3 * self.align
        width, channels, stride = settings.width, settings.region**2, settings.stride
        self.shallow = nn.Conv2d(3, width, 2 * stride, stride=stride, padding=stride // 2)
        self.trunk = nn.Sequential(
            *residual_groups(settings.spatial_groups, settings.spatial_blocks, width),
            *(
                Group((DeformBlock(width) for _ in range(settings.deformable_blocks)), width)
                for _ in range(settings.deformable_groups)
            ),
        )
        self.project, self.shrink = shrinking_trunk(settings)
        width = settings.frequency_width or width
        self.frequency = nn.Sequential(
            *residual_groups(settings.depthwise_groups, settings.frequency_blocks, channels, groups=channels),
            conv(channels, width, 1),
            *residual_groups(settings.frequency_groups, settings.frequency_blocks, width),
            zeroed(conv(width, channels, 1)),
        )
        self.register_buffer("std", torch.ones(channels, 1, 1))

    @property
    def switches(self) -> dict[str, frozenset[Hashable]]:
        return {branch: frozenset({branch}) for branch in BRANCHES}

    def enlarged(self, image: Tensor) -> Tensor:
        """Pad `image` to whole blocks, and enlarge it by bicubic."""
        height, width = image.shape[-2:]
        return enlarge(F.pad(image, (0, -width % self.align, 0, -height % self.align), mode="replicate"), self.scale)

    def predict(self, enlarged: Tensor, branch: str) -> Tensor:
        """Predict by SEN ("spatial") or FRN ("frequency") what to add to the maps (N, R², H/32, W/32)."""
        centred = (enlarged - 0.5).contiguous(memory_format=torch.channels_last)
        as_paper = self.settings.layout == "paper"
        if branch == "frequency":
            normalised = to_maps(luma(centred), self.settings.region) / self.std
            return FREQUENCY_GAIN * self.frequency(normalised) * self.std
        features = self.trunk(self.shallow(to_ycrcb(centred) if as_paper else centred))
        maps = self.shrink(self.project(features)).float()
        return maps * self.std if as_paper else maps

    def weights(self, off: Collection[str] = ()) -> dict[str, float]:
        """Return the weight in the sum of each branch that is on. A branch that is alone has full weight."""
        share = self.settings.share
        if share and not off:
            return {"spatial": 1 - share, "frequency": share}
        return {branch: 1.0 for branch in BRANCHES if branch not in off}

    def forward(self, image: Tensor, off: Collection[str] = ()) -> Tensor:
        """Enlarge `image` (N, 3, H, W), without the branches named in `off`."""
        height, width = image.shape[-2:]
        result = self.enlarged(image)
        terms = [weight * self.predict(result, branch) for branch, weight in self.weights(off).items()]
        if terms:
            result = result + from_maps(torch.stack(terms).sum(0))
        return result[..., : self.scale * height, : self.scale * width]
