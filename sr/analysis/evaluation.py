"""Scoring models, or another tool's results, on a folder of pictures. One picture is in memory at a time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sr.analysis.matching import find_mismatch
from sr.analysis.protocols import Protocol
from sr.analysis.sample import Result, Sample, in_one_pass, restore_task, rgb_at_depth
from sr.analysis.scores import USUAL_METRICS, Metric, measure
from sr.analysis.sets import partners, published_cuts, set_name, truths_in
from sr.analysis.spectra import ring_gains
from sr.errors import PictureError, SettingError
from sr.files import Picture, pictures_in, read
from sr.files.depth import significant_bits
from sr.files.pixels import Size, size_of
from sr.inference.degrade import Degradation
from sr.inference.progress import Progress, Task, finish
from sr.options import Options
from sr.words import first_few, size_text


@dataclass(frozen=True)
class Setup:
    """What to score, and how."""

    protocol: Protocol
    models: Mapping[str, Options]
    results: Sequence[Path] = ()  # folders of other tools' results
    inputs: Path | None = None  # a folder of small pictures, in place of the protocol's degradations
    metrics: Mapping[str, Metric] = field(default_factory=lambda: USUAL_METRICS)
    rings: bool = False  # whether to measure the gain over bicubic in each DCT ring too


class SeriesKey(NamedTuple):
    method: str
    degradation: Degradation | None  # None where nobody has checked it


@dataclass
class Series:
    """The scores of one method on one degradation."""

    scores: dict[str, dict[str, float]] = field(default_factory=dict)  # by the picture's name
    seconds: float = 0.0
    input_pixels: int = 0
    resampling: str = ""
    tiled: set[str] = field(default_factory=set)  # the pictures that were not done in one pass
    ring_gains: list[np.ndarray] = field(default_factory=list)


@dataclass
class Evaluation:
    setup: Setup
    name: str  # of the set
    series: dict[SeriesKey, Series] = field(default_factory=lambda: defaultdict(Series))
    mismatched: list[str] = field(default_factory=list)  # left out, since what was given for them is not of them
    bits: int | None = None  # of the data in its 16-bit files, if it has any

    def add(self, key: SeriesKey, picture: str, result: np.ndarray, truth: np.ndarray | None) -> None:
        self.series[key].scores[picture] = measure(result, truth, self.setup.metrics, self.setup.protocol.luma_border)

    def run_models(self, picture: str, sample: Sample, degradation: Degradation | None) -> None:
        """Restore the sample with each model, and score the results."""
        for method, options in self.setup.models.items():
            result = finish(restore_task(sample, in_one_pass(sample, options)))
            key = SeriesKey(method, degradation)
            self.add(key, picture, result.pixels, sample.truth)
            self._note_run(self.series[key], picture, sample, result)

    def _note_run(self, series: Series, picture: str, sample: Sample, result: Result) -> None:
        series.seconds += result.seconds or 0
        series.input_pixels += sample.low[..., 0].size
        series.resampling = result.description.resampling
        if result.description.tiled:
            series.tiled.add(picture)
        if self.setup.rings and sample.truth is not None:
            bicubic = finish(restore_task(sample, Options("bicubic"))).pixels
            series.ring_gains.append(ring_gains(result.pixels, bicubic, sample.truth))


class _Reader:
    """Reads a set's pictures as RGB. 16-bit files keep their depth, and are scored on the range that the set uses."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        self.is_deep = False

    @cached_property
    def bits(self) -> int:
        # Of the whole set, so that one dark picture is not taken for data of fewer bits.
        return max(significant_bits(read(path, first_frame_only=True).frames[0]) for path in self.paths)

    def rgb(self, picture: Picture) -> np.ndarray:
        frame = picture.frames[0]
        if frame.dtype == np.uint8 or picture.metadata.hdr:
            return picture.rgb()
        # A tool may have stretched its result already, or have made 16 bits of an 8-bit picture.
        bits = self.bits if self.bits > 8 and frame.mean() < 2**self.bits else 16
        pixels = rgb_at_depth(picture, bits)
        self.is_deep |= pixels.dtype == np.uint16
        return pixels


