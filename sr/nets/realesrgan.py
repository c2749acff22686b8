"""The two networks of Real-ESRGAN (Wang et al., 2021), written from its papers and the shapes of its weights.

Their layers have the names that the published weights have. Under autocast, both keep their skips in float32.
"""

import re
from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sr.nets.blocks import activate, conv

Weights = Mapping[str, Tensor]
RESIDUAL_SCALE = 0.2  # β in the ESRGAN paper


class Compact(nn.Module):
    """A plain stack of convolutions with PReLU, which adds detail to the nearest-neighbour enlargement.

    The defaults are those of general-x4v3.
    """

    def __init__(self, channels: int = 3, width: int = 64, inner_convolutions: int = 32, scale: int = 4) -> None:
        super().__init__()
        self.channels = channels
        self.scale = scale
        self.body = nn.Sequential(conv(channels, width), nn.PReLU(width))
        for _ in range(inner_convolutions):
            self.body.extend([conv(width, width), nn.PReLU(width)])
        self.body.append(conv(width, channels * scale**2))

    def forward(self, image: Tensor) -> Tensor:
        detail = self.body(image.contiguous(memory_format=torch.channels_last))
        # Before the pixel shuffle, a nearest-neighbour enlargement is each channel repeated.
        return F.pixel_shuffle(image.repeat_interleave(self.scale**2, 1) + detail, self.scale)


class DenseBlock(nn.Module):
    """Five convolutions, each of which reads the block's input and the outputs of all before it."""

    def __init__(self, width: int, growth: int) -> None:
        super().__init__()
        self.conv1 = conv(width, growth)
        self.conv2 = conv(width + growth, growth)
        self.conv3 = conv(width + 2 * growth, growth)
        self.conv4 = conv(width + 3 * growth, growth)
        self.conv5 = conv(width + 4 * growth, width)

    def forward(self, x: Tensor) -> Tensor:
        first = activate(self.conv1(x))
        # Joined in the convolutions' own type, so that autocast has nothing left to convert.
        features = torch.cat([x.to(first.dtype), first], 1)
        for layer in (self.conv2, self.conv3, self.conv4):
            features = torch.cat([features, activate(layer(features))], 1)
        return x.add(self.conv5(features), alpha=RESIDUAL_SCALE)


class RRDB(nn.Module):
    """A residual-in-residual dense block."""

    def __init__(self, width: int, growth: int) -> None:
        super().__init__()
        self.rdb1 = DenseBlock(width, growth)
        self.rdb2 = DenseBlock(width, growth)
        self.rdb3 = DenseBlock(width, growth)

    def forward(self, x: Tensor) -> Tensor:
        return x.add(self.rdb3(self.rdb2(self.rdb1(x))), alpha=RESIDUAL_SCALE)


