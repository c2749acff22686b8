"""A figure drawn for a file: as PNG, or as PDF with real text and every pixel kept."""

import math
import threading
from collections.abc import Sequence
from pathlib import Path

from sr.errors import SettingError
from sr.files import Origin, origin_of
from sr.views.figure import Cards, Figure, Gallery, HeatTable, Image, Part, Plot, Table
from sr.views.sheet import FAINT, GAP, MARGIN, WIDTH, Sheet

FORMATS = "png", "pdf"
FIGURE_ORIGIN = Origin("figure")

_LOCK = threading.Lock()  # matplotlib's settings and fonts belong to the whole process


def figure_format(path: Path) -> str:
    """Return the format that a figure of this name is written in."""
    format = path.suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise SettingError(f"{path.name}: the name of a figure must end in .pdf or .png")
    return format


def is_figure(path: Path) -> bool:
    """Tell whether `draw` made the file."""
    if path.suffix.lower() == ".pdf":
        return path.is_file() and b"/Creator (SR Lab)" in path.read_bytes()
    return origin_of(path) == FIGURE_ORIGIN


def draw(figure: Figure, format: str, origin: Origin = FIGURE_ORIGIN) -> bytes:
    """Draw the figure, with a footer that says what it was made from, and return the file."""
    with _LOCK:
        sheet = Sheet()
        left, width = MARGIN, WIDTH - 2 * MARGIN
        top = bottom = sheet.paragraph(left, MARGIN, width, figure.title, size=15, weight="bold") + GAP
        if figure.aside:
            aside_width = _aside_width(figure.aside, figure.parts, width)
            bottom = sheet.gallery(left, top, aside_width, [figure.aside], 1) + GAP
            left += aside_width + GAP
            width -= aside_width + GAP
        for part in figure.parts:
            top = _draw_part(sheet, left, top, width, part) + GAP
        bottom = max(top, bottom)
        for text in (figure.full_caption, figure.footer):
            bottom = sheet.paragraph(MARGIN, bottom, WIDTH - 2 * MARGIN, text, color=FAINT)
        return sheet.to_file(bottom + MARGIN, format, origin)


def _draw_part(sheet: Sheet, left: float, top: float, width: float, part: Part) -> float:
    match part:
        case Gallery():
            bottom = sheet.gallery(left, top, width, part.images, part.columns)
            return sheet.key(left, bottom, width, part.key)
        case Cards():
            return sheet.cards(left, top, width, part)
        case Plot():
            return sheet.plot(left, top, width, part)
        case HeatTable():
            return sheet.heat_table(left, top, width, part)
        case Table():
            return sheet.table(left, top, width, part)


def _aside_width(aside: Image, parts: Sequence[Part], width: float) -> int:
    """Find the width at which the aside is about as tall as the galleries beside it."""

    def tallness(image: Image) -> float:
        return image.pixels.shape[0] / image.pixels.shape[1]

    galleries = [part for part in parts if isinstance(part, Gallery)]
    together = 0.0
    for gallery in galleries:
        rows = math.ceil(len(gallery.images) / gallery.columns)
        together += rows * tallness(gallery.images[0]) / gallery.columns
    share = min(0.4, max(0.15, together / (together + tallness(aside))))
    return round((width - GAP * galleries[0].columns) * share)
