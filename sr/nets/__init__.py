"""The networks: tensors in, tensors out. All are written to run under autocast, and none keeps anything of a call."""

from typing import Any

from sr.nets.freqnet import FreqNet, FreqNetSettings
from sr.nets.network import Network
from sr.nets.quick import Quick, QuickSettings
from sr.nets.schn import SCHN, SCHNSettings

# By the name that a checkpoint gives: the class, and the settings it is built from.
ARCHITECTURES: dict[str, tuple[type[Network], type]] = {
    "schn": (SCHN, SCHNSettings),
    "freqnet": (FreqNet, FreqNetSettings),
    "quick": (Quick, QuickSettings),
}


def architecture(settings: Any) -> str:
    return next(name for name, (_, kind) in ARCHITECTURES.items() if type(settings) is kind)


def build(settings: Any) -> Network:
    """An untrained network."""
    return ARCHITECTURES[architecture(settings)][0](settings)
