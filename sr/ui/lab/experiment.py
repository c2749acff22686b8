"""The Lab's experiment, read from the state, and what the networks make of it."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sr.analysis.protocols import NO_JPEG
from sr.analysis.region import Region
from sr.analysis.scores import measure, psnr
from sr.analysis.study import Restored, Study, restore_task
from sr.errors import PictureError
from sr.files import read_header
from sr.inference.degrade import Degradation
from sr.inference.options import Options
from sr.inference.progress import Task
from sr.resources import examples
from sr.ui import widgets
from sr.ui.layout import Option
from sr.ui.memo import first_frame, remembered
from sr.ui.site import Choice, Site
from sr.ui.state import State
from sr.ui.widgets import Side, Value

LARGEST_RESULT = 2048  # pixels a side, which a picture that is already small could otherwise pass
LARGEST_INPUT = 512
BICUBIC, PIXELS = (Choice(name, Options(name, device="cpu")) for name in ("bicubic", "nearest"))
HAS_TRUTH, HAS_RIVAL = {"small": False}, {"rival": {"not": ""}}


@dataclass(frozen=True)
class Experiment:
    path: Path
    region: Region
    scale: int
    degradation: Degradation | None  # None: the picture is already small, and there is no truth
    seed: int = 0


@dataclass(frozen=True)
class Rival:
    """A result that was made elsewhere."""

    path: Path

    @property
    def label(self) -> str:
        return self.path.name


Contender = Choice | Rival


def picture_of(state: State) -> Path:
    return state.visitor.path(state["upload"]) if state["example"] == "upload" else examples()[state["example"]]


def degradation_of(state: State) -> Degradation | None:
    if state["small"]:
        return None
    blur, quality = (state["sigma_x"], state["sigma_y"], state["angle"]), state["jpeg"]
    return Degradation(*blur, state["noise"], None if quality == NO_JPEG else quality, state["scale"], state["shrink"])


def experiment_of(state: State) -> Experiment:
    scale, side, degradation = state["scale"], state["region"], degradation_of(state)
    side = side if degradation else min(side, LARGEST_INPUT, LARGEST_RESULT // scale)
    region = Region(state["x"], state["y"], side, scale if degradation else 1)
    return Experiment(
        picture_of(state), region, scale, degradation, state["seed"] if degradation and degradation.noise else 0
    )


def subject_line(state: State, title: str = "") -> str:
    """Names the picture and degradation under a figure that is downloaded; and the model, unless its title does."""
    experiment = experiment_of(state)
    left, top, width, height = experiment.region.box(read_header(experiment.path).size)
    damage = experiment.degradation or f"as it is, enlarged by {experiment.scale}"
    model = "" if title.partition(":")[0] in state.site.offers else f" Chosen model: {state['model']}."
    return f"{experiment.path.name}, {width} × {height} at ({left}, {top}): {damage}.{model}"


def model_options(site: Site, efforts: bool = True) -> list[Option]:
    plain = [Option(name, f"{name}: {offer.description}", "Models") for name, offer in site.offers.items()]
    labels = [f"{name} + {effort}" for name, offer in site.offers.items() for effort in offer.efforts if efforts]
    return [*plain, *(Option(label, label, "With more or less effort") for label in labels)]


def shown_options(site: Site) -> list[Option]:
    """For a menu of anything that can be looked at."""
    first = [Option("model", "The chosen model"), Option("truth", "Truth", when=HAS_TRUTH), Option("input", "Input")]
    return [*first, Option("rival", "Your uploaded result", when=HAS_RIVAL), *model_options(site)]


def model_of(state: State) -> Choice:
    return state.site.choice(state["model"])


def rivals_of(state: State) -> list[Rival]:
    return [Rival(state.visitor.path(state["rival"]))] if state["rival"] else []


def shown(state: State, key: str) -> Contender | str:
    """What such a menu is set to: a contender, "truth" or "input"."""
    if (value := state[key]) == "rival":
        return Rival(state.visitor.path(state["rival"]))
    return value if value in ("truth", "input") else model_of(state) if value == "model" else state.site.choice(value)


@remembered
def study(experiment: Experiment) -> Task[Study]:
    part = experiment.region.of((yield from first_frame(experiment.path))).rgb()
    if (degradation := experiment.degradation) is None:
        return Study(part, experiment.scale)
    return Study(degradation(part, experiment.seed).frames[0], experiment.scale, degradation.crop(part))


@remembered
def analysed(function: Callable[..., Any], experiment: Experiment, choice: Choice, *rest: object) -> Task[Any]:
    """The result of one of `sr.analysis`'s functions or tasks that take a study and options."""
    outcome = function((yield from study(experiment)), choice.options, *rest)
    return (yield from outcome) if isinstance(outcome, Generator) else outcome


