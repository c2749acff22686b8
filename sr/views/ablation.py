"""SCHN with hallucination outputs switched off, or their maps frozen."""

from collections.abc import Mapping

import numpy as np
from matplotlib.colors import Normalize

from sr.analysis.ablation import Costs
from sr.views.compare import scored
from sr.views.figure import Bar, Figure, Gallery, Heat

WHY_THEY_DIFFER = (
    "Off costs far more than frozen because zeros are an input that the network never saw; "
    "frozen takes away only what the map learned to follow."
)


def cases_figure(results: Mapping[str, np.ndarray], truth: np.ndarray | None) -> Figure:
    """`results` by the name of their case, the intact one first."""
    images = scored(results, next(iter(results.values())) if truth is None else truth)
    against = "the intact result, as there is no truth" if truth is None else "the truth"
    caption = f"The same output is set to zero in every module, with no retraining. PSNR is on RGB, against {against}."
    title = "Without the hallucination outputs (the paper's Figure 6)"
    return Figure("ablation", title, [Gallery(images, max(4, len(images)))], caption)


def costs_figure(costs: Costs, frozen: bool = False) -> Figure:
    if costs.intact is None:
        values = np.minimum(costs.psnrs.T, 99)
        bar = Bar(Normalize(np.floor(values.min()), np.floor(values.max()) + 1), "dB of PSNR against intact", "Reds_r")
        caption = "There is no truth, so each cell compares with the intact result. Darker means a larger change."
    else:
        values = costs.intact - costs.psnrs.T
        top = max(0.1, np.ceil(10 * values.max()) / 10) if frozen else max(1, np.ceil(values.max()))
        bar, caption = Bar(Normalize(0, top), "dB of PSNR lost", "Reds"), f"Intact, the PSNR is {costs.intact:.2f} dB."
        caption += " Below zero, the change helps." * bool(values.min() < -0.005)
    rows, columns = ([str(number + 1) for number in range(count)] for count in values.shape)
    heat = Heat(
        values, bar, [f"Map {row}" for row in rows], columns, "Module", 1 + (frozen and costs.intact is not None)
    )
    if frozen:
        return Figure("frozen", "Each map frozen at its median", [heat], f"{caption} {WHY_THEY_DIFFER}")
    return Figure("costs", "Each output switched off", [heat], caption)
