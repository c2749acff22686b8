"""Prepare the network that a run starts from: load another model's weights, or measure statistics of the data."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch

from sr.catalogue import BASELINES
from sr.errors import ModelError
from sr.imaging.dct import to_maps
from sr.imaging.pixels import luma
from sr.models.checkpoint import load_checkpoint
from sr.models.names import locate_checkpoint
from sr.nets import SCHN, FreqNet, FreqNetSettings, Network, SCHNSettings, architecture
from sr.nets.schn import PaperHead

from .pool import Pool
from .recipes import Recipe

BATCHES_TO_MEASURE = 16


def measure_deviations(net: FreqNet, pool: Pool, recipe: Recipe) -> None:
    """Set what a new FreqNet normalises its maps by: the standard deviation of each map in the pool's truths."""
    maps = []
    for _ in range(BATCHES_TO_MEASURE):
        _, truth = pool.draw(recipe)
        maps.append(to_maps(luma(truth) - 0.5, net.settings.region))
    deviations = torch.cat(maps).std((0, 2, 3)).clamp(min=1e-3)  # flat pictures would cause a division by zero
    net.std.copy_(deviations.view(-1, 1, 1))


def load_start(name: str, settings: Any, convert: Callable[[Any, Any], Network]) -> Network:
    """Load the named model, and `convert` it to a network of `settings`. Refuse one that cannot be converted."""
    if name in BASELINES:
        raise ModelError(f"cannot start from {name}: it has no weights")
    net, _ = load_checkpoint(locate_checkpoint(name, settings.scale))
    if type(net.settings) is not type(settings):
        raise ModelError(
            f"cannot start from {name}: it is a {architecture(net.settings)} network, "
            f"and the recipe's is {architecture(settings)}"
        )
    net = convert(net, settings)
    for key, value in vars(net.settings).items():
        if value != getattr(settings, key):
            raise ModelError(f"cannot start from {name}: it has {key}={value}, not {getattr(settings, key)}")
    return net.train()


def convert_freqnet(source: FreqNet, wanted: FreqNetSettings) -> FreqNet:
    """Copy `source` with the wanted share and frequency width.

    Its frequency branch starts afresh if the width differs, or if only one of the two networks has a share.
    """
    net = FreqNet(replace(source.settings, share=wanted.share, frequency_width=wanted.frequency_width))
    same_width = source.settings.frequency_width == wanted.frequency_width
    same_role = bool(source.settings.share) == bool(wanted.share)
    weights = source.state_dict()
    if not (same_width and same_role):
        weights = {name: weight for name, weight in weights.items() if not name.startswith("frequency.")}
    net.load_state_dict(weights, strict=False)
    return net


def convert_schn(source: SCHN, wanted: SCHNSettings) -> SCHN:
    """Copy `source`, folding its heads, lowering its scale and adding `reuse` where `wanted` asks for them."""
    settings = source.settings
    weights = source.state_dict()
    if wanted.head == "folded":
        factor = source.scale // wanted.scale if source.scale % wanted.scale == 0 else 1
        settings = replace(settings, head="folded", scale=source.scale // factor)
        for index, head in enumerate(source.heads):
            folded = head.folded() if isinstance(head, PaperHead) else head
            for key, weight in folded.state_dict().items():
                # Each pixel at the lower scale is the mean of those that it covers.
                by_pixel = weight.unflatten(0, (3, settings.scale, factor, settings.scale, factor))
                weights[f"heads.{index}.{key}"] = by_pixel.mean((2, 4)).flatten(0, 2)
    net = SCHN(replace(settings, reuse=settings.reuse or wanted.reuse))
    net.load_state_dict(weights, strict=False)  # a new `reuse` layer stays at zero, and so changes nothing
    return net
