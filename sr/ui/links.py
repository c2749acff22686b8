"""An experiment's settings, read from the page's address. `static/core.js` writes them there."""

import html
import json
from collections.abc import Container, Mapping
from typing import Any

import gradio as gr
from gradio.components import Component


def read_controls(query: Mapping[str, str], controls: Mapping[str, Component]) -> dict[Component, Any]:
    values = {}
    for name in query.keys() & controls.keys():
        control = controls[name]
        try:
            value = _parsed(query[name], control.value)
            control.preprocess(value)  # the control's own check of its range or choices
            values[control] = value
        except (ValueError, TypeError, gr.Error):
            _pass_over(name)
    return values


def read_picks(
    query: Mapping[str, str], defaults: dict[str, Any], allowed: Mapping[str, Container[str]]
) -> dict[str, Any]:
    picks = dict(defaults)
    for name in query.keys() & defaults.keys():
        try:
            value = _parsed(query[name], defaults[name])
            # Floats are fractions, and whole numbers count cells.
            numbers = {float: 0 <= value <= 1, int: value in range(32)} if not isinstance(value, str) else {}
            if not numbers.get(type(defaults[name]), True) or value not in allowed.get(name, [value]):
                raise ValueError(name)
            picks[name] = type(defaults[name])(value)
        except ValueError:
            _pass_over(name)
    return picks


def _parsed(text: str, like: object) -> Any:
    """Text stands in the address as it is, and all else as JSON."""
    if isinstance(like, str):
        return text
    value = json.loads(text)
    if type(value) is not type(like) and {type(value), type(like)} != {int, float}:
        raise ValueError(text)
    return value


def _pass_over(name: str) -> None:
    gr.Warning(f"The link's value for {html.escape(name)} is not valid, so the usual one is used.")
