"""Measuring and wrapping text for a drawn figure, and finding fonts for letters that the usual one lacks."""

import re
from functools import lru_cache
from typing import NamedTuple

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

USUAL_FAMILY = "DejaVu Sans"  # which comes with matplotlib
BOLD_WIDTH = 1.14  # of bold letters, over regular ones


class Glyph(NamedTuple):
    family: str
    width: float  # at a size of 1


@lru_cache(maxsize=4096)
def _glyph(letter: str) -> Glyph | None:
    """Find the first installed font that has this letter."""
    # "Last Resort" has a box for every letter.
    fonts = [font for font in font_manager.fontManager.ttflist if "Last Resort" not in font.name]
    fonts.sort(key=lambda font: (font.name != USUAL_FAMILY, font.style != "normal", font.weight != 400))
    for entry in fonts:
        font = _open_font(entry.fname)
        if font and font.get_char_index(ord(letter)):
            return Glyph(entry.name, font.load_char(ord(letter)).linearHoriAdvance / 65536 / 100)
    return None


@lru_cache(maxsize=64)
def _open_font(path: str) -> FT2Font | None:
    try:
        font = FT2Font(path)
        font.set_size(100, 72)
    except (OSError, RuntimeError):  # it was removed since matplotlib listed it, or it has only bitmaps
        return None
    return font


def drawable(text: str) -> str:
    """Spell out the letters that no installed font has, such as U+5199, which would otherwise be drawn as boxes."""
    return "".join(letter if letter == "\n" or _glyph(letter) else f"[U+{ord(letter):04X}]" for letter in text)


def families_for(text: str) -> list[str]:
    """List the font families that between them have all letters of a drawable text."""
    return list(dict.fromkeys([USUAL_FAMILY, *(glyph.family for glyph in map(_glyph, text) if glyph)]))


def text_width(text: str, size: float) -> float:
    return size * sum(glyph.width for glyph in map(_glyph, text) if glyph)


def wrap(text: str, width: float, size: float) -> list[str]:
    """Break a text into drawable lines of at most this width: between words if possible, and else within one."""
    lines = []
    for paragraph in drawable(text).splitlines():
        line = ""
        for word in re.findall(r"[^ ]+ *", paragraph):
            if line and text_width(line + word.rstrip(), size) > width:
                lines.append(line.rstrip())
                line = ""
            for letter in word:
                if line and letter != " " and text_width(line + letter, size) > width:
                    lines.append(line)
                    line = ""
                line += letter
        lines.append(line.rstrip())
    return lines
