"""The Lab's experiment, as the state describes it, and what the networks make of it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sr.analysis.matching import find_mismatch
from sr.analysis.protocols import NO_JPEG
from sr.analysis.region import Region
from sr.analysis.sample import Result, Sample, restore_task
from sr.analysis.scores import METRICS, measure
from sr.errors import PictureError, shorten
from sr.files import read_header
from sr.files.pixels import Size, size_of
from sr.inference.degrade import Degradation
from sr.inference.description import Box, Description, InputDescription
from sr.inference.progress import Task
from sr.options import Options
from sr.resources import examples
from sr.ui.cache import as_task, cached_task
from sr.ui.pictures import first_frame
from sr.ui.site import LONGEST_NAME
from sr.ui.state import State
from sr.words import size_text

# Sides in pixels, which a picture that is already small could otherwise pass.
LARGEST_INPUT = 512
LARGEST_RESULT = 2048
BICUBIC = Options("bicubic", device="cpu")
HAS_TRUTH = {"already_small": False}
HAS_UPLOADED_RESULT = {"uploaded_result": {"not": ""}}


@dataclass(frozen=True)
class Experiment:
    """The whole picture is degraded, and the region is a crop of that."""

    path: Path
    region: Box  # in pixels of the picture
    scale: int
    degradation: Degradation | None  # None if the picture is already small, and there is no truth
    seed: int = 0

    @property
    def input_box(self) -> Box:
        """Where the region lies in the whole small picture."""
        return Box(*(edge // self.scale for edge in self.region)) if self.degradation else self.region


@dataclass(frozen=True)
class UploadedResult:
    """A result that was made elsewhere."""

    path: Path


Method = Options | UploadedResult


@lru_cache(maxsize=256)
def picture_size(path: Path) -> Size:
    return read_header(path).size


def picture_path(state: State) -> Path:
    if state["picture"] == "upload":
        return state.visitor.path(state["upload"])
    return examples()[state["picture"]]


def read_degradation(state: State) -> Degradation | None:
    if state["already_small"]:
        return None
    return Degradation(
        sigma_x=state["sigma_x"],
        sigma_y=state["sigma_y"],
        angle=state["angle"],
        noise=state["noise"],
        jpeg=None if state["jpeg"] == NO_JPEG else state["jpeg"],
        scale=state["scale"],
        shrink=state["shrink"],
    )


def region_side(state: State) -> int:
    if state["already_small"]:
        return min(state["region"], LARGEST_INPUT, LARGEST_RESULT // state["scale"])
    return state["region"]


def read_experiment(state: State) -> Experiment:
    path, scale, degradation = picture_path(state), state["scale"], read_degradation(state)
    region = Region(state["region_x"], state["region_y"], region_side(state), step=scale if degradation else 1)
    seed = state["seed"] if degradation and degradation.noise else 0
    return Experiment(path, region.box(picture_size(path)), scale, degradation, seed)


@cached_task
def whole_picture(path: Path) -> Task[np.ndarray]:
    return (yield from first_frame(path)).rgb()


@cached_task
def sample_of(experiment: Experiment) -> Task[Sample]:
    picture = yield from whole_picture(experiment.path)
    region, degradation = experiment.region, experiment.degradation
    described = InputDescription(experiment.path.name, region, degradation)
    if degradation is None:
        return Sample(picture[region.slices].copy(), experiment.scale, description=described)
    low = degradation.degrade_part(picture, experiment.seed, experiment.input_box)
    return Sample(low, experiment.scale, picture[region.slices].copy(), described)


@cached_task
def analyse(function: Callable[..., Any], experiment: Experiment, options: Options, *rest: Hashable) -> Task[Any]:
    """Call one of `sr.analysis`'s functions or tasks that take a sample and options."""
    sample = yield from sample_of(experiment)
    return (yield from as_task(function(sample, options, *rest)))


def result_of(experiment: Experiment, method: Method) -> Task[Result]:
    if isinstance(method, UploadedResult):
        result, _ = yield from place_uploaded_result(experiment, method.path)
        return result
    return (yield from analyse(restore_task, experiment, method))


def results_of(experiment: Experiment, *methods: Method) -> Task[list[Result]]:
    results = []
    for method in dict.fromkeys(methods):
        results.append((yield from result_of(experiment, method)))
    return results


@cached_task
def scores_of(
    experiment: Experiment, method: Method, names: tuple[str, ...], on_luma: bool = False
) -> Task[dict[str, float]]:
    """Score a method's result on the whole region. With no truth, there are no scores."""
    sample = yield from sample_of(experiment)
    if sample.truth is None:
        return {}
    result = yield from result_of(experiment, method)
    return measure(result.pixels, sample.truth, {name: METRICS[name] for name in names}, 0 if on_luma else None)


@cached_task
def place_uploaded_result(experiment: Experiment, path: Path) -> Task[tuple[Result, bool]]:
    """Cut another tool's result to the region. Return it, and whether it is of the whole picture."""
    sample = yield from sample_of(experiment)
    scale = experiment.scale
    size = picture_size(path)
    width, height = picture_size(experiment.path)
    if experiment.degradation:
        whole_size = width - width % scale, height - height % scale
    else:
        whole_size = width * scale, height * scale
    expected = f"At ×{scale}, a result of the region is {size_text(sample.size)}"
    expected += f", and one of the whole picture is {size_text(whole_size)}"
    if size not in (sample.size, whole_size):
        raise PictureError(f"{path.name} is {size_text(size)}. {expected}")

    pixels = yield from whole_picture(path)
    is_whole = size == whole_size
    # A size proves little: a region's result at another scale may be as large as the whole picture's.
    original = (yield from whole_picture(experiment.path)) if is_whole else sample.low
    if mismatch := find_mismatch(pixels, original):
        raise PictureError(f"{path.name} {mismatch.replace('the truth', 'this input')}. {expected}")
    if is_whole:
        pixels = pixels[Box(*(edge * scale for edge in experiment.input_box)).slices].copy()
    assert size_of(pixels) == sample.size
    name = shorten(path.name, LONGEST_NAME)
    return Result(pixels, Description(name, scale, input=sample.description)), is_whole
