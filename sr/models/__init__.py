"""Models from every source behind one descriptor: our networks, plain filters, and external models (anyone else's)."""

from sr.models.loading import ModelLike, load, open_model
from sr.models.model import Model

__all__ = ["Model", "ModelLike", "load", "open_model"]
