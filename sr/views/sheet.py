"""A sheet to draw a figure on, in page pixels from the top left.

Pictures are pasted, pixel for pixel. Matplotlib draws only the text and lines, on a clear layer above them, which is
several times as fast as giving each picture axes of its own.
"""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import Normalize
from matplotlib.figure import Figure as Canvas
from PIL import Image, ImageDraw

WIDE, HALF = 1020, 502  # the widths of figures
MARGIN, GAP, LABEL, BAR = 16, 8, 20, 48  # LABEL and BAR: the heights of a picture's label and of a colour bar
DENSITY = 2  # file pixels to a page pixel
INK, FAINT, RULE = "#1c2430", "#566072", "#d5d9e0"
DIVERGING, SEQUENTIAL = "RdBu_r", "magma"


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height


@dataclass(frozen=True, eq=False)
class Figure:
    name: str  # of its file
    title: str
    caption: str
    pixels: np.ndarray
    grid: Box | None = None  # where its clickable cells lie, in fractions of the figure


def coloured(values: np.ndarray, norm: Normalize, colours: str = DIVERGING) -> np.ndarray:
    return colormaps[colours](norm(values), bytes=True)[..., :3]


def symmetric(*planes: np.ndarray, percentile: float = 99.5) -> Normalize:
    """A scale around zero that holds nearly all of each plane, and ends on a round number."""
    limit = max(max(float(np.percentile(np.abs(plane), percentile)) for plane in planes), 0.01)
    limit = float(f"{limit:.2g}")
    return Normalize(-limit, limit)


def cells(area: Box, columns: int, rows: int, shape: Sequence[int], label: float = LABEL) -> list[Box]:
    """Boxes for pictures of `shape` that fill the width of `area`, row by row, each with room for a label above."""
    width = (area.width - GAP * (columns - 1)) / columns
    height = width * min(1, max(0.3, shape[0] / shape[1]))
    return [
        Box(area.x + column * (width + GAP), area.y + label + row * (height + label + GAP), width, height)
        for row in range(rows)
        for column in range(columns)
    ]


class Sheet:
    def __init__(self, name: str, title: str, width: int = WIDE) -> None:
        self.name, self.title, self.width = name, title, width
        self.body = Box(MARGIN, 42, width - 2 * MARGIN, 0)
        self._canvas = Canvas(dpi=72 * DENSITY, facecolor="none")  # so that a point is a page pixel
        self._pictures: list[tuple[Image.Image, Box]] = []
        self._axes: list[tuple[Axes, Box]] = []
        self._texts: list[tuple[float, float, str, dict[str, Any]]] = []
        self.text(MARGIN, 22, title, size=15, weight="bold")

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        self._texts.append((x, y, text, {"size": 12, "color": INK, "va": "center", "parse_math": False} | style))

    def picture(self, box: Box, pixels: np.ndarray, label: str = "", *, stretch: bool = False) -> Box:
        """Fit RGB bytes into `box`, with sharp pixels. Returns the box that they fill."""
        height, width = pixels.shape[:2]
        zoom = min(box.width / width, box.height / height)
        box = box if stretch else box._replace(width=width * zoom, height=height * zoom)
        size = max(1, round(box.width * DENSITY)), max(1, round(box.height * DENSITY))
        how = Image.Resampling.NEAREST if size[0] >= width else Image.Resampling.BOX
        self._pictures.append((Image.fromarray(pixels).resize(size, how), box))
        if label:
            self.text(box.x, box.y - LABEL / 2, label)
        return box

    def bar(self, box: Box, norm: Normalize, unit: str, colours: str = DIVERGING, ticks: Sequence[float] = ()) -> None:
        """A colour bar along the top of `box`, which is BAR high."""
        strip = Box(box.x, box.y + 10, min(box.width, 400), 10)
        self.picture(strip, coloured(np.linspace(0, 1, 256)[None], Normalize(0, 1), colours), stretch=True)
        for tick in ticks or norm.inverse(np.array([0, 0.5, 1])):
            at = float(norm(tick))
            side = "left" if at < 0.01 else "right" if at > 0.99 else "center"
            number = f"{float(f'{tick:.3g}'):g}".replace("-", "−")
            self.text(strip.x + at * strip.width, strip.bottom + 9, number, size=11, ha=side, color=FAINT)
        self.text(strip.x + strip.width / 2, strip.bottom + 23, unit, size=11, ha="center", color=FAINT)

    def axes(self, box: Box) -> Axes:
        axes = self._canvas.add_axes((0, 0, 1, 1), facecolor="none")
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[:].set_color(RULE)
        axes.tick_params(labelsize=11, colors=FAINT, length=0)
        self._axes.append((axes, box))
        return axes

    def finish(self, bottom: float, caption: str, grid: Box | None = None) -> Figure:
        """Put the caption under all that reaches down to `bottom`, and draw."""
        lines = textwrap.wrap(caption, int(self.body.width / 6.4))
        for index, line in enumerate(lines):
            self.text(MARGIN, bottom + 18 + 17 * index, line, color=FAINT)
        width, height = self.width, int(bottom + 22 + 17 * len(lines))
        self._canvas.set_size_inches(width / 72, height / 72)
        for x, y, text, style in self._texts:
            self._canvas.text(x / width, 1 - y / height, text, **style)
        for axes, box in self._axes:
            axes.set_position((box.x / width, 1 - box.bottom / height, box.width / width, box.height / height))
        renderer = FigureCanvasAgg(self._canvas)
        renderer.draw()
        ink = Image.fromarray(np.asarray(renderer.buffer_rgba()))
        paper = Image.new("RGB", ink.size, "white")
        for picture, box in self._pictures:
            x, y = round(box.x * DENSITY), round(box.y * DENSITY)
            ImageDraw.Draw(paper).rectangle((x - 1, y - 1, x + picture.width, y + picture.height), outline=RULE)
            paper.paste(picture, (x, y))
        paper.paste(ink, mask=ink)
        grid = grid and Box(grid.x / width, grid.y / height, grid.width / width, grid.height / height)
        return Figure(self.name, self.title, caption, np.asarray(paper), grid)
