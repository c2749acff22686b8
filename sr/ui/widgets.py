"""The page's own components, which `static/*.js` draws, and the values that they show.

Pictures travel inside those values as PNG, so they are lossless, and leave no file that another visitor could fetch.
The scripts put all text into the page as text.
"""

import time
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import gradio as gr
import numpy as np

from sr.files import Picture
from sr.files.pixels import Size
from sr.inference.progress import Progress, Run
from sr.views.sheet import DENSITY, Figure

Value = dict[str, Any] | None
Updates = dict[Any, Any]  # what a listener gives: new values, by component
# For every listener but the documented endpoints. The page draws its own progress, which does not cover the pictures.
QUIET: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
# Short work shares four threads, and whole files wait for one of their own, so that they never block the Lab.
SHORT_WORK: dict[str, Any] = {"concurrency_id": "short", "concurrency_limit": 4}
LONG_WORK: dict[str, Any] = {"concurrency_id": "long", "concurrency_limit": 1}


def widget(kind: str, name: str, value: Value = None) -> gr.HTML:
    """A component that `sr.widgets[kind]` draws."""
    return gr.HTML(
        value,
        html_template="<div></div>",
        js_on_load=f"sr.mount('{kind}', '{name}', element, props, trigger, watch)",
        apply_default_css=False,
        elem_id=name,
        elem_classes=["sr-widget", f"sr-{kind}"],
    )


def heading(title: str) -> None:
    gr.HTML(f"<h2>{title}</h2>", js_on_load=None, elem_classes="sr-heading")


def png_address(picture: Picture | np.ndarray) -> str:
    picture = picture if isinstance(picture, Picture) else Picture((picture,))
    return f"data:image/png;base64,{b64encode(picture.to_png()).decode()}"


@dataclass(frozen=True)
class Side:
    label: str
    picture: Picture | np.ndarray


def slider(left: Side, right: Side, size: Size, caption: str, downloads: bool = True) -> Value:
    """Both sides are stretched to `size`."""
    sides = [{"label": side.label, "src": png_address(side.picture)} for side in (left, right)]
    return {"sides": sides, "size": size, "caption": caption, "downloads": downloads}


def figure(drawn: Figure, across: tuple[str, int] | None = None, down: tuple[str, int] | None = None) -> Value:
    """A click on the figure's grid sets two of the Lab's picks, each given as its name and its number of cells."""
    return {
        "src": png_address(drawn.pixels),
        "name": drawn.name,
        "alt": f"{drawn.title}. {drawn.caption}",
        "width": drawn.pixels.shape[1] / DENSITY,
        "grid": drawn.grid and {"box": list(drawn.grid), "across": across, "down": down},
    }


def notes(*lines: str, tone: str = "plain") -> Value:
    return {"lines": list(lines), "tone": tone} if lines else None


def table(headings: Sequence[str], rows: Sequence[Sequence[str]], caption: str = "") -> Value:
    return {"headings": list(headings), "rows": [list(row) for row in rows], "caption": caption}


def progress_bars(run: TaskLoop[Any]) -> Iterator[Value]:
    """The values of a progress widget as `run` goes on: a few a second, and none for work that is over at once."""
    due = time.monotonic() + 0.3
    for progress in run:
        if time.monotonic() > due:
            yield bar(progress)
            due = time.monotonic() + 0.2


def bar(progress: Progress) -> Value:
    return {"done": progress.done, "stage": progress.stage}
