"""What a figure is made of: a title, pictures with labels and keys, plots, tables, and a caption."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize

from sr.inference.description import Box, Description, InputDescription, slug

DIVERGING, SEQUENTIAL = "RdBu_r", "magma"
# Okabe and Ito's colours, which the colour-blind can tell apart, and further ones. All show on white and on black.
MODEL_COLOURS = {
    "photo": "#1f83c4", "quick": "#009e73", "schn-nf": "#cc79a7", "schn-an": "#d99400", "freqnet": "#d55e00",
    "bicubic": "#7b8494", "bilinear": "#a39382", "lanczos": "#5f9296", "nearest": "#958fb0",
    "spatial branch alone": "#5a6cf0", "frequency branch alone": "#12a5b8",
}  # fmt: skip
OTHER_COLOURS = "#8e5bd9", "#e0407b", "#12a5b8", "#7d9a16", "#a9662f", "#5a6cf0", "#c23bc9", "#d43a2f"

Settings = Mapping[str, Any]  # what a click sets in the Lab


def model_colour(name: str) -> str:
    """Return a model's own colour, which is the same whatever it is shown beside."""
    if name in MODEL_COLOURS:
        return MODEL_COLOURS[name]
    return OTHER_COLOURS[zlib.crc32(name.encode(errors="replace")) % len(OTHER_COLOURS)]


@dataclass(frozen=True, eq=False)
class ColourBar:
    """A scale of colours for numbers."""

    norm: Normalize
    unit: str
    colours: str = DIVERGING
    marks: Sequence[float] = ()  # the values to label; by default, the ends and the middle

    def paint(self, values: np.ndarray) -> np.ndarray:
        return colormaps[self.colours](self.norm(values), bytes=True)[..., :3]

    @property
    def ramp(self) -> np.ndarray:
        """All its colours, as one row of pixels."""
        return colormaps[self.colours](np.linspace(0, 1, 256)[None], bytes=True)[..., :3]

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Each mark's place along the bar, from 0 to 1, and its label."""
        marks = self.marks or self.norm.inverse(np.array([0, 0.5, 1]))
        return [(float(self.norm(mark)), f"{rounded(mark, 3):g}".replace("-", "−")) for mark in marks]

    @property
    def is_pale(self) -> bool:
        """Whether it shows zero as white, which glares on a dark page."""
        return self.colours == DIVERGING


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
    key: ColourBar | Wheel | None = None
    square: bool = False  # whether to stretch it to a square
    pale: bool = False  # whether a dark page should show its white as black
    arrows: np.ndarray | None = None  # (N, 4) of x, y, dx and dy, in its pixels
    boxes: Sequence[Box] = ()  # to outline; several are numbered from 1
    is_off: bool = False  # whether it shows a map whose copy was switched off

    # What a click on it does in the Lab. At most one of these is given.
    pick: Settings | None = None
    grid: tuple[str, str, int] | None = None  # set these two keys to the column and the row, of so many
    point: tuple[str, str] | None = None  # set these two keys to the place, in fractions of the width and height
    switch: str | None = None  # switch this map on or off

    @classmethod
    def painted(cls, label: str, values: np.ndarray, bar: ColourBar, **more: Any) -> "Image":
        """Show numbers by the colours of `bar`."""
        return cls(label, bar.paint(values), values, bar.unit, pale=bar.is_pale, **more)


@dataclass(frozen=True)
class Gallery:
    images: Sequence[Image]
    columns: int  # where there is room for so many
    key: ColourBar | Wheel | None = None


@dataclass(frozen=True)
class Card:
    title: str
    images: Sequence[Image]
    note: str = ""
    pick: Settings | None = None
    button: str = ""  # the words of the button that makes that pick


@dataclass(frozen=True)
class Cards:
    """Cards side by side. With `arrows` they are a diagram, in which each step feeds the next."""

    cards: Sequence[Card]
    arrows: bool = True
    key: ColourBar | Wheel | None = None
    most_columns: int = 5

    @property
    def columns(self) -> int:
        return min(len(self.cards), self.most_columns)


@dataclass(frozen=True)
class Line:
    name: str
    xs: Sequence[float]
    ys: Sequence[float]
    colour: str
    training_note: str = ""  # for the legend, such as "trained up to 3.2"


