"""The page, in Gradio: one file a tab or view, and no arithmetic."""

import os

if os.environ.get("SPACES_ZERO_GPU"):
    import spaces  # noqa: F401  # ZeroGPU must patch torch before anything else touches it

from sr.ui.server import serve

__all__ = ["serve"]