def restored(experiment: Experiment, contender: Contender) -> Task[Restored]:
    if isinstance(contender, Rival):
        return _uploaded_result(experiment, contender.path)
    return analysed(restore_task, experiment, contender)


def result(experiment: Experiment, contender: Contender) -> Task[np.ndarray]:
    return (yield from restored(experiment, contender)).pixels


def results(experiment: Experiment, *contenders: Contender) -> Task[dict[str, np.ndarray]]:
    made = {}
    for contender in contenders:
        made[contender.label] = yield from result(experiment, contender)
    return made


@remembered
def scores(
    experiment: Experiment, contender: Contender, names: tuple[str, ...], on_luma: bool = False
) -> Task[dict[str, float]]:
    """None where there is no truth."""
    truth = (yield from study(experiment)).truth
    return (
        {}
        if truth is None
        else measure((yield from result(experiment, contender)), truth, names, 0 if on_luma else None)
    )


@remembered
def _uploaded_result(experiment: Experiment, path: Path) -> Task[Restored]:
    """Another tool's result for the region, or for the whole picture."""
    size, wanted, sides = read_header(path).size, (yield from study(experiment)).size, read_header(experiment.path).size
    factor = 1 if experiment.degradation else experiment.scale
    whole = tuple(side * factor // experiment.scale * experiment.scale for side in sides)
    if size not in (wanted, whole):
        sizes = "{} × {}, but a result of the region is {} × {}, and of the whole picture {} × {}"
        raise PictureError(f"{path.name} is {sizes.format(*size, *wanted, *whole)}")
    picture = yield from first_frame(path)
    left, top = (0, 0) if size == wanted else (factor * edge for edge in experiment.region.box(sides)[:2])
    return Restored(
        picture.with_frames([picture.frames[0][top : top + wanted[1], left : left + wanted[0]]]).rgb(), None
    )


def side_of(experiment: Experiment, subject: Contender | str) -> Task[Side]:
    if not isinstance(subject, str):
        outcome = yield from restored(experiment, subject)
        return Side(subject.label + " (declined)" * bool(outcome.remarks), outcome.pixels)
    own = yield from study(experiment)
    return Side("Truth", own.truth) if subject == "truth" and own.truth is not None else Side("Input", own.low)


def scored_slider(subject: Study, before: tuple[str, np.ndarray], after: tuple[str, np.ndarray]) -> Value:
    """A result beside a changed one, each with its PSNR."""
    if subject.truth is None:
        change = "" if np.array_equal(before[1], after[1]) else f": {psnr(after[1], before[1]):.2f} dB"
        sides, caption = (
            [Side(*before), Side(after[0] + change, after[1])],
            "There is no truth, so PSNR is against the left.",
        )
    else:
        sides = [Side(f"{label}: {psnr(pixels, subject.truth):.2f} dB", pixels) for label, pixels in (before, after)]
        caption = "PSNR is on RGB, against the truth."
    return widgets.slider(sides[0], sides[1], subject.size, caption)
