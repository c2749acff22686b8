"""The networks: tensors in, tensors out. All run under autocast, and none keeps any state between calls."""

from typing import Any

from sr.nets.freqnet import FreqNet, FreqNetSettings
from sr.nets.network import Network
from sr.nets.quick import Quick, QuickSettings
from sr.nets.schn import SCHN, SCHNSettings

# By the name that a checkpoint stores: the class, and the settings that it is built from.
ARCHITECTURES: dict[str, tuple[type[Network], type]] = {
    "schn": (SCHN, SCHNSettings),
    "freqnet": (FreqNet, FreqNetSettings),
    "quick": (Quick, QuickSettings),
}


def architecture(settings: Any) -> str:
    """Return the name of the architecture that takes these settings."""
    return next(name for name, (_, settings_class) in ARCHITECTURES.items() if type(settings) is settings_class)


def build(settings: Any) -> Network:
    """Build an untrained network."""
    network_class, _ = ARCHITECTURES[architecture(settings)]
    return network_class(settings)


def is_ours(net: object) -> bool:
    """Tell whether `net` is one of our networks. A subclass is not, since it may compute anything."""
    return any(type(net) is network_class for network_class, _ in ARCHITECTURES.values())
