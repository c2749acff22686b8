"""A sheet of paper, on which the parts of a figure are drawn one under another. Lengths are in points."""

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
from sr.views import fonts
from sr.views.figure import Card, Cards, ColourBar, HeatTable, Image, Plot, Table, Wheel, ink_on
from sr.views.wheel import wheel_picture

WIDTH = 960
MARGIN = 16
GAP = 10
LINE_HEIGHT = 16
TEXT_SIZE = 12
DENSITY = 2  # pixels of a PNG to a point
LARGEST_IMAGE = 480
MOST_TABLE_ROWS = 90
INK, FAINT, RULE, MARK = "#1c2430", "#566072", "#d5d9e0", "#ffd21f"
# A marker, the letter that stands for it in the legend, and dashes. They tell lines apart in grey, and where they meet.
LINE_STYLES = (
    ("o", "●", "solid"),
    ("s", "■", "dashed"),
    ("^", "▲", "dotted"),
    ("D", "◆", "dashdot"),
    ("v", "▼", "solid"),
    ("*", "★", "dashed"),
)


class Frame(NamedTuple):
    x: float
    y: float  # from the top
    width: float
    height: float


class Sheet:
    """Each method draws from `top` down, and returns where it ended.

    matplotlib places things in fractions of the sheet, so all are placed only at the end, when its height is known.
    """

    def __init__(self) -> None:
        self.canvas = Canvas(dpi=72 * DENSITY)
        self.texts: list[tuple[float, float, str, dict[str, Any]]] = []
        self.frames: list[tuple[Axes, Frame]] = []

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        text = fonts.drawable(text)
        usual = {"size": TEXT_SIZE, "color": INK, "va": "center", "family": fonts.families_for(text)}
        self.texts.append((x, y, text, usual | style))

    def paragraph(self, x: float, top: float, width: float, text: str, **style: Any) -> float:
        size = style.get("size", TEXT_SIZE) * (fonts.BOLD_WIDTH if style.get("weight") == "bold" else 1)
        for line in fonts.wrap(text, width, size):
            self.text(x, top + LINE_HEIGHT / 2, line, **style)
            top += LINE_HEIGHT
        return top

    def axes(self, frame: Frame) -> Axes:
        axes = self.canvas.add_axes((0, 0, 1, 1))
        self.frames.append((axes, frame))
        return axes

    def picture(self, frame: Frame, pixels: np.ndarray) -> Axes:
        axes = self.axes(frame)
        is_enlarged = len(pixels) <= frame.height * DENSITY
        axes.imshow(pixels, interpolation="none" if is_enlarged else "auto", aspect="auto")
        axes.set_axis_off()
        return axes

    def gallery(self, left: float, top: float, width: float, images: Sequence[Image], columns: int) -> float:
        side = min(LARGEST_IMAGE, (width - GAP * (columns - 1)) / columns)
        for first in range(0, len(images), columns):
            row = images[first : first + columns]
            labels = [f"{image.label}, off" if image.is_off else image.label for image in row]
            label_height = LINE_HEIGHT * max(len(fonts.wrap(label, side, TEXT_SIZE)) for label in labels) + 2
            bottom = top
            for column, (image, label) in enumerate(zip(row, labels, strict=True)):
                x = left + column * (side + GAP)
                self.paragraph(x, top, side, label)
                bottom = max(bottom, self._image(x, top + label_height, side, image))
            top = bottom + GAP
        return top - GAP

    def _image(self, x: float, top: float, side: float, image: Image) -> float:
        height, width = (1, 1) if image.square else image.pixels.shape[:2]
        zoom = side / max(width, height / 1.5)
        pixels = 255 - (255 - image.pixels) // 5 if image.is_off else image.pixels
        axes = self.picture(Frame(x, top, width * zoom, height * zoom), pixels)
        if image.arrows is not None:
            axes.quiver(*image.arrows.T, angles="xy", scale_units="xy", scale=1, color=MARK, width=0.004)
        for number, box in enumerate(image.boxes, 1):
            corner = box.left - 0.5, box.top - 0.5
            axes.add_patch(Rectangle(corner, box.width, box.height, fill=False, ec=INK, lw=3))
            axes.add_patch(Rectangle(corner, box.width, box.height, fill=False, ec=MARK, lw=1.5))
            if len(image.boxes) > 1:
                background = {"facecolor": MARK, "edgecolor": "none", "pad": 1.5}
                axes.text(box.left, box.top, str(number), size=11, color=INK, va="top", bbox=background)
        return self.key(x, top + height * zoom, side, image.key)

    def cards(self, left: float, top: float, width: float, part: Cards) -> float:
        gap = 2.5 * GAP
        side = min(280, (width - GAP - gap * (part.columns - 1)) / part.columns)
        for first in range(0, len(part.cards), part.columns):
            row = part.cards[first : first + part.columns]
            title_lines = max(len(fonts.wrap(card.title, side, TEXT_SIZE * fonts.BOLD_WIDTH)) for card in row)
            bottom = top
            for column, card in enumerate(row):
                x = left + column * (side + gap)
                self.paragraph(x, top, side, card.title, weight="bold")
                bottom = max(bottom, self._card_body(x, top + LINE_HEIGHT * title_lines, side, card, part.arrows))
                if part.arrows and card is not part.cards[-1]:
                    self.text(x + side + gap / 2, top + side / 3, "→", ha="center", size=16)
            top = bottom + 2 * GAP
        return self.key(left, top - 2 * GAP, width, part.key)

    def _card_body(self, x: float, top: float, side: float, card: Card, in_pairs: bool) -> float:
        """Draw a card's pictures and its note. Pictures in pairs stand side by side, and an odd one under them."""
        paired = len(card.images) // 2 * 2 if in_pairs else 0
        if paired:
            top = self.gallery(x, top, side, card.images[:paired], 2) + 4
        if card.images[paired:]:
            top = self.gallery(x, top, side, card.images[paired:], 1) + 4
        return self.paragraph(x, top, side, card.note, color=FAINT)

    def key(self, x: float, top: float, width: float, key: ColourBar | Wheel | None) -> float:
        if key is None:
            return top
        top += GAP
        if isinstance(key, Wheel):
            side = 64
            self.picture(Frame(x, top, side, side), wheel_picture(2 * side))
            return max(top + side, self.paragraph(x + side + GAP, top, width - side - GAP, key.unit, color=FAINT))
        width = min(width, 400)
        self.picture(Frame(x, top, width, 10), key.ramp)
        for place, label in key.ticks:
            if place < 0.01:
                alignment = "left"
            elif place > 0.99:
                alignment = "right"
            else:
                alignment = "center"
            self.text(x + place * width, top + 20, label, ha=alignment, color=FAINT)
        return self.paragraph(x, top + 28, width, key.unit, color=FAINT)

    def plot(self, left: float, top: float, width: float, plot: Plot) -> float:
        top = self.paragraph(left, top, width, plot.y_label) + GAP
        frame = Frame(left + 48, top, width - 290, 260)
        axes = self.axes(frame)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[:].set_color(RULE)
        axes.tick_params(labelsize=TEXT_SIZE, colors=FAINT, length=0)
        axes.grid(axis="y", color=RULE)
        legend_x, legend_y = frame.x + frame.width + 16, top
        for index, line in enumerate(plot.lines):
            marker, letter, dashes = LINE_STYLES[index % len(LINE_STYLES)]
            axes.plot(line.xs, line.ys, color=line.colour, lw=2, ls=dashes, marker=marker, markersize=5)
            self.text(legend_x, legend_y + LINE_HEIGHT / 2, letter, color=line.colour)
            legend_y = self.paragraph(legend_x + 16, legend_y, 210, line.name)
            legend_y = self.paragraph(legend_x + 16, legend_y, 210, line.training_note, color=FAINT) + 2
        if plot.marker is not None:
            axes.axvline(plot.marker, color=FAINT, linestyle="--", linewidth=1)
        if plot.span and plot.span[0] < plot.span[1]:
            margin = (plot.span[1] - plot.span[0]) / 50
            axes.set_xlim(plot.span[0] - margin, plot.span[1] + margin)
        self.text(frame.x + frame.width / 2, top + frame.height + 32, plot.x_label, ha="center", color=FAINT)
        return max(top + frame.height + 40, legend_y)

    def heat_table(self, left: float, top: float, width: float, table: HeatTable) -> float:
        rows, columns = table.values.shape
        row_height, column_width = 40, min((width - 100) / columns, 80)
        frame = Frame(left + 100, top + LINE_HEIGHT + 4, column_width * columns, row_height * rows)
        colours = table.bar.paint(table.values)
        self.picture(frame, colours)
        xs = [frame.x + (column + 0.5) * column_width for column in range(columns)]
        ys = [frame.y + (row + 0.5) * row_height for row in range(rows)]
        self.text(left, top + LINE_HEIGHT / 2, table.corner, color=FAINT)
        for x, heading in zip(xs, table.columns, strict=True):
            self.text(x, top + LINE_HEIGHT / 2, heading, ha="center", color=FAINT)
        for y, heading in zip(ys, table.rows, strict=True):
            self.text(left, y, heading, color=FAINT)
        for (row, column), value in np.ndenumerate(table.values):
            if np.isfinite(value):
                ink = ink_on(colours[row, column])
                self.text(xs[column], ys[row], f"{value:z.{table.digits}f}", ha="center", color=ink)
        return self.key(frame.x, frame.y + frame.height, frame.width, table.bar)

    def table(self, left: float, top: float, width: float, table: Table) -> float:
        """Draw a table whose first column is wide. If it is long, its most indented rows are left out."""
        rows = list(table.rows)
        while len(rows) > MOST_TABLE_ROWS and (deepest := max(row.depth for row in rows)) > 0:
            rows = [row for row in rows if row.depth < deepest]
        first_width = 0.36 * width
        column_width = (width - first_width) / (len(table.headings) - 1)
        lines = [(table.headings, 0, FAINT)] + [(row.cells, row.depth, INK) for row in rows]
        for (first, *rest), depth, colour in lines:
            for column, cell in enumerate(rest, 1):
                self.text(left + first_width + column * column_width, top + 8, cell, ha="right", color=colour)
            top = self.paragraph(left + 14 * depth, top, first_width - 14 * depth, first, color=colour)
        if len(rows) < len(table.rows):
            top = self.paragraph(
                left, top, width, f"{len(table.rows) - len(rows)} inner rows are left out.", color=FAINT
            )
        return top

    def to_file(self, height: float, format: str, origin: Origin) -> bytes:
        self.canvas.set_size_inches(WIDTH / 72, height / 72)
        for x, y, text, style in self.texts:
            self.canvas.text(x / WIDTH, 1 - y / height, text, parse_math=False, **style)
        for axes, frame in self.frames:
            bottom = 1 - (frame.y + frame.height) / height
            axes.set_position((frame.x / WIDTH, bottom, frame.width / WIDTH, frame.height / height))
        file = BytesIO()
        if format == "pdf":
            for axes, _ in self.frames:
                for image in axes.images:
                    image.set_interpolation("none")  # which embeds every pixel as it is
            with matplotlib.rc_context({"pdf.fonttype": 42}):  # publishers refuse Type 3 fonts
                self.canvas.savefig(file, format="pdf", metadata={"Creator": "SR Lab", "CreationDate": None})
        else:
            renderer = FigureCanvasAgg(self.canvas)
            renderer.draw()
            Picture((np.asarray(renderer.buffer_rgba())[..., :3],)).tagged(origin).save(file)
        return file.getvalue()
