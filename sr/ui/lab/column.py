"""The Lab's column: the picture, its degradation, and the model."""

from functools import partial
from pathlib import Path
from typing import Any

from sr.analysis.protocols import NO_JPEG
from sr.analysis.study import unfamiliar
from sr.inference.degrade import SHRINKING, STRONGEST_NOISE, WIDEST_SIGMA
from sr.inference.progress import Task, finish
from sr.resources import examples
from sr.ui import widgets
from sr.ui.lab.experiment import (
    HAS_TRUTH,
    LARGEST_INPUT,
    LARGEST_RESULT,
    degradation_of,
    model_of,
    model_options,
    picture_of,
    shown,
)
from sr.ui.layout import Control, Group, Node, Option, Panel, check, fields, menu, slider
from sr.ui.memo import thumbnail
from sr.ui.site import Choice, Site
from sr.ui.state import State
from sr.ui.widgets import Value
from sr.views.previews import kernel_picture

_CLEAN = {"sigma_x": 0, "sigma_y": 0, "angle": 0, "noise": 0, "jpeg": NO_JPEG, "scale": 4, "small": False}
PRESETS: dict[str, dict[str, Any]] = {
    "Blurred": _CLEAN | {"sigma_x": 2, "sigma_y": 2, "shrink": "plain", "model": "schn-nf"},
    "Shaken, noisy": _CLEAN | {"sigma_x": 0.5, "sigma_y": 3, "noise": 15, "shrink": "plain", "model": "schn-an"},
    "Web JPEG": _CLEAN | {"noise": 3, "jpeg": 60, "shrink": "antialiased", "model": "photo"},
    "Clean": _CLEAN | {"shrink": "antialiased", "model": "freqnet"},
}
INPUT_KEYS = "example", "upload", "x", "y", "region", "shrink", "seed", *_CLEAN  # all that a rival's result rests on


def layout(site: Site) -> Group:
    damage = partial(slider, when=HAS_TRUTH)
    thumbnails = {name: finish(thumbnail(path, 96))[0] for name, path in examples().items()}
    regions = [
        Option(side, f"{side} px", when=HAS_TRUTH if side > LARGEST_INPUT else {})
        for side in (128, 256, 512, 768, 1024)
    ]
    knobs: list[Node] = [
        Panel("picker", "picker", picker, {"keys": ["x", "y"]}),
        fields(menu("model", "Model", "schn-nf", model_options(site))),
        Panel("presets", "presets", data=PRESETS),
        fields(
            damage("sigma_x", "Blur σx", 2, 0, WIDEST_SIGMA, 0.1), damage("sigma_y", "Blur σy", 2, 0, WIDEST_SIGMA, 0.1)
        ),
        fields(damage("angle", "Angle, °", 0, 0, 180, 5.0, cyclic=True), Panel("kernel", "kernel", kernel)),
        fields(
            damage("noise", "Noise", 0, 0, STRONGEST_NOISE, 1.0),
            damage("jpeg", f"JPEG, {NO_JPEG} = off", NO_JPEG, 10, NO_JPEG, 1),
        ),
        fields(
            menu("shrink", "Shrinking", "plain", [Option(name, name) for name in SHRINKING], when=HAS_TRUTH),
            menu("scale", "Scale", 4, [Option(scale, f"×{scale}") for scale in (2, 3, 4, 6, 8)]),
        ),
        fields(
            menu("region", "Region", 512, regions),
            Control("seed", 0, "number", "Seed", (0, 2**32 - 1, 1), when=HAS_TRUTH | {"noise": {"not": 0}}),
        ),
        check("small", "Already small: don't degrade it", also={"true": {"region": 128}, "false": {"region": 512}}),
    ]
    picks = [
        Control(
            "example",
            "astronaut",
            options=[Option("upload", "", when={"upload": {"not": ""}}), *(Option(n, n) for n in thumbnails)],
        ),
        Control("upload", "", private=True),
        *(Control(key, 0.5, span=(0, 1, 0.0001)) for key in ("x", "y")),
    ]
    sources = Panel("sources", "sources", own_thumbnail, thumbnails)
    return Group("column", [*picks, sources, Group("knobs", [Panel("drawer", "drawer"), Group("stack", knobs)])])


def own_thumbnail(state: State) -> Task[dict[str, str]]:
    if not state["upload"] or not _is_there(state):
        return {}
    return {"src": (yield from thumbnail(path := state.visitor.path(state["upload"]), 96))[0], "name": path.name}


def _is_there(state: State) -> bool:
    """An upload that has expired must not stand in the way of the examples."""
    upload = state.visitor.uploads.get(state["upload"])
    return upload is not None and upload.path.exists()


def picker(state: State) -> Task[Value]:
    side = state["region"]
    side = min(side, LARGEST_INPUT, LARGEST_RESULT // state["scale"]) if state["small"] else side
    return picker_value(picture_of(state), side)


def picker_value(path: Path, side: int) -> Task[Value]:
    address, size = yield from thumbnail(path, 400)
    return {"src": address, "name": path.name, "size": size, "side": side}


def kernel(state: State) -> Value:
    if (degradation := degradation_of(state)) is None:
        return None
    return {"src": widgets.png_address(kernel_picture(degradation)), "side": degradation.kernel_size}


def advice(state: State) -> Value:
    """What to know of the models that are in sight."""
    sides = [shown(state, key) for key in ("left", "right")] if state["view"] == "compare" else []
    choices = dict.fromkeys(choice.plain for choice in (model_of(state), *sides) if isinstance(choice, Choice))
    scale, lines, warnings = state["scale"], [], []
    for choice in choices:
        if (native := choice.options.open(scale)[0].scale) != scale:
            resized = "shrunk" if native > scale else "stretched"
            lines.append(f"{choice.name} runs at ×{native}, and its result is {resized} to ×{scale}.")
        warnings += untrained(state, choice)
    return widgets.notes(*lines, warnings=warnings)


def untrained(state: State, choice: Choice) -> list[str]:
    degradation = degradation_of(state)
    if not degradation or not (unseen := unfamiliar(degradation, choice.options.open(degradation.scale)[0].trained_on)):
        return []
    known = {name: offer.loaded.trained_on for name, offer in state.site.offers.items() if offer.loaded}
    suited = [
        name for name, seen in known.items() if seen and not unfamiliar(degradation, seen) and name != choice.name
    ]
    others = f"Trained on it: {', '.join(suited)}." if suited else "No model here was."
    return [f"{choice.name} was not trained on {' or '.join(unseen)}, so expect a poorer result. {others}"]