def evaluate_task(folder: Path, setup: Setup) -> Task[Evaluation]:
    """Score a folder of true pictures. The remarks say what was passed over, left out, or cut to fit."""
    protocol, scale = setup.protocol, setup.protocol.scale
    if setup.inputs and protocol.sweep:
        raise SettingError("a folder of inputs has one degradation, and a sweep asks for several")
    truths, passed_over = truths_in(folder, scale)
    result_paths = {f"{tool}/": partners(truths, folder, tool, scale, small=False) for tool in setup.results}
    input_paths = partners(truths, folder, setup.inputs, scale, small=True) if setup.inputs else None
    evaluation = Evaluation(setup, set_name(folder))
    for reason, paths in passed_over.items():
        names = first_few([path.relative_to(folder).as_posix() for path in paths])
        yield Progress(0, remark=f"{evaluation.name}: passed over {len(paths)}, {reason}: {names}")

    reader = _Reader(truths)
    cut = []
    for index, path in enumerate(truths):
        name = path.relative_to(folder).as_posix()
        yield Progress(index / len(truths), path.name)
        whole = protocol.degradations[0].crop(reader.rgb(read(path, first_frame_only=True)))
        results = {method: _Given.read(paths[index], 1, reader) for method, paths in result_paths.items()}
        given_input = _Given.read(input_paths[index], scale, reader) if input_paths else None
        all_given = [*results.values(), given_input] if given_input else list(results.values())

        truth = _cut_to_fit(whole, all_given, scale)
        if truth.shape != whole.shape:
            cut.append(name)
        if mismatch := _first_mismatch(truth, all_given):
            evaluation.mismatched.append(name)
            yield Progress(index / len(truths), remark=f"{evaluation.name}: left out {name}, as {mismatch}")
            continue

        if given_input:
            # A lossy file has more damage than its tag tells of.
            known = given_input.degradation(protocol) if given_input.picture.metadata.lossless else None
            evaluation.run_models(name, Sample(given_input.cropped_to(truth), scale, truth), known)
        elif setup.models:
            for number, degradation in enumerate(protocol.degradations, 1):
                low = degradation.degrade_part(truth, seed=index)
                evaluation.run_models(name, Sample(low, scale, truth), degradation)
                yield Progress((index + number / len(protocol.degradations)) / len(truths), path.name)
        for method, given in results.items():
            evaluation.add(SeriesKey(method, given.degradation(protocol)), name, given.cropped_to(truth), truth)

    if not evaluation.series:
        raise PictureError(f"{evaluation.name}: nothing is left to score, as no given picture matches its truth")
    if reader.is_deep and reader.bits > 8:
        evaluation.bits = reader.bits
    if cut:
        yield Progress(1, remark=f"{evaluation.name}: cut {len(cut)} to the size of what was given: {first_few(cut)}")
    for method, known in evaluation.series:
        if method in result_paths and known and known not in protocol.degradations and not setup.inputs:
            yield Progress(1, remark=f"{method} is of inputs with {known}, which the protocol {protocol.name} lacks")
    return evaluation


def evaluate_without_truths_task(setup: Setup) -> Task[Evaluation]:
    """Score the models on the real pictures in `setup.inputs`, by metrics that need no truth."""
    assert setup.inputs is not None
    paths = list(pictures_in(setup.inputs)) if setup.inputs.is_dir() else []
    if not paths:
        raise PictureError(f"{setup.inputs}: not a folder with pictures in it")
    evaluation = Evaluation(setup, set_name(setup.inputs))
    reader = _Reader(paths)
    for index, path in enumerate(paths):
        yield Progress(index / len(paths), path.name)
        sample = Sample(reader.rgb(read(path, first_frame_only=True)), setup.protocol.scale)
        evaluation.run_models(path.relative_to(setup.inputs).as_posix(), sample, None)
    return evaluation


@dataclass(frozen=True, eq=False)
class _Given:
    """An input or a result that the user gave for one truth."""

    path: Path
    picture: Picture
    pixels: np.ndarray
    factor: int  # how many times larger its truth is

    @classmethod
    def read(cls, path: Path, factor: int, reader: _Reader) -> "_Given":
        picture = read(path, first_frame_only=True)
        return cls(path, picture, reader.rgb(picture), factor)

    @property
    def full_size(self) -> Size:
        return self.pixels.shape[1] * self.factor, self.pixels.shape[0] * self.factor

    def cropped_to(self, truth: np.ndarray) -> np.ndarray:
        return self.pixels[: truth.shape[0] // self.factor, : truth.shape[1] // self.factor]

    def degradation(self, protocol: Protocol) -> Degradation | None:
        """Return the degradation that its tag tells of, as the protocol has it if it is one of the protocol's."""
        told = Degradation.from_origin(self.picture.metadata.origin)
        return next((each for each in protocol.degradations if told and told.same_as(each)), told)


def _cut_to_fit(truth: np.ndarray, all_given: Sequence[_Given], scale: int) -> np.ndarray:
    """Cut the truth at the right and the bottom, if what was given was made from a copy that was so cut."""
    width, height = size_of(truth)
    possible = published_cuts(width, height)
    for given in all_given:
        given_width, given_height = given.full_size
        if not any(0 <= given_width - across < scale and 0 <= given_height - down < scale for across, down in possible):
            name = given.path if given.factor == 1 else f"{given.path} at ×{scale}"
            raise PictureError(f"{name} is {size_text(given.full_size)}, but its truth is {width} × {height}")
        truth = truth[: given_height - given_height % scale, : given_width - given_width % scale]
    return truth


def _first_mismatch(truth: np.ndarray, all_given: Sequence[_Given]) -> str:
    for given in all_given:
        if mismatch := find_mismatch(given.cropped_to(truth), truth):
            return f"{given.path} {mismatch}"
    return ""
