"""What a run starts from: another model's weights, or statistics of the data."""

from dataclasses import replace

import torch
from torch import Tensor

from sr.catalogue import BASELINES
from sr.errors import ModelError
from sr.imaging.dct import to_maps
from sr.imaging.pixels import luma
from sr.inference.checkpoint import load_checkpoint
from sr.inference.locate import locate
from sr.nets import SCHN, Network, SCHNSettings, Settings, architecture
from sr.nets.schn import PaperHead
from training.pool import Pool
from training.recipes import Recipe


def deviations(pool: Pool, recipe: Recipe, region: int) -> Tensor:
    """What a fresh FreqNet normalises its maps by: each channel's deviation in the pool's patches, as (R², 1, 1)."""
    truths = (pool.draw(recipe)[1] for _ in range(16))
    maps = torch.cat([to_maps(luma(truth) - 0.5, region) for truth in truths])
    return maps.std((0, 2, 3)).clamp(min=1e-3).view(-1, 1, 1)  # flat pictures would divide by zero


def started_from(name: str, settings: Settings) -> Network:
    """A network of `settings` that does what the named model does, as nearly as it can."""
    if name in BASELINES:
        raise ModelError(f"cannot start from {name}: it has no weights")
    source, _ = load_checkpoint(locate(name, settings.scale))
    if type(source.settings) is not type(settings):
        kinds = architecture(source.settings), architecture(settings)
        raise ModelError("cannot start from {}: it is a {} network, and the recipe's is {}".format(name, *kinds))
    if isinstance(source, SCHN) and isinstance(settings, SCHNSettings):
        source = converted(source, settings)
    for key, value in vars(source.settings).items():
        if value != getattr(settings, key):
            raise ModelError(f"cannot start from {name}: it has {key}={value}, not {getattr(settings, key)}")
    return source.train()


def converted(source: SCHN, wanted: SCHNSettings) -> SCHN:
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
