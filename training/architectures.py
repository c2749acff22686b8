"""How each architecture trains. One with no row here trains as a plain network does, on its result's error."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from torch import nn

from sr.errors import SettingError
from sr.nets import Network, architecture
from training import ablations, start
from training.losses import FreqNetLoss, PixelLoss, SCHNLoss
from training.recipes import Recipe


@dataclass(frozen=True)
class Architecture:
    objective: Callable[[Any, Recipe], nn.Module] = PixelLoss
    losses: tuple[str, ...] = ("mixed", "l1")
    size_step: int = 1  # a patch's side is a multiple of this
    # By the layers' first name, their share of SOAP's rate. Those that write the result itself move slowly.
    slow_layers: Callable[[Any], dict[str, float]] = lambda settings: {"head": 0.25, "heads": 0.25}
    compiled_blocks: Callable[[Any], list[nn.Module]] = lambda net: []  # on CUDA
    from_scratch: Callable[..., None] = lambda net, pool, recipe: None  # fits a new network to the data
    converted: Callable[[Any, Any], Network] = lambda net, settings: net  # trained weights, for other settings
    variants: Mapping[str, list[str]] = field(default_factory=dict)  # its paper's ablations, each as `--set`s
    table: Callable[..., str] = ablations.luma_table


ARCHITECTURES = {
    "schn": Architecture(
        SCHNLoss,
        compiled_blocks=lambda net: list(net.stages),
        converted=start.converted_schn,
        variants=ablations.SCHN_VARIANTS,
        table=ablations.schn_table,
    ),
    "freqnet": Architecture(
        FreqNetLoss,
        ("coefficients", "normalised", "rings"),
        size_step=8,
        # The shrinking trunk starts as an exact DCT, and hardly moves.
        slow_layers=lambda settings: {"project": 0.25, "shrink": 0.02} if settings.stride == 4 else {},
        compiled_blocks=lambda net: [block for group in net.trunk for block in group.blocks],
        from_scratch=start.measure_deviations,
        converted=start.converted_freqnet,
        variants=ablations.FREQNET_VARIANTS,
    ),
    "quick": Architecture(compiled_blocks=lambda net: list(net.blocks)),
}


def architecture_of(recipe: Recipe) -> Architecture:
    """Refuses a recipe that does not suit it."""
    row = ARCHITECTURES.get(architecture(recipe.net), Architecture())
    if recipe.loss not in row.losses:
        raise SettingError(f"this network's loss must be one of {', '.join(row.losses)}, not {recipe.loss!r}")
    if recipe.size % row.size_step:
        raise SettingError(f"this network's size must be a multiple of {row.size_step}, not {recipe.size}")
    return row
