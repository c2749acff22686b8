"""Draw the pictures that a run leaves: its curves, and samples of its results."""

import numpy as np
import torch
import torch.nn.functional as F
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageDraw
from torch import Tensor

from sr.imaging.pixels import to_pixels

from .state import History

SAMPLE_ROWS = 8
GAP = 2  # the white pixels around each patch
HEADING_HEIGHT = 22


def draw_curves(history: History) -> np.ndarray:
    """Plot the training loss and the held-out PSNR against the step, as RGB bytes."""
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    loss_axes, psnr_axes = figure.subplots(1, 2, sharex=True)
    steps, losses = zip(*history.losses, strict=True)
    loss_axes.plot(steps, losses, ".-", linewidth=1, markersize=2)
    loss_axes.set(xlabel="step", title="Training loss")

    report_steps = [row["step"] for row in history.scores]
    psnr_axes.plot(report_steps, [row["psnr"] for row in history.scores], "o-", label="model")
    if history.start_scores:
        psnr_axes.axhline(history.start_scores["psnr"], color="tab:orange", linestyle=":", label="starting model")
    psnr_axes.axhline(history.scores[-1]["bicubic_psnr"], color="grey", linestyle="--", label="bicubic")
    psnr_axes.set(xlabel="step", title="Held-out PSNR (dB)")
    psnr_axes.legend()

    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def draw_samples(columns: dict[str, Tensor]) -> np.ndarray:
    """Lay out the first patches of each batch (N, 3, H, W) as a column under its heading, as RGB bytes.

    Smaller patches are enlarged to the size of the largest by repeating their pixels.
    """
    side = max(patches.shape[-1] for patches in columns.values())
    sheets = []
    for heading, patches in columns.items():
        patches = F.interpolate(patches[:SAMPLE_ROWS], (side, side), mode="nearest")
        patches = F.pad(patches, (GAP, GAP, GAP, GAP), value=1)
        column = to_pixels(torch.cat(patches.split(1), 2))
        label = Image.new("RGB", (column.shape[1], HEADING_HEIGHT), "white")
        ImageDraw.Draw(label).text((GAP, GAP), heading, fill="black", font_size=14)
        sheets.append(np.vstack([np.asarray(label), column]))
    return np.hstack(sheets)
