"""Models from every source behind one descriptor: ours, the baselines, and guests, which are anyone else's."""

from sr.models.loading import ModelLike, load, open_model
from sr.models.model import Model

__all__ = ["Model", "ModelLike", "load", "open_model"]
