"""The page. Gradio serves it, with the login and the API; `routes` feeds the widgets, which lay it out."""

import os

if os.environ.get("SPACES_ZERO_GPU"):
    import spaces  # noqa: F401  # ZeroGPU must patch torch before anything else touches it

from sr.ui.server import serve

__all__ = ["serve"]
