"""What a figure is made of: a title, pictures with labels and keys, plots, tables of colours, and a caption."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize

DIVERGING, SEQUENTIAL = "RdBu_r", "magma"
# Okabe and Ito's colours, which the colour-blind can tell apart, and further ones; all show on white and on black.
MODEL_COLOURS = {
    "photo": "#1f83c4", "quick": "#009e73", "schn-nf": "#cc79a7", "schn-an": "#d99400", "freqnet": "#d55e00",
    "bicubic": "#7b8494", "bilinear": "#a39382", "lanczos": "#5f9296", "nearest": "#958fb0",
    "spatial branch alone": "#5a6cf0", "frequency branch alone": "#12a5b8",
}  # fmt: skip
OTHER_COLOURS = "#8e5bd9", "#e0407b", "#12a5b8", "#7d9a16", "#a9662f", "#5a6cf0", "#c23bc9", "#d43a2f"

Settings = Mapping[str, Any]  # what a click sets in the Lab


def colour_of(name: str) -> str:
    """A model's own, whatever it is shown beside."""
    return MODEL_COLOURS.get(name) or OTHER_COLOURS[zlib.crc32(name.encode(errors="replace")) % len(OTHER_COLOURS)]


@dataclass(frozen=True, eq=False)
class Bar:
    """A scale of colours."""

    norm: Normalize
    unit: str
    colours: str = DIVERGING
    marks: Sequence[float] = ()  # by default, the ends and the middle

    def paint(self, values: np.ndarray) -> np.ndarray:
        return colormaps[self.colours](self.norm(values), bytes=True)[..., :3]

    @property
    def ramp(self) -> np.ndarray:
        return colormaps[self.colours](np.linspace(0, 1, 256)[None], bytes=True)[..., :3]

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Each as its place along the bar, from 0 to 1, and its label."""
        marks = self.marks or self.norm.inverse(np.array([0, 0.5, 1]))
        return [(float(self.norm(mark)), f"{float(f'{mark:.3g}'):g}".replace("-", "−")) for mark in marks]


@dataclass(frozen=True)
class Wheel:
    """The key to colours that stand for shifts."""

    unit: str


@dataclass(frozen=True, eq=False)
class Image:
    label: str
    pixels: np.ndarray  # RGB bytes
    values: np.ndarray | None = None  # (H, W), or (H, W, 2) of dx and dy: what pointing at a pixel reads out
    unit: str = ""
    key: Bar | Wheel | None = None
    square: bool = False  # stretched to one
    pick: Settings | None = None
    grid: tuple[str, str, int] | None = None  # a click sets these two to its column and row, of so many
    switch: str | None = None  # the output that it switches on and off
    arrows: np.ndarray | None = None  # (N, 4) of x, y, dx and dy, in its pixels
    boxes: Sequence[tuple[int, int, int, int]] = ()  # numbered from 1

    @classmethod
    def of(cls, label: str, values: np.ndarray, bar: Bar, **more: Any) -> "Image":
        return cls(label, bar.paint(values), values, bar.unit, **more)


@dataclass(frozen=True)
class Gallery:
    images: Sequence[Image]
    columns: int  # where there is room
    key: Bar | Wheel | None = None


@dataclass(frozen=True)
class Step:
    title: str
    images: Sequence[Image]
    note: str = ""
    pick: Settings | None = None
    invitation: str = ""  # the words of the button that makes that pick


@dataclass(frozen=True)
class Flow:
    """A diagram, in which each step feeds the next."""

    steps: Sequence[Step]


@dataclass(frozen=True)
class Line:
    name: str
    xs: Sequence[float]
    ys: Sequence[float]
    colour: str
    band: tuple[float, float] | None = None  # the stretch of x that it was trained on


@dataclass(frozen=True)
class Plot:
    x_label: str
    y_label: str
    lines: Sequence[Line]
    span: tuple[float, float] | None = None  # of x
    marker: float | None = None  # the present x
    picks: Sequence[str] = ()  # a click on a point sets these to its x


@dataclass(frozen=True, eq=False)
class Heat:
    """A table of numbers, each on its colour. NaN is one that is still to come."""

    values: np.ndarray
    bar: Bar
    rows: Sequence[str]
    columns: Sequence[str]
    corner: str  # what the rows and columns are
    digits: int = 1
    picks: Mapping[tuple[int, int], Settings] = field(default_factory=dict)


@dataclass(frozen=True)
class Figure:
    name: str  # of its file
    title: str
    parts: Sequence[Gallery | Flow | Plot | Heat]
    caption: str
    aside: Image | None = None  # shown large, to the left of the parts

    @property
    def images(self) -> list[Image]:
        groups = [
            g for p in self.parts for g in (p.steps if isinstance(p, Flow) else [p] if isinstance(p, Gallery) else [])
        ]
        return [image for group in groups for image in group.images]


def symmetric(*planes: np.ndarray, percentile: float = 99.5) -> Normalize:
    """A scale around zero that holds nearly all of each plane, and ends on a round number."""
    samples = (plane.ravel()[:: 1 + plane.size // 50_000 * 2] for plane in planes)
    limit = max(*(float(np.percentile(np.abs(sample), percentile)) for sample in samples), 0.01)
    return Normalize(-float(f"{limit:.2g}"), float(f"{limit:.2g}"))


def ink_on(colour: np.ndarray) -> str:
    """Black or white, whichever has more contrast with RGB bytes."""
    return "black" if (colour / 255) ** 2.2 @ (0.2126, 0.7152, 0.0722) > 0.179 else "white"
