"""A figure drawn for a file: as PNG, or as PDF with real text and every pixel kept."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

from sr.errors import SettingError
from sr.files import Origin, origin_of
from sr.views.figure import Figure, Flow, Gallery, Heat, Image, Plot
from sr.views.sheet import FAINT, GAP, MARGIN, WIDTH, Sheet

FORMATS = "png", "pdf"
OPERATION = "figure"


def format_of_figure(path: Path) -> str:
    if (format := path.suffix.lower().removeprefix(".")) not in FORMATS:
        raise SettingError(f"{path.name}: the name of a figure must end in .pdf or .png")
    return format


def is_figure(path: Path) -> bool:
    """Whether `drawn` made the file."""
    if path.suffix.lower() == ".pdf":
        return path.is_file() and b"/Creator (SR Lab)" in path.read_bytes()
    return origin_of(path) == Origin(OPERATION)


def drawn(figure: Figure, format: str, subject: str = "", origin: Origin | None = None) -> bytes:
    """The file. `subject` is a last line that names the picture, model and degradation."""
    sheet, left, width = Sheet(), MARGIN, WIDTH - 2 * MARGIN
    top = bottom = sheet.paragraph(left, MARGIN, width, figure.title, size=15, weight="bold") + GAP
    if figure.aside:
        aside = _width_of_aside(figure.aside, [part for part in figure.parts if isinstance(part, Gallery)], width)
        bottom = sheet.gallery(left, top, aside, [figure.aside], 1) + GAP
        left, width = left + aside + GAP, width - aside - GAP
    for part in figure.parts:
        match part:
            case Gallery():
                top = sheet.key(left, sheet.gallery(left, top, width, part.images, part.columns), width, part.key)
            case Flow():
                top = sheet.flow(left, top, width, part.steps)
            case Plot():
                top = sheet.plot(left, top, width, part)
            case Heat():
                top = sheet.heat(left, top, width, part)
        top += GAP
    bottom = max(top, bottom)
    for text in (re.sub(r"\s*Click [^.]*\.", "", figure.caption), subject):  # nothing can be clicked on paper
        bottom = sheet.paragraph(MARGIN, bottom, WIDTH - 2 * MARGIN, text, color=FAINT)
    with warnings.catch_warnings(action="ignore"):  # of letters that the font lacks
        return sheet.file(bottom + MARGIN, format, origin or Origin(OPERATION))


def _width_of_aside(aside: Image, galleries: Sequence[Gallery], width: float) -> int:
    """That at which it is about as tall as the galleries beside it."""

    def tallness(image: Image) -> float:
        return image.pixels.shape[0] / image.pixels.shape[1]

    rest = sum(-(-len(g.images) // g.columns) * tallness(g.images[0]) / g.columns for g in galleries)
    return round((width - GAP * galleries[0].columns) * min(0.4, max(0.15, rest / (rest + tallness(aside)))))
