"""SR Lab: an upscaler that you can see into."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from sr.errors import ModelError, PictureError, SettingError, SRError

if TYPE_CHECKING:
    from sr.analysis.inspection import inspect
    from sr.analysis.merging import merge
    from sr.files import Picture
    from sr.inference.degrade import Degradation
    from sr.inference.model import load
    from sr.inference.upscale import upscale

# Lets torch put large tensors on huge pages. Without them, a tile spends up to a third of its time in page faults.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
# By default torch's threads spin for milliseconds between steps, which is 20 times slower beside another busy program.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")

__all__ = [
    "Degradation", "ModelError", "Picture", "PictureError", "SRError", "SettingError", "inspect", "load", "merge",
    "upscale",
]  # fmt: skip

# Imported on first use, so that `sr --help` does not wait for torch.
_HOMES = {
    "Degradation": "sr.inference.degrade",
    "Picture": "sr.files",
    "inspect": "sr.analysis.inspection",
    "load": "sr.inference.model",
    "merge": "sr.analysis.merging",
    "upscale": "sr.inference.upscale",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sr' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
