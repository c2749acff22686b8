"""SR Lab: an upscaler that you can see into."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sr import tuning
from sr.errors import ModelError, PictureError, SettingError, SRError

if TYPE_CHECKING:
    from sr.analysis.attribution import attribute
    from sr.analysis.inspection import inspect
    from sr.analysis.merging import merge
    from sr.bench import evaluate, figure
    from sr.deploy.export import export
    from sr.files import Picture
    from sr.inference.degrade import Degradation
    from sr.inference.upscale import upscale
    from sr.models import load
    from sr.ui import serve

__version__ = "0.3.0"
__all__ = [
    "Degradation", "ModelError", "Picture", "PictureError", "SRError", "SettingError", "attribute", "evaluate",
    "export", "figure", "inspect", "load", "merge", "serve", "tuning", "upscale",
]  # fmt: skip

# Each name is imported from its module on first use, so that `sr --help` does not wait for torch.
_MODULES = {
    "Degradation": "sr.inference.degrade",
    "Picture": "sr.files",
    "attribute": "sr.analysis.attribution",
    "evaluate": "sr.bench",
    "export": "sr.deploy.export",
    "figure": "sr.bench",
    "inspect": "sr.analysis.inspection",
    "load": "sr.models",
    "merge": "sr.analysis.merging",
    "serve": "sr.ui",
    "upscale": "sr.inference.upscale",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sr' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
