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
from sr.views.figure import Cards, ColourBar, Figure, HeatTable, Image, Wheel, ink_on
from sr.views.wheel import wheel_picture

Value = dict[str, Any] | None


@dataclass(frozen=True)
class Side:
    label: str
    picture: Picture | np.ndarray
    file_name: str = ""  # to download it under; without one, it has no button for that


@dataclass(frozen=True)
class Comparison:
    """Two pictures under one dividing line. Both are stretched to `size`."""

    sides: tuple[Side, Side]
    size: Size
    caption: str


@dataclass(frozen=True)
class Download:
    name: str
    content: bytes


def notes(*lines: str, warnings: Sequence[str] = (), failures: Sequence[str] = ()) -> Value:
    """Make the value of a panel of short lines, or None if there are none."""
    toned = [("failure", line) for line in failures] + [("note", line) for line in lines]
    toned += [("warning", line) for line in warnings]
    return {"lines": toned} if toned else None


def png_address(picture: Picture | np.ndarray) -> str:
    """Encode a picture as an address for an <img>."""
    if not isinstance(picture, Picture):
        picture = Picture((picture,))
    return f"data:image/png;base64,{b64encode(picture.to_png()).decode()}"


def for_browser(value: Any) -> Any:
    """Convert any value or part of a figure to JSON. The numbers behind a picture stay here until asked for."""
    match value:
        case Figure():
            shown = {"title": value.title, "parts": value.parts, "caption": value.full_caption, "hint": value.hint}
            return for_browser(shown)
        case Side():
            return {"label": value.label, "src": png_address(value.picture), "file_name": value.file_name}
        case Image():
            shape = None if value.values is None else value.values.shape
            image = for_browser(vars(value) | {"values": shape, "pixels": None, "size": value.pixels.shape[1::-1]})
            return image | {"src": png_address(value.pixels)}
        case ColourBar():
            bar = {"src": png_address(value.ramp), "ticks": value.ticks, "unit": value.unit, "pale": value.is_pale}
            return for_browser(bar) | {"type": "ColourBar"}
        case Wheel():
            return {"type": "Wheel", "src": _wheel_address(), "unit": value.unit}
        case Cards():
            return for_browser(vars(value) | {"type": "Cards", "columns": value.columns})
        case HeatTable():
            table = {name: getattr(value, name) for name in ("bar", "rows", "columns", "corner", "digits")}
            return for_browser(table | {"type": "HeatTable", "cells": _heat_cells(value)})
        case Mapping():
            return {key: for_browser(item) for key, item in value.items()}
        case np.ndarray() | np.generic():
            return for_browser(value.tolist())
        case list() | tuple() | range():
            return [for_browser(item) for item in value]
        case float():
            return round(value, 5) if math.isfinite(value) else None  # JSON has no infinity and no NaN
    if is_dataclass(value):
        return for_browser(vars(value) | {"type": type(value).__name__})
    return value


def _heat_cells(table: HeatTable) -> list[list[dict[str, Any]]]:
    norm = table.bar.norm
    colours = table.bar.paint(np.nan_to_num(table.values, neginf=norm.vmin, posinf=norm.vmax))
    rows, columns = table.values.shape

    def cell(row: int, column: int) -> dict[str, Any]:
        return {
            "value": float(table.values[row, column]),
            "name": table.names[row][column],
            "colour": colours[row, column],
            "ink": ink_on(colours[row, column]),
            "pick": table.picks.get((row, column)),
        }

    return [[cell(row, column) for column in range(columns)] for row in range(rows)]


@cache
def _wheel_address() -> str:
    return png_address(wheel_picture(128))
