"""The Lab's experiment, and what the networks make of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sr.analysis.region import Region
from sr.analysis.study import Restored, Study, restore_task
from sr.files import Picture, read
from sr.inference.degrade import Degradation
from sr.inference.options import Options
from sr.inference.progress import Task
from sr.ui.gpu import on_gpu
from sr.ui.memo import remembered


@dataclass(frozen=True)
class Experiment:
    path: Path
    region: Region
    scale: int
    degradation: Degradation | None  # None: the picture is already small, and there is no truth
    seed: int = 0


@dataclass(frozen=True)
class Choice:
    """A model, by the name that the visitor sees."""

    label: str
    options: Options

    @property
    def plain(self) -> "Choice":
        """The network alone, with no ensemble, adaptation or early stop."""
        return Choice(self.label.split(" + ")[0], Options(self.options.model))

    def without(self, off: str) -> "Choice":
        return replace(self, options=replace(self.options, off=off))


BICUBIC = Choice("bicubic", Options("bicubic"))


@remembered
def first_frame(path: Path) -> Picture:
    picture = read(path)
    return picture.with_frames(picture.frames[:1])


def seen_region(path: Path, region: Region, scale: float = 1) -> Task[np.ndarray]:
    """A region of a file as a screen shows it: in sRGB, with 8 bits, on white."""
    picture = yield from first_frame(path)
    return region.of(picture, scale).rgb()


@remembered
def study(experiment: Experiment) -> Task[Study]:
    part = yield from seen_region(experiment.path, experiment.region)
    if (degradation := experiment.degradation) is None:
        return Study(part, experiment.scale)
    return Study(degradation(part, experiment.seed).frames[0], experiment.scale, degradation.crop(part))


@remembered
def analysed(function: Callable[..., Any], experiment: Experiment, choice: Choice, *rest: object) -> Task[Any]:
    """The result of one of `sr.analysis`'s functions that take a study and options."""
    subject = yield from study(experiment)
    return (yield from on_gpu(subject.low[..., 0].size, function, subject, choice.options, *rest))


def restored(experiment: Experiment, choice: Choice) -> Task[Restored]:
    return analysed(restoring, experiment, choice)


def result(experiment: Experiment, choice: Choice) -> Task[np.ndarray]:
    return (yield from restored(experiment, choice)).pixels
