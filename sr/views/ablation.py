"""SCHN with warped copies switched off, or their maps frozen."""

from collections.abc import Mapping

import numpy as np
from matplotlib.colors import Normalize, PowerNorm

from sr.analysis.ablation import MapCosts
from sr.analysis.sample import Result, Sample
from sr.views.compare import scored_images
from sr.views.figure import ColourBar, Figure, Gallery, HeatTable, Settings

# Both tables share one scale, so that a darker cell always means a larger change.
LOSS_BAR = ColourBar(PowerNorm(0.5, 0, 9, clip=True), "dB of PSNR lost", "Reds", marks=(0, 1, 4, 9))
CHANGE_BAR = ColourBar(Normalize(15, 65, clip=True), "dB of PSNR against the intact result", "Reds_r")
WHY_THEY_DIFFER = (
    "Switching off costs far more than freezing, because zeros are an input that the network never saw. "
    "Freezing takes away only what the map learned to follow."
)


def cases_figure(sample: Sample, results: Mapping[str, Result]) -> Figure:
    """Show the paper's cases. `results` are by the name of their case, the intact one first."""
    intact = next(iter(results.values()))
    reference = intact.pixels if sample.truth is None else sample.truth
    images = scored_images({case: result.pixels for case, result in results.items()}, reference)
    against = "the intact result, as there is no truth" if sample.truth is None else "the truth"
    return Figure(
        "ablation",
        f"{intact.label} without its warped copies (the paper's Figure 6)",
        [Gallery(images, max(4, len(images)))],
        f"The same copy is set to zero in every module, with no retraining. PSNR is on RGB, against {against}.",
        [intact.description],
    )


def costs_figure(costs: MapCosts) -> Figure:
    if costs.intact is None:
        values, bar = np.minimum(costs.psnrs.T, 99), CHANGE_BAR
        caption = "There is no truth, so each cell compares with the intact result. Darker means a larger change."
    else:
        values, bar = min(costs.intact, 99) - np.minimum(costs.psnrs.T, 99), LOSS_BAR
        caption = f"Intact, the PSNR is {min(costs.intact, 99):.2f} dB."
        if values.min() < -0.005:
            caption += " Below zero, the change helps."

    maps, modules = values.shape
    picks: dict[tuple[int, int], Settings] = {}
    for index, module in np.ndindex(values.shape):
        if costs.frozen:
            picks[index, module] = {"view": "maps", "module": module, "map": index}
        else:
            picks[index, module] = {"off": f"{module + 1}.{index + 1}", "warp": 1}
    table = HeatTable(
        values,
        bar,
        rows=[f"Map {index + 1}" for index in range(maps)],
        columns=[str(module + 1) for module in range(modules)],
        corner="Module",
        names=[[f"Map {module + 1}.{index + 1}" for module in range(modules)] for index in range(maps)],
        digits=2 if costs.frozen and costs.intact is not None else 1,
        picks=picks,
    )
    name, sources = costs.description.label, [costs.description]
    if costs.frozen:
        title = f"{name} with one map frozen at its median"
        return Figure(
            "frozen", title, [table], f"{caption} {WHY_THEY_DIFFER}", sources, hint="Click a cell to see its map."
        )
    title = f"{name} with one map switched off"
    return Figure("costs", title, [table], caption, sources, hint="Click a cell to switch that map off.")