@dataclass(frozen=True)
class Plot:
    x_label: str
    y_label: str
    lines: Sequence[Line]
    span: tuple[float, float] | None = None  # of x
    marker: float | None = None  # an x to mark with a dashed line
    picks: Sequence[str] = ()  # a click on a point sets these keys to its x
    x_name: str = ""  # what a readout calls x, and the unit that it gives y
    y_unit: str = ""


@dataclass(frozen=True, eq=False)
class HeatTable:
    """A table of numbers, each on its colour. NaN is one that is still to come."""

    values: np.ndarray
    bar: ColourBar
    rows: Sequence[str]
    columns: Sequence[str]
    corner: str  # what the rows and columns are
    names: Sequence[Sequence[str]]  # what a readout calls each cell
    digits: int = 1
    picks: Mapping[tuple[int, int], Settings] = field(default_factory=dict)


@dataclass(frozen=True)
class TableRow:
    cells: Sequence[str]
    depth: int = 0  # how far it is indented
    pick: Settings | None = None
    is_default: bool = False  # whether it counts as picked while no other row is


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[TableRow]


Part = Gallery | Cards | Plot | HeatTable | Table


@dataclass(frozen=True)
class Figure:
    name: str  # of its file
    title: str
    parts: Sequence[Part]
    caption: str
    sources: Sequence[Description] = ()  # the results that it shows
    input: InputDescription | str | None = None  # what they were made from, where the sources do not say
    hint: str = ""  # what can be clicked, which is left out on paper
    aside: Image | None = None  # shown large, to the left of the parts

    @property
    def images(self) -> list[Image]:
        """All its pictures, in the order in which the page shows them."""
        images: list[Image] = []
        for part in self.parts:
            if isinstance(part, Gallery):
                images += part.images
            elif isinstance(part, Cards):
                images += [image for card in part.cards for image in card.images]
        return images

    @property
    def full_caption(self) -> str:
        return " ".join(filter(None, [self.caption, resampling_note(self.sources)]))

    @property
    def made_from(self) -> InputDescription | str | None:
        return self.input or next((source.input for source in self.sources if source.input), None)

    @property
    def footer(self) -> str:
        """The line under a downloaded figure, which names its picture, degradation and models."""
        sentences = [f"{self.made_from}."] if self.made_from else []
        if labels := list(dict.fromkeys(source.label for source in self.sources)):
            sentences.append(f"Made with {'; '.join(labels)}, at ×{self.sources[0].scale:g}.")
        return " ".join(sentences)

    @property
    def file_stem(self) -> str:
        """A name for its download: the picture, the figure, and the model if it shows just one."""
        words = [self.name]
        described = next((source.input for source in self.sources if source.input), self.input)
        if isinstance(described, InputDescription):
            words.insert(0, PurePath(described.picture).stem)
        networks = {source.file_stem for source in self.sources if not source.is_filter}
        if len(networks) == 1:
            words += networks
        return slug(" ".join(words))


def resampling_note(sources: Sequence[Description]) -> str:
    """Say which of the networks did not run at the scale that is shown."""
    notes = {f"{source.model} was {source.resampling}.": None for source in sources if source.resampling}
    return " ".join(notes)


def rounded(value: float, digits: int) -> float:
    """Round to so many significant digits."""
    return float(f"{value:.{digits}g}")


def symmetric_norm(*planes: np.ndarray, percentile: float = 99.5) -> Normalize:
    """Make a scale around zero that holds nearly all of each plane, and ends on a round number."""
    limit = 0.01
    for plane in planes:
        step = 1 + 2 * (plane.size // 50_000)  # odd, so that it does not fall in step with the rows
        limit = max(limit, float(np.percentile(np.abs(plane.ravel()[::step]), percentile)))
    return Normalize(-rounded(limit, 2), rounded(limit, 2))


def ink_on(colour: np.ndarray) -> str:
    """Return black or white, whichever has more contrast with these RGB bytes."""
    luminance = (colour / 255) ** 2.2 @ (0.2126, 0.7152, 0.0722)
    return "black" if luminance > 0.179 else "white"
