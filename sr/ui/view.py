"""What the Lab asks of its column and of each view."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from gradio.components import Component

from sr.analysis.study import psnr
from sr.errors import check_range
from sr.inference.progress import Task
from sr.ui import widgets
from sr.ui.experiment import Choice, Experiment, result, study
from sr.ui.site import Site
from sr.ui.widgets import Side, Value

Drawing = tuple[Any, ...]
"""A panel, the function that makes its value, and that function's arguments. It is redrawn only when they change."""


Shown = Choice | str  # a model, or "truth" or "input"
SHOWN: list[Any] = [("The chosen model", "model"), ("Truth", "truth"), ("Input", "input")]


@dataclass(frozen=True)
class Moment:
    """The page as the visitor has set it."""

    site: Site
    values: dict[str, Any]  # every control and pick, by name. They come from outside, so whoever uses one checks it.
    experiment: Experiment

    def choice(self, label: str) -> Choice:
        return Choice(label, self.site.options(label))

    @property
    def model(self) -> Choice:
        return self.choice(self.values["model"])

    def shown(self, control: str) -> Shown:
        """What a menu of the chosen model, the truth, the input and other models is set to."""
        label = self.values[control]
        return label if label in ("truth", "input") else self.model if label == "model" else self.choice(label)

    def index(self, name: str, count: int) -> int:
        """A pick among `count` things, which may have been made when there were more."""
        check_range(name, self.values[name], 0, 1024, whole=True)
        return min(self.values[name], count - 1)


class View(Protocol):
    controls: dict[str, Component]
    panels: list[Component]

    def draw(self, now: Moment) -> Iterator[Drawing]: ...


def nothing() -> Value:
    return None


def against_intact(experiment: Experiment, choice: Choice, off: str) -> Task[Value]:
    """A slider between a model and the same with some parts switched off."""
    subject = yield from study(experiment)
    intact = yield from result(experiment, choice)
    ablated = yield from result(experiment, choice.without(off))
    left, right = f"{choice.label}, intact", f"Without {off.replace(',', ', ')}" if off else "Nothing switched off"
    caption = "PSNR is on RGB, against the truth."
    if subject.truth is not None:
        left, right = f"{left}: {psnr(intact, subject.truth):.2f} dB", f"{right}: {psnr(ablated, subject.truth):.2f} dB"
    else:
        right += f": {psnr(ablated, intact):.2f} dB" if off else ""
        caption = "There is no truth, so PSNR is against the intact result."
    return widgets.slider(Side(left, intact), Side(right, ablated), subject.size, caption)
