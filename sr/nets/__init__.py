"""The networks: tensors in, tensors out. All are written to run under autocast, and none keeps anything of a call."""

from sr.nets.freqnet import FreqNet, FreqNetSettings
from sr.nets.interpolation import Interpolation
from sr.nets.quick import Quick, QuickSettings
from sr.nets.schn import SCHN, SCHNSettings

Network = SCHN | FreqNet | Quick
Settings = SCHNSettings | FreqNetSettings | QuickSettings

# By the name that a checkpoint gives: the class, and the settings it is built from.
ARCHITECTURES: dict[str, tuple[type, type]] = {
    "schn": (SCHN, SCHNSettings),
    "freqnet": (FreqNet, FreqNetSettings),
    "quick": (Quick, QuickSettings),
}


def architecture(settings: Settings) -> str:
    return next(name for name, (_, kind) in ARCHITECTURES.items() if isinstance(settings, kind))


def build(settings: Settings) -> Network:
    """An untrained network."""
    return ARCHITECTURES[architecture(settings)][0](settings)


__all__ = [
    "ARCHITECTURES",
    "SCHN",
    "FreqNet",
    "FreqNetSettings",
    "Interpolation",
    "Network",
    "Quick",
    "QuickSettings",
    "SCHNSettings",
    "Settings",
    "architecture",
    "build",
]
