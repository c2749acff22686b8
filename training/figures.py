"""The pictures that a run leaves: its curves, and samples of its results."""

import numpy as np
import torch
import torch.nn.functional as F
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from torch import Tensor

from sr.imaging.pixels import to_pixels

from .state import History
from .validation import Validation

SAMPLES = 8
GAP = 2


def curves(history: History) -> np.ndarray:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    losses, scores = figure.subplots(1, 2, sharex=True)
    losses.plot(*zip(*history.losses, strict=True), ".-", linewidth=1, markersize=2)
    losses.set(xlabel="step", title="Training loss")
    steps = [row["step"] for row in history.scores]
    scores.plot(steps, [row["psnr"] for row in history.scores], "o-", label="model")
    scores.axhline(history.scores[-1]["bicubic_psnr"], color="grey", linestyle="--", label="bicubic")
    scores.set(xlabel="step", title="Held-out PSNR (dB)")
    scores.legend()
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def samples(validation: Validation, results: Tensor) -> np.ndarray:
    """A row for each of a few patches: the input, bicubic, the result and the truth."""
    low = F.interpolate(validation.low[:SAMPLES], results.shape[2:], mode="nearest")
    columns = (low, validation.bicubic, results, validation.truth)
    rows = torch.cat([F.pad(column[:SAMPLES], [GAP] * 4, value=1) for column in columns], 3)
    return to_pixels(torch.cat(list(rows), 1)[None])
