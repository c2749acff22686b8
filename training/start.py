"""What a run starts from: another model's weights, or statistics of the data."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch

from sr.catalogue import BASELINES
from sr.errors import ModelError
from sr.imaging.dct import to_maps
from sr.imaging.pixels import luma
from sr.models.checkpoint import load_checkpoint
from sr.models.names import locate
from sr.nets import SCHN, FreqNet, FreqNetSettings, Network, SCHNSettings, architecture
from sr.nets.schn import PaperHead
from training.pool import Pool
from training.recipes import Recipe


def measure_deviations(net: FreqNet, pool: Pool, recipe: Recipe) -> None:
    """What a fresh FreqNet normalises its maps by: each channel's deviation in the pool's patches."""
    truths = (pool.draw(recipe)[1] for _ in range(16))
    maps = torch.cat([to_maps(luma(truth) - 0.5, net.settings.region) for truth in truths])
    net.std.copy_(maps.std((0, 2, 3)).clamp(min=1e-3).view(-1, 1, 1))  # flat pictures would divide by zero


def started_from(name: str, settings: Any, converted: Callable[[Any, Any], Network]) -> Network:
    """A network of `settings` that does what the named model does, as nearly as it can."""
    if name in BASELINES:
        raise ModelError(f"cannot start from {name}: it has no weights")
    source, _ = load_checkpoint(locate(name, settings.scale))
    if type(source.settings) is not type(settings):
        kinds = architecture(source.settings), architecture(settings)
        raise ModelError("cannot start from {}: it is a {} network, and the recipe's is {}".format(name, *kinds))
    source = converted(source, settings)
    for key, value in vars(source.settings).items():
        if value != getattr(settings, key):
            raise ModelError(f"cannot start from {name}: it has {key}={value}, not {getattr(settings, key)}")
    return source.train()


def converted_freqnet(source: FreqNet, wanted: FreqNetSettings) -> FreqNet:
    """`source` with the wanted share. A frequency branch of another width, or that only added a part, starts afresh."""
    own = source.settings
    net = FreqNet(replace(own, share=wanted.share, frequency_width=wanted.frequency_width))
    stale = (
        () if (bool(own.share), own.frequency_width) == (bool(wanted.share), wanted.frequency_width) else "frequency."
    )
    net.load_state_dict({k: v for k, v in source.state_dict().items() if not k.startswith(stale)}, strict=False)
    return net


def converted_schn(source: SCHN, wanted: SCHNSettings) -> SCHN:
    """`source` with folded heads, a scale that divides its own, and `reuse`, as far as `wanted` has them."""
    settings, weights = source.settings, source.state_dict()
    if wanted.head == "folded":
        factor = source.scale // wanted.scale if source.scale % wanted.scale == 0 else 1
        settings = replace(settings, head="folded", scale=source.scale // factor)
        for index, head in enumerate(source.heads):
            for key, value in (head.folded() if isinstance(head, PaperHead) else head).state_dict().items():
                # Each larger pixel is the mean of those that it covers.
                pixels = value.unflatten(0, (3, settings.scale, factor, settings.scale, factor))
                weights[f"heads.{index}.{key}"] = pixels.mean((2, 4)).flatten(0, 2)
    net = SCHN(replace(settings, reuse=settings.reuse or wanted.reuse))
    net.load_state_dict(weights, strict=False)  # a new `reuse` stays at zero
    return net
