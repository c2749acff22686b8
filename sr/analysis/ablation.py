"""What SCHN loses without its hallucination outputs (the paper's Figure 6), and ours: one by one, off or frozen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from sr.analysis.inspection import open_schn, result_pixels
from sr.analysis.scores import psnr
from sr.analysis.study import Study
from sr.inference.options import Options
from sr.inference.progress import Progress, Task

ORDINALS = ("1st", "2nd", "3rd")


def cases(maps: int) -> dict[str, str]:
    """The paper's cases, each with its `off`."""
    return {"Keep all": "", **{f"Remove {ORDINALS[k]}": f"{k + 1}" for k in range(maps)}, "Remove all": "all"}


@dataclass(frozen=True, eq=False)
class Costs:
    psnrs: np.ndarray  # (modules, maps), with that one output changed: against the truth, or else the intact result
    intact: float | None  # the intact model's PSNR; None where there is no truth


def costs_task(study: Study, options: Options, frozen: bool = False) -> Task[Costs]:
    """Switch each output off in turn, or freeze its map at its median. The modules before it are run only once."""
    model, net, (modules, maps), image = open_schn(study, options)
    with model.running():
        entering = net.embed(image)

    def finished(features: Tensor, start: int, done: float, **change: Any) -> Task[np.ndarray]:
        for module in range(start, modules):
            with model.running():
                features = next(net.steps(features, start=module, **change)).features
            yield Progress(done, "freezing each map" if frozen else "switching each output off")
        with model.running():
            return result_pixels(study, model, net.render(image, features))

    intact = yield from finished(entering, 0, 0)
    reference, psnrs = intact if study.truth is None else study.truth, np.empty((modules, maps))
    for module in range(modules):
        for output in range(maps):
            change = {"strengths": {(module, output): 0}} if frozen else {"off": {(module, output)}}
            result = yield from finished(entering, module, (module * maps + output) / psnrs.size, **change)
            psnrs[module, output] = psnr(result, reference)
        with model.running():
            entering = next(net.steps(entering, start=module)).features
    return Costs(psnrs, None if study.truth is None else psnr(intact, study.truth))
