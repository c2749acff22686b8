"""The Lab's left column: the picture, its degradation, and the model."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.components import Component

from sr.analysis.region import Region
from sr.analysis.study import unfamiliar
from sr.errors import SettingError, check_range
from sr.files import read
from sr.files.pixels import Size
from sr.inference.degrade import SHRINKING, STRONGEST_NOISE, WIDEST_SIGMA, Degradation
from sr.models import card_of
from sr.inference.progress import Task
from sr.resources import examples
from sr.ui import widgets
from sr.ui.experiment import Choice, Experiment, first_frame
from sr.ui.memo import remembered
from sr.ui.site import Site
from sr.ui.view import Drawing, Moment
from sr.ui.widgets import Value, widget
from sr.views.previews import kernel_picture, reduced

NO_JPEG = 100
REGIONS = (256, 512, 768, 1024)
_CLEAN = {"sigma_x": 0, "sigma_y": 0, "angle": 0, "noise": 0, "jpeg": NO_JPEG, "scale": 4, "small": False}
PRESETS: dict[str, dict[str, Any]] = {
    "Blurred": _CLEAN | {"sigma_x": 2, "sigma_y": 2, "shrink": "plain", "model": "schn-nf"},
    "Shaken, noisy": _CLEAN | {"sigma_x": 0.5, "sigma_y": 3, "noise": 15, "shrink": "plain", "model": "schn-an"},
    "Web JPEG": _CLEAN | {"noise": 3, "jpeg": 60, "shrink": "antialiased", "model": "photo"},
    "Clean": _CLEAN | {"shrink": "antialiased", "model": "freqnet"},
}


class Column:
    def __init__(self, site: Site) -> None:
        first, controls = PRESETS["Blurred"], dict[str, Component]()

        def slider(name: str, label: str, low: float, high: float, step: float) -> None:
            controls[name] = gr.Slider(low, high, first[name], step=step, label=label, buttons=[], min_width=120)

        def menu(name: str, label: str, choices: list[Any], value: Any, width: int = 70) -> None:
            controls[name] = gr.Dropdown(choices, value=value, label=label, filterable=False, min_width=width)

        self.picker = widget("picker", "lab-picker")
        with gr.Row(elem_id="sources"):
            thumbnails = {name: widgets.png_address(reduced(read(path), 80)) for name, path in examples().items()}
            widget("examples", "examples", thumbnails)
            self.upload = gr.UploadButton("Upload", size="sm", variant="primary", elem_id="lab-upload", min_width=70)
        with gr.Row(elem_classes="sr-fields"):
            menu("model", "Model", site.choices(), first["model"], 130)
            menu("scale", "Scale", [(f"×{scale}", scale) for scale in (2, 3, 4, 6, 8)], first["scale"])
            menu("region", "Region, px", list(REGIONS), 512)
        controls["small"] = gr.Checkbox(label="Already small: don't degrade it", container=False)
        with gr.Row(elem_id="presets"):
            self.presets = {name: gr.Button(name, size="sm", min_width=40) for name in PRESETS}
        with gr.Column(elem_id="degradation"):
            with gr.Row(elem_classes="sr-fields"):
                slider("sigma_x", "Blur σx", 0, WIDEST_SIGMA, 0.1)
                slider("sigma_y", "Blur σy", 0, WIDEST_SIGMA, 0.1)
            with gr.Row(elem_classes="sr-fields"):
                slider("angle", "Angle, °", 0, 180, 5)
                self.kernel = widget("kernel", "kernel")
            with gr.Row(elem_classes="sr-fields"):
                slider("noise", "Noise", 0, STRONGEST_NOISE, 1)
                slider("jpeg", f"JPEG, {NO_JPEG} = off", 10, NO_JPEG, 1)
            with gr.Row(elem_classes="sr-fields"):
                menu("shrink", "Shrinking", list(SHRINKING), first["shrink"], 120)
                controls["seed"] = gr.Number(0, label="Seed of the noise", precision=0, minimum=0, min_width=120)
        self.advice = widget("notes", "advice")
        self.controls, self.panels = controls, list[Component]([self.picker, self.kernel, self.advice])

    def draw(self, now: Moment) -> Iterator[Drawing]:
        yield self.picker, picker, now.experiment.path, now.experiment.region
        yield self.kernel, kernel, now.experiment.degradation
        yield self.advice, advice, now.experiment.degradation, now.model


def experiment_of(values: dict[str, Any], site: Site) -> Experiment:
    uploaded = values["example"] == "" and values["upload"]
    path = site.store.use(values["upload"]) if uploaded else examples().get(str(values["example"]))
    if path is None:
        raise SettingError("upload a picture, or choose an example")
    scale, side = values["scale"], values["region"]
    check_range("scale", scale, 2, 8, whole=True)
    check_range("region", side, min(REGIONS), max(REGIONS), whole=True)
    if values["small"]:
        return Experiment(path, Region(values["x"], values["y"], side // scale), scale, None)
    blur = values["sigma_x"], values["sigma_y"], values["angle"]
    quality = None if values["jpeg"] == NO_JPEG else values["jpeg"]
    degradation = Degradation(*blur, values["noise"], quality, scale, values["shrink"])
    return Experiment(path, Region(values["x"], values["y"], side), scale, degradation, values["seed"] or 0)


@remembered
def thumbnail(path: Path) -> Task[tuple[str, Size]]:
    picture = yield from first_frame(path)
    return widgets.png_address(reduced(picture, 400).rgb()), picture.size


def picker(path: Path, region: Region) -> Task[Value]:
    address, size = yield from thumbnail(path)
    return {"src": address, "name": path.name, "size": size, "box": region.box(size)}


def kernel(degradation: Degradation | None) -> Value:
    if degradation is None:
        return None
    return {"src": widgets.png_address(kernel_picture(degradation)), "side": degradation.kernel_size}


def advice(degradation: Degradation | None, choice: Choice) -> Value:
    card = degradation and card_of(choice.options.model, degradation.scale)
    if not (degradation and card and (unseen := unfamiliar(degradation, card.trained_on))):
        return None
    line = f"{choice.plain.label} was not trained on {' or '.join(unseen)}, so expect a poorer result."
    return widgets.notes(line, tone="warning")
