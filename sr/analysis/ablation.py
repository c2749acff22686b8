"""What SCHN loses without its warped copies: the paper's Figure 6, and our own test of each map alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from sr.analysis.inspection import SCHNRun
from sr.analysis.sample import Sample
from sr.analysis.scores import psnr
from sr.inference.description import Description
from sr.inference.progress import Progress, Task
from sr.options import Options

ORDINALS = ("1st", "2nd", "3rd")


def paper_cases(maps: int) -> dict[str, str]:
    """Name the paper's cases for modules with so many maps, each with its `off`."""
    one_off = {f"Remove {ORDINALS[index]}": f"{index + 1}" for index in range(maps)}
    return {"Keep all": "", **one_off, "Remove all": "all"}


@dataclass(frozen=True, eq=False)
class MapCosts:
    psnrs: np.ndarray  # (modules, maps), with that one map changed: against the truth, or else the intact result
    intact: float | None  # the intact model's PSNR; None where there is no truth
    frozen: bool  # whether each map was frozen at its median; otherwise its copy was switched off
    description: Description


def map_costs_task(sample: Sample, options: Options, frozen: bool = False) -> Task[MapCosts]:
    """Switch each map's copy off in turn, or freeze the map. The modules before it are run only once."""
    run = SCHNRun(sample, options)
    stage = "freezing each map" if frozen else "switching each map off"

    def finish_from(start: int, features: Tensor, done: float, **change: Any) -> Task[np.ndarray]:
        for module in range(start, run.modules):
            features = run.run_module(module, features, **change).features
            yield Progress(done, stage)
        return run.render(features)

    intact = yield from finish_from(0, run.first_features, 0)
    reference = intact if sample.truth is None else sample.truth
    psnrs = np.empty((run.modules, run.maps))
    entering = run.first_features
    for module in range(run.modules):
        for index in range(run.maps):
            change = {"strengths": {(module, index): 0}} if frozen else {"off": {(module, index)}}
            result = yield from finish_from(module, entering, (module * run.maps + index) / psnrs.size, **change)
            psnrs[module, index] = psnr(result, reference)
        entering = run.run_module(module, entering).features
    intact_psnr = None if sample.truth is None else psnr(intact, sample.truth)
    return MapCosts(psnrs, intact_psnr, frozen, run.description)
