"""The values that the page's widgets show. The scripts beside this lay them out, and put all text in as text.

Pictures travel inside the values as PNG, so they are lossless, and leave no file that another visitor could fetch.
"""

import math
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from functools import cache
from typing import Any

import numpy as np

from sr.files import Picture
from sr.files.pixels import Size
from sr.views.figure import Bar, Heat, Image, Wheel, ink_on
from sr.views.flow import wheel

Value = dict[str, Any] | None


def png_address(picture: Picture | np.ndarray) -> str:
    picture = picture if isinstance(picture, Picture) else Picture((picture,))
    return f"data:image/png;base64,{b64encode(picture.to_png()).decode()}"


@dataclass(frozen=True)
class Side:
    label: str
    picture: Picture | np.ndarray


def slider(left: Side, right: Side, size: Size, caption: str) -> Value:
    """Both sides are stretched to `size`."""
    sides = [{"label": side.label, "src": png_address(side.picture)} for side in (left, right)]
    return {"sides": sides, "size": size, "caption": caption}


def notes(*lines: str, warnings: Sequence[str] = (), failures: Sequence[str] = ()) -> Value:
    toned = {"note": lines, "warning": warnings, "failure": failures}
    return {"lines": [(tone, line) for tone, some in toned.items() for line in some]} if any(toned.values()) else None


def for_browser(value: Any) -> Any:
    """Any value or part of a figure as JSON. The numbers behind a picture stay here until they are asked for."""
    match value:
        case Image():
            own = vars(value) | {"values": value.values is not None and value.values.shape, "pixels": None}
            return for_browser(own) | {"src": png_address(value.pixels), "size": value.pixels.shape[1::-1]}
        case Bar():
            return {"type": "Bar", "src": png_address(value.ramp), "ticks": value.ticks, "unit": value.unit}
        case Wheel():
            return {"type": "Wheel", "src": _wheel(), "unit": value.unit}
        case Heat():
            colours = value.bar.paint(np.nan_to_num(value.values))
            cells = [
                [
                    (number, colours[y, x], ink_on(colours[y, x]), value.picks.get((y, x)))
                    for x, number in enumerate(row)
                ]
                for y, row in enumerate(value.values.tolist())
            ]
            return for_browser(vars(value) | {"type": "Heat", "cells": cells, "values": None, "picks": None})
        case Mapping():
            return {key: for_browser(item) for key, item in value.items()}
        case np.ndarray() | np.generic():
            return for_browser(value.tolist())
        case list() | tuple() | range():
            return list(map(for_browser, value))
        case float():
            return round(value, 5) if math.isfinite(value) else None
    return for_browser(vars(value) | {"type": type(value).__name__}) if is_dataclass(value) else value


@cache
def _wheel() -> str:
    disc = wheel(128)
    inside = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, len(disc))] * 2)) <= 1
    return png_address(np.dstack([disc, inside * np.uint8(255)]))
