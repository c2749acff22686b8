"""How each architecture is trained. One with no row here is trained as a plain network, on the error of its result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from torch import nn

from sr.errors import SettingError
from sr.nets import FreqNetSettings, Network, architecture

from . import ablations, start
from .losses import DISTANCES, FreqNetLoss, PixelLoss, SCHNLoss
from .recipes import Recipe


@dataclass(frozen=True)
class Architecture:
    """All that training must know about one kind of network."""

    loss_module: Callable[[Any, Recipe], nn.Module] = PixelLoss
    losses: tuple[str, ...] = tuple(DISTANCES)  # the values that the setting `loss` may have
    size_multiple: int = 1  # the side of an input patch must be a multiple of this
    # Gives factors on SOAP's rate, by top-level layer. The layers that write the result itself must move slowly.
    slow_layers: Callable[[Any], dict[str, float]] = lambda settings: {"head": 0.25, "heads": 0.25}
    # Lists the blocks to compile on CUDA.
    compiled_blocks: Callable[[Any], list[nn.Module]] = lambda net: []
    # Fits a new network to the data, before its first step.
    initialise: Callable[..., None] = lambda net, pool, recipe: None
    # Converts a trained network to other settings, for `--start`.
    convert: Callable[[Any, Any], Network] = lambda net, settings: net
    # The ablations of its paper, each as a list of `--set` values, and the function that tabulates their scores.
    variants: Mapping[str, list[str]] = field(default_factory=dict)
    table: Callable[..., str] = ablations.luma_table


def freqnet_slow_layers(settings: FreqNetSettings) -> dict[str, float]:
    """Slow down our shrinking trunk, which starts as an exact DCT and should hardly move."""
    return {"project": 0.25, "shrink": 0.02} if settings.stride == 4 else {}


ARCHITECTURES = {
    "schn": Architecture(
        loss_module=SCHNLoss,
        compiled_blocks=lambda net: list(net.stages),
        convert=start.convert_schn,
        variants=ablations.schn_variants(),
        table=ablations.schn_table,
    ),
    "freqnet": Architecture(
        loss_module=FreqNetLoss,
        losses=("coefficients", "normalised", "rings"),
        size_multiple=8,
        slow_layers=freqnet_slow_layers,
        compiled_blocks=lambda net: [block for group in net.trunk for block in group.blocks],
        initialise=start.measure_deviations,
        convert=start.convert_freqnet,
        variants=ablations.FREQNET_VARIANTS,
    ),
    "quick": Architecture(compiled_blocks=lambda net: list(net.blocks)),
}


def architecture_of(recipe: Recipe) -> Architecture:
    """Look up how the recipe's network is trained."""
    return ARCHITECTURES.get(architecture(recipe.net), Architecture())


def check_recipe(recipe: Recipe) -> None:
    """Refuse a loss or a patch size that does not suit the recipe's network."""
    row = architecture_of(recipe)
    if recipe.loss not in row.losses:
        raise SettingError(f"this network's loss must be one of {', '.join(row.losses)}, not {recipe.loss!r}")
    if recipe.size % row.size_multiple:
        raise SettingError(f"this network's size must be a multiple of {row.size_multiple}, not {recipe.size}")
