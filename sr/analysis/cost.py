"""What a model costs to run: multiply-adds and time."""

import math
import statistics
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.flop_counter import FlopCounterMode

from sr.analysis.sample import Sample, in_one_pass, restore_task
from sr.inference.progress import Progress, Task, finish
from sr.inference.setup import load_model
from sr.options import Options
from sr.resources import examples

RESULT_SIZE = 1280, 720  # for which papers give their costs
TIMED_RUNS, FEWEST_RUNS = 7, 3
TIME_BUDGET = 10  # seconds, after which the fewest runs will do


@dataclass(frozen=True)
class Cost:
    macs: int | None  # None for ONNX, whose arithmetic torch does not see
    milliseconds: float
    tiled: bool  # whether the memory was too small for one pass, so that both figures include the tiles' overlap


def make_counter() -> FlopCounterMode:
    """Make torch's counter of operations, which gives two for each multiply-add.

    It knows convolutions and matrix products. We add the sampling of SCHN's warp, of FreqNet's deformable convolution
    and of resampling filters.
    """

    def weighted_sums(table: torch.Size, indices: torch.Size, *_: Any, **__: Any) -> int:
        return 2 * math.prod(indices) * table[1]

    def bilinear_samples(*_: Any, out_shape: torch.Size, **__: Any) -> int:
        return 2 * 4 * math.prod(out_shape)

    aten = torch.ops.aten
    formulas: dict[Any, Any] = {
        aten._embedding_bag: weighted_sums,
        aten._embedding_bag_forward_only: weighted_sums,
        aten.grid_sampler_2d: bilinear_samples,
    }
    if hasattr(torch.ops.sr, "warp"):  # the Triton kernel, once it has been used
        formulas[torch.ops.sr.warp] = bilinear_samples
    return FlopCounterMode(display=False, custom_mapping=formulas)


def cost_task(options: Options, scale: int) -> Task[Cost]:
    """Count and time a result of `RESULT_SIZE`. The time is the median, after one run that warms up."""
    size = round(RESULT_SIZE[0] / scale), round(RESULT_SIZE[1] / scale)
    with Image.open(examples()["coffee"]) as image:
        sample = Sample(np.asarray(image.convert("RGB").resize(size)), scale)
    options = in_one_pass(sample, options)
    model = load_model(options, scale)
    warm_up = finish(restore_task(sample, options))

    seconds: list[float] = []
    while len(seconds) < (TIMED_RUNS if sum(seconds) < TIME_BUDGET else FEWEST_RUNS):
        seconds.append(finish(restore_task(sample, options)).seconds or 0)
        yield Progress(len(seconds) / TIMED_RUNS, f"timing {model.title}")
    macs = None
    if model.runs_in_torch:
        with make_counter() as counter:
            finish(restore_task(sample, options))
        macs = counter.get_total_flops() // 2
    return Cost(macs, 1000 * statistics.median(seconds), warm_up.description.tiled)