class RRDBNet(nn.Module):
    """ESRGAN's generator. The defaults are those of RealESRGAN_x4plus.

    It doubles the size `doublings` times. Real-ESRGAN's ×2 and ×1 models first fold each `unshuffle` × `unshuffle`
    pixels into channels.
    """

    BAND_PIXELS = 128 * 160  # of the features, which are enlarged in bands because they then take 4 kB a pixel
    BAND_CONTEXT = 2  # rows; the enlarging layers reach 1.25 rows, or 2 if there is no doubling

    def __init__(
        self,
        channels: int = 3,
        width: int = 64,
        blocks: int = 23,
        growth: int = 32,
        doublings: int = 2,
        unshuffle: int = 1,
    ) -> None:
        super().__init__()
        self.channels = channels
        self.doublings = doublings
        self.unshuffle = unshuffle
        self.scale = 2**doublings // unshuffle
        self.conv_first = conv(channels * unshuffle**2, width)
        self.body = nn.Sequential(*(RRDB(width, growth) for _ in range(blocks)))
        self.conv_body = conv(width, width)
        for number in range(1, doublings + 1):
            self.add_module(f"conv_up{number}", conv(width, width))
        self.conv_hr = conv(width, width)
        self.conv_last = conv(width, channels)

    def forward(self, image: Tensor) -> Tensor:
        height, width = image.shape[2:]
        if self.unshuffle > 1:
            padded = F.pad(image, (0, -width % self.unshuffle, 0, -height % self.unshuffle), mode="replicate")
            image = F.pixel_unshuffle(padded, self.unshuffle)
        with torch.autocast(image.device.type, enabled=False):
            shallow = self.conv_first(image.contiguous(memory_format=torch.channels_last))
        features = shallow + self.conv_body(self.body(shallow))
        return self._enlarge_in_bands(features)[..., : height * self.scale, : width * self.scale]

    def _enlarge_in_bands(self, features: Tensor) -> Tensor:
        if torch.compiler.is_exporting():  # a graph cannot hold a loop whose length depends on the picture
            return self._enlarge(features)
        height, width = features.shape[2:]
        rows = max(16, self.BAND_PIXELS // width)
        factor = 2**self.doublings
        bands = []
        for top in range(0, height, rows):
            start = max(0, top - self.BAND_CONTEXT)
            band = self._enlarge(features[:, :, start : top + rows + self.BAND_CONTEXT])
            bands.append(band[:, :, (top - start) * factor : (top - start + rows) * factor])
        return torch.cat(bands, 2)

    def _enlarge(self, features: Tensor) -> Tensor:
        for number in range(1, self.doublings + 1):
            features = activate(self.get_submodule(f"conv_up{number}")(F.interpolate(features, scale_factor=2)))
        features = activate(self.conv_hr(features))
        with torch.autocast(features.device.type, enabled=False):  # bfloat16 would round the picture to 8 bits
            return self.conv_last(features.float())


def from_weights(weights: Weights) -> Compact | RRDBNet | None:
    """Build the network that these weights belong to, and load them. Return None if it is neither of the two."""
    weights = _with_current_names(weights)
    try:
        with torch.device("meta"):  # the weights replace these at once
            net = _rrdb_for(weights) if "conv_first.weight" in weights else _compact_for(weights)
        net.load_state_dict({name: value.float() for name, value in weights.items()}, assign=True)
    except (KeyError, ValueError, RuntimeError):  # a layer is missing, or left over, or of another shape
        return None
    return net.eval()


def _compact_for(weights: Weights) -> Compact:
    width, channels = weights["body.0.weight"].shape[:2]
    inner = (len(weights) - 5) // 3  # the first and last convolutions have five tensors, and each inner one has three
    outputs = len(weights[f"body.{2 * inner + 2}.weight"])
    return Compact(channels, width, inner, scale=round((outputs / channels) ** 0.5))


def _rrdb_for(weights: Weights) -> RRDBNet:
    width, inputs = weights["conv_first.weight"].shape[:2]
    channels = len(weights["conv_last.weight"])
    return RRDBNet(
        channels=channels,
        width=width,
        blocks=sum(name.endswith("rdb1.conv1.weight") for name in weights),
        growth=len(weights["body.0.rdb1.conv1.weight"]),
        doublings=sum(bool(re.fullmatch(r"conv_up\d\.weight", name)) for name in weights),
        unshuffle=round((inputs / channels) ** 0.5),
    )


def _with_current_names(weights: Weights) -> Weights:
    """Rename the layers of ESRGAN's two earlier releases, which most community models follow."""
    renamings = [
        (r"^(?:RRDB_trunk|model\.1\.sub)\.(\d+)\.RDB(\d)\.conv(\d)(?:\.0)?\.", r"body.\1.rdb\2.conv\3."),
        (r"^(?:trunk_conv|model\.1\.sub\.\d+)\.(?=weight|bias)", "conv_body."),
        (r"^upconv(\d)\.", r"conv_up\1."),
        (r"^HRconv\.", "conv_hr."),
    ]
    # The first release only numbers its outer layers.
    numbers = sorted(int(found[1]) for name in weights if (found := re.fullmatch(r"model\.(\d+)\.weight", name)))
    if len(numbers) >= 3:
        doublings = [f"conv_up{number}" for number in range(1, len(numbers) - 2)]
        for number, layer in zip(numbers, ["conv_first", *doublings, "conv_hr", "conv_last"], strict=True):
            renamings.append((rf"^model\.{number}\.(?=weight|bias)", f"{layer}."))
    renamed = {}
    for name, value in weights.items():
        for pattern, replacement in renamings:
            name = re.sub(pattern, replacement, name)
        renamed[name] = value
    return renamed
