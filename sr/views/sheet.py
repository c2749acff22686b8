"""A sheet of paper, on which the parts of a figure are drawn one under another."""

import textwrap
from collections.abc import Sequence
from io import BytesIO
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import Rectangle

from sr.files import Origin, Picture
from sr.views.figure import Bar, Heat, Image, Plot, Step, Wheel, ink_on
from sr.views.flow import wheel

WIDTH, MARGIN, GAP, LINE, LETTER = 960, 16, 10, 16, 6.7  # in points; the last is a letter's mean width
DENSITY = 2  # pixels of a PNG to a point
INK, FAINT, RULE, MARK = "#1c2430", "#566072", "#d5d9e0", "#ffd21f"
MARKERS = ("o", "●"), ("s", "■"), ("^", "▲"), ("D", "◆"), ("v", "▼"), ("*", "★")  # which tell lines apart in grey


class Box(NamedTuple):
    x: float
    y: float  # from the top
    width: float
    height: float


class Sheet:
    """Each method draws from `top` down, and returns where it ended."""

    def __init__(self) -> None:
        self.canvas = Canvas(dpi=72 * DENSITY)
        self.texts: list[tuple[float, float, str, dict[str, Any]]] = []
        self.placed: list[tuple[Axes, Box]] = []

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        self.texts.append((x, y, text, {"size": 12, "color": INK, "va": "center", "parse_math": False} | style))

    def paragraph(self, x: float, top: float, width: float, text: str, **style: Any) -> float:
        for line in wrapped(text, width * 12 / style.get("size", 12)):
            self.text(x, top + LINE / 2, line, **style)
            top += LINE
        return top

    def axes(self, box: Box) -> Axes:
        self.placed.append((self.canvas.add_axes((0, 0, 1, 1)), box))
        return self.placed[-1][0]

    def picture(self, box: Box, pixels: np.ndarray) -> Axes:
        axes = self.axes(box)
        axes.imshow(pixels, interpolation="none" if len(pixels) <= box.height * DENSITY else "auto", aspect="auto")
        axes.set_axis_off()
        return axes

    def gallery(self, left: float, top: float, width: float, images: Sequence[Image], columns: int) -> float:
        side = min(480, (width - GAP * (columns - 1)) / columns)
        for first in range(0, len(images), columns):
            row, bottom = images[first : first + columns], top
            labels = LINE * max(len(wrapped(image.label, side)) for image in row) + 2
            for column, image in enumerate(row):
                x, (height, length) = left + column * (side + GAP), (1, 1) if image.square else image.pixels.shape[:2]
                zoom = side / max(length, height / 1.5)
                self.paragraph(x, top, side, image.label)
                self.marked(self.picture(Box(x, top + labels, length * zoom, height * zoom), image.pixels), image)
                bottom = max(bottom, self.key(x, top + labels + height * zoom, side, image.key))
            top = bottom + GAP
        return top - GAP

    def flow(self, left: float, top: float, width: float, steps: Sequence[Step]) -> float:
        columns, gap = 5 if len(steps) > 6 else len(steps), 2.5 * GAP
        side = min(240, (width - GAP - gap * (columns - 1)) / columns)
        for first in range(0, len(steps), columns):
            bottoms = []
            for column, step in enumerate(steps[first : first + columns]):
                x, paired = left + column * (side + gap), len(step.images) // 2 * 2
                y = self.paragraph(x, top, side, step.title, weight="bold")
                for images, across in ((step.images[:paired], 2), (step.images[paired:], 1)):
                    y = self.gallery(x, y, side, images, across) + 4 if images else y
                bottoms.append(self.paragraph(x, y, side, step.note, color=FAINT))
                self.text(x + side + gap / 2, top + side / 2, "→" * (step is not steps[-1]), ha="center", size=16)
            top = max(bottoms) + 2 * GAP
        return top - GAP

    def marked(self, axes: Axes, image: Image) -> None:
        if image.arrows is not None:
            axes.quiver(*image.arrows.T, angles="xy", scale_units="xy", scale=1, color=MARK, width=0.004)
        for number, (x, y, width, height) in enumerate(image.boxes, 1):
            for colour, stroke in ((INK, 3.5), (MARK, 1.5)):
                axes.add_patch(Rectangle((x - 0.5, y - 0.5), width, height, fill=False, ec=colour, lw=stroke))
            tag = {"facecolor": MARK, "edgecolor": "none", "pad": 1.5}
            axes.text(x, y, str(number), size=11, color=INK, va="top", bbox=tag, visible=len(image.boxes) > 1)

    def key(self, x: float, top: float, width: float, key: Bar | Wheel | None) -> float:
        if isinstance(key, Wheel):
            self.picture(Box(x, top + GAP, 64, 64), wheel(128))
            return max(top + GAP + 64, self.paragraph(x + 64 + GAP, top + GAP, width - 64 - GAP, key.unit, color=FAINT))
        if key is None:
            return top
        self.picture(Box(x, top + GAP, width := min(width, 400), 10), key.ramp)
        for at, label in key.ticks:
            side = "left" if at < 0.01 else "right" if at > 0.99 else "center"
            self.text(x + at * width, top + 30, label, ha=side, color=FAINT)
        return self.paragraph(x, top + 38, width, key.unit, color=FAINT)

    def plot(self, left: float, top: float, width: float, plot: Plot) -> float:
        top = self.paragraph(left, top, width, plot.y_label) + GAP
        axes = self.axes(Box(left + 48, top, width - 270, 260))
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[:].set_color(RULE)
        axes.tick_params(labelsize=12, colors=FAINT, length=0)
        axes.grid(axis="y", color=RULE)
        legend = top
        for index, line in enumerate(plot.lines):
            marker, sign = MARKERS[index % len(MARKERS)]
            axes.plot(line.xs, line.ys, color=line.colour, linewidth=2, marker=marker, markersize=5)
            if line.band:
                height, along_x = [0.015 + 0.025 * index] * 2, axes.get_xaxis_transform()
                axes.plot(line.band, height, color=line.colour, lw=4, marker="s", markersize=3, transform=along_x)
            self.text(left + width - 206, legend + LINE / 2, sign, color=line.colour)
            legend = self.paragraph(left + width - 190, legend, 190, line.name) + 2
        if any(line.band for line in plot.lines):
            low, high = axes.get_ylim()
            axes.set_ylim(low - (high - low) * 0.03 * len(plot.lines), high)
        if plot.marker is not None:
            axes.axvline(plot.marker, color=FAINT, linestyle="--", linewidth=1)
        if plot.span and plot.span[0] < plot.span[1]:
            margin = (plot.span[1] - plot.span[0]) / 50
            axes.set_xlim(plot.span[0] - margin, plot.span[1] + margin)
        self.text(left + 48 + (width - 270) / 2, top + 292, plot.x_label, ha="center", color=FAINT)
        return max(top + 300, legend)

    def heat(self, left: float, top: float, width: float, heat: Heat) -> float:
        colours, (rows, columns) = heat.bar.paint(heat.values), heat.values.shape
        box = Box(left + 100, top + LINE + 4, min(width - 100, 80 * columns), 40 * rows)
        self.picture(box, colours)
        self.text(left, top + LINE / 2, heat.corner, color=FAINT)
        for (row, column), value in np.ndenumerate(heat.values):
            x, y = box.x + (column + 0.5) * box.width / columns, box.y + (row + 0.5) * 40
            self.text(x, y, f"{value:z.{heat.digits}f}", ha="center", color=ink_on(colours[row, column]))
            if not row:
                self.text(x, top + LINE / 2, heat.columns[column], ha="center", color=FAINT)
            if not column:
                self.text(left, y, heat.rows[row], color=FAINT)
        return self.key(box.x, box.y + box.height, box.width, heat.bar)

    def file(self, height: float, format: str, origin: Origin) -> bytes:
        self.canvas.set_size_inches(WIDTH / 72, height / 72)
        for x, y, text, style in self.texts:
            self.canvas.text(x / WIDTH, 1 - y / height, text, **style)
        for axes, box in self.placed:
            axes.set_position(
                (box.x / WIDTH, 1 - (box.y + box.height) / height, box.width / WIDTH, box.height / height)
            )
        file = BytesIO()
        if format == "pdf":
            for image in (image for axes, _ in self.placed for image in axes.images):
                image.set_interpolation("none")
            with matplotlib.rc_context({"pdf.fonttype": 42}):  # publishers refuse Type 3
                self.canvas.savefig(file, format="pdf", metadata={"Creator": "SR Lab", "CreationDate": None})
        else:
            (renderer := FigureCanvasAgg(self.canvas)).draw()
            Picture((np.asarray(renderer.buffer_rgba())[..., :3],)).tagged(origin).save(file)
        return file.getvalue()


def wrapped(text: str, width: float) -> list[str]:
    return [line for part in text.splitlines() for line in textwrap.wrap(part, max(6, int(width / LETTER)))]
