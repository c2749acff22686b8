"""The Lab's column: the picture, its degradation, and the model."""

from typing import Any

from sr.analysis.protocols import NO_JPEG
from sr.analysis.sample import beyond_training
from sr.inference.degrade import SHRINKING, STRONGEST_NOISE, WIDEST_SIGMA
from sr.inference.progress import Progress, Task, finish
from sr.inference.setup import load_model
from sr.options import Options
from sr.resources import examples
from sr.ui import widgets
from sr.ui.lab.choices import chosen_model, method_in, model_options, without_modes
from sr.ui.lab.experiment import HAS_TRUTH, LARGEST_INPUT, picture_path, read_degradation, region_side
from sr.ui.layout import Button, Control, Group, Node, Option, Panel, Rule, check, fields, fraction, menu, slider, stack
from sr.ui.pictures import THUMBNAIL_SIDE, picker_value, thumbnail
from sr.ui.site import Site
from sr.ui.state import State
from sr.ui.widgets import Value
from sr.views.previews import kernel_picture
from sr.words import listed

_CLEAN = {"sigma_x": 0, "sigma_y": 0, "angle": 0, "noise": 0, "jpeg": NO_JPEG, "scale": 4, "already_small": False}
PRESETS: dict[str, dict[str, Any]] = {
    "Blurred": _CLEAN | {"sigma_x": 2, "sigma_y": 2, "shrink": "plain", "model": "schn-nf"},
    "Shaken, noisy": _CLEAN | {"sigma_x": 0.5, "sigma_y": 3, "noise": 15, "shrink": "plain", "model": "schn-an"},
    "Web JPEG": _CLEAN | {"noise": 3, "jpeg": 60, "shrink": "antialiased", "model": "photo"},
    "Clean": _CLEAN | {"shrink": "antialiased", "model": "freqnet"},
}
# All that the whole picture's input rests on, and what the region's rests on besides.
WHOLE_INPUT_KEYS = "picture", "upload", "shrink", "seed", *_CLEAN
REGION_KEYS = "region_x", "region_y", "region"
# So that the menu never seems dead, a new model comes into sight.
SHOW_THE_MODEL = Rule({"right": "model"}, when={"view": "compare", "left": {"not": "model"}})


def layout(site: Site) -> Group:
    thumbnails = {name: finish(thumbnail(path, THUMBNAIL_SIDE))[0] for name, path in examples().items()}
    pictures = [Option("upload", "", when={"upload": {"not": ""}}), *(Option(name, name) for name in thumbnails)]
    hidden: list[Node] = [
        Control("picture", "astronaut", options=pictures, link="example"),
        Control("upload", "", private=True),
        Control("picture_settings", "", private=True, quiet=True),  # as JSON, those of the pictures out of sight
        fraction("region_x", link="x"),
        fraction("region_y", link="y"),
    ]
    settings = stack(
        Panel("picker", "picker", picker, ["region_x", "region_y"]),
        fields(menu("model", "Model", "schn-nf", model_options(site), rules=[SHOW_THE_MODEL])),
        Group("presets", [Button(name, settings) for name, settings in PRESETS.items()]),
        *_degradation_controls(),
    )
    sources = Panel("sources", "sources", own_thumbnail, thumbnails)
    return Group("column", [*hidden, sources, Group("knobs", [Panel("drawer", "drawer"), settings])])


def _degradation_controls() -> list[Node]:
    regions = [
        Option(side, f"{side} px", when=HAS_TRUTH if side > LARGEST_INPUT else {})
        for side in (128, 256, 512, 768, 1024)
    ]
    region_rules = [Rule({"region": 128}, {"already_small": True}), Rule({"region": 512}, HAS_TRUTH)]
    return [
        fields(
            slider("sigma_x", "Blur σx", 2, (0, WIDEST_SIGMA, 0.1), when=HAS_TRUTH),
            slider("sigma_y", "Blur σy", 2, (0, WIDEST_SIGMA, 0.1), when=HAS_TRUTH),
        ),
        fields(
            slider("angle", "Angle, °", 0, (0, 180, 5.0), when=HAS_TRUTH, cyclic=True),
            Panel("kernel", "kernel", kernel),
        ),
        fields(
            slider("noise", "Noise", 0, (0, STRONGEST_NOISE, 1.0), when=HAS_TRUTH),
            slider("jpeg", f"JPEG, {NO_JPEG} = off", NO_JPEG, (10, NO_JPEG, 1), when=HAS_TRUTH),
        ),
        fields(
            menu("shrink", "Shrinking", "plain", [Option(name, name) for name in SHRINKING], when=HAS_TRUTH),
            menu("scale", "Scale", 4, [Option(scale, f"×{scale}") for scale in (2, 3, 4, 6, 8)]),
        ),
        fields(
            menu("region", "Region", 512, regions),
            Control("seed", 0, "number", "Seed", (0, 2**32 - 1, 1), when=HAS_TRUTH | {"noise": {"not": 0}}),
        ),
        check("already_small", "Already small: don't degrade it", link="small", rules=region_rules),
    ]


def own_thumbnail(state: State) -> Task[dict[str, str]]:
    """An upload that has expired must not stand in the way of the examples, so it gives no error."""
    upload = state.visitor.uploads.get(state["upload"])
    if upload is None or upload.path is None or not upload.path.exists():
        return {}
    address, _ = yield from thumbnail(upload.path, THUMBNAIL_SIDE)
    return {"src": address, "name": upload.name}


def picker(state: State) -> Task[Value]:
    return picker_value(picture_path(state), region_side(state))


def kernel(state: State) -> Value:
    degradation = read_degradation(state)
    if degradation is None:
        return None
    return {"src": widgets.png_address(kernel_picture(degradation)), "side": degradation.kernel_size}


def advice(state: State) -> Task[Value]:
    """Say what to know of the models that are in sight."""
    methods = (
        [method_in(state, "left"), method_in(state, "right")] if state["view"] == "compare" else [chosen_model(state)]
    )
    lines, warnings = [], []
    for options in dict.fromkeys(without_modes(method) for method in methods if isinstance(method, Options)):
        if size := state.site.models[options.title].download_size:
            yield Progress(0, f"Downloading {options.title} ({size}, BSD 3-Clause licence) from GitHub")
        if findings := load_model(options, state["scale"]).findings:
            lines.append(f"{findings}.")
        warnings += training_warnings(state, options)
    return widgets.notes(*lines, warnings=warnings)


def training_warnings(state: State, options: Options) -> list[str]:
    """Warn if the degradation goes past what a model was trained on, and name the models that suit it."""
    degradation = read_degradation(state)
    if degradation is None:
        return []
    unseen = beyond_training(degradation, load_model(options, degradation.scale).trained_on)
    if not unseen:
        return []
    suited = []
    for name, served in state.site.models.items():
        trained_on = served.loaded and served.loaded.trained_on
        if trained_on and name != options.title and not beyond_training(degradation, trained_on):
            suited.append(name)
    others = f"Trained on it: {', '.join(suited)}." if suited else "No model here was."
    return [f"{options.title} was not trained on {listed(unseen, 'or')}, so expect a poorer result. {others}"]
