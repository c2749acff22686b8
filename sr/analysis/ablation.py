"""What SCHN loses when hallucination outputs are switched off (the paper's Figure 6, and ours one by one)."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from sr.analysis.inspection import open_schn, result_pixels
from sr.analysis.study import Study, psnr
from sr.inference.options import Options
from sr.inference.progress import Progress, Task
from sr.nets.schn import Switches

ORDINALS = ("1st", "2nd", "3rd")


def cases(maps: int) -> dict[str, str]:
    """The paper's cases, each with its `off`."""
    return {"Keep all": "", **{f"Remove {ORDINALS[k]}": f"{k + 1}" for k in range(maps)}, "Remove all": "all"}


@dataclass(frozen=True, eq=False)
class Sweep:
    psnrs: np.ndarray  # (modules, maps), with that one output off: against the truth, or else the intact result
    intact: float | None  # the intact model's PSNR; None where there is no truth


def sweeping(study: Study, options: Options) -> Task[Sweep]:
    """Switch each output off in turn. The modules before it are run only once."""
    model, net, image = open_schn(study, options)
    with model.running():
        entering = net.embed(image)

    def finished(features: Tensor, start: int, off: Switches) -> np.ndarray:
        with model.running():
            for step in net.steps(features, off, start):
                features = step.features
            return result_pixels(study, net.render(image, features))

    intact = finished(entering, 0, frozenset())
    reference = intact if study.truth is None else study.truth
    psnrs = np.empty((net.settings.modules, net.settings.maps))
    for module in range(net.settings.modules):
        for output in range(net.settings.maps):
            psnrs[module, output] = psnr(finished(entering, module, frozenset({(module, output)})), reference)
            count = module * net.settings.maps + output + 1
            yield Progress(count / psnrs.size, f"output {count} of {psnrs.size}")
        with model.running():
            entering = next(net.steps(entering, start=module)).features
    return Sweep(psnrs, None if study.truth is None else psnr(intact, study.truth))
