"""SCHN with hallucination outputs switched off."""

import numpy as np
from matplotlib.colors import Normalize

from sr.analysis.ablation import Sweep
from sr.analysis.study import psnr
from sr.views.maps import gallery
from sr.views.sheet import BAR, FAINT, HALF, INK, LABEL, Box, Figure, Sheet, coloured


def cases_figure(results: dict[str, np.ndarray], truth: np.ndarray | None) -> Figure:
    """`results` by the name of their case, the intact one first."""
    reference = next(iter(results.values())) if truth is None else truth
    labelled = {
        case + ("" if result is reference else f": {psnr(result, reference):.2f} dB"): result
        for case, result in results.items()
    }
    against = "the intact result, as there is no truth" if truth is None else "the truth"
    caption = f"The same output is set to zero in every module, with no retraining. PSNR is on RGB, against {against}."
    return gallery(Sheet("ablation", "Without the hallucination outputs (the paper's Figure 6)"), labelled, caption)


def costs_figure(sweep: Sweep) -> Figure:
    if sweep.intact is None:
        values, colours, unit = np.minimum(sweep.psnrs.T, 99), "Reds_r", "dB of PSNR against the intact result"
        norm = Normalize(np.floor(values.min()), np.floor(values.max()) + 1)
        caption = "There is no truth, so each cell compares with the intact result. Darker means a larger change."
    else:
        values, colours, unit = sweep.intact - sweep.psnrs.T, "Reds", "dB of PSNR lost"
        norm = Normalize(0, max(1, np.ceil(values.max())))
        caption = f"Each cell has that one output off; intact, the PSNR is {sweep.intact:.2f} dB. Darker matters more."
    maps, modules = values.shape
    sheet = Sheet("costs", "What each output is worth", HALF)
    heat = coloured(values, norm, colours)
    box = Box(sheet.body.x + 48, sheet.body.y + LABEL, sheet.body.width - 48, 48 * maps)
    sheet.picture(box, heat, stretch=True)
    sheet.text(sheet.body.x, box.y - LABEL / 2, "Module", color=FAINT)
    for (output, module), value in np.ndenumerate(values):
        x, y = box.x + (module + 0.5) * box.width / modules, box.y + (output + 0.5) * box.height / maps
        sheet.text(x, y, f"{value:.1f}", ha="center", color="white" if heat[output, module].mean() < 130 else INK)
        if not output:
            sheet.text(x, box.y - LABEL / 2, str(module + 1), ha="center", color=FAINT)
        if not module:
            sheet.text(sheet.body.x, y, f"Map {output + 1}", color=FAINT)
    sheet.bar(box._replace(y=box.bottom), norm, unit, colours)
    return sheet.finish(box.bottom + BAR, caption)
