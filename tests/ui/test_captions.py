"""What is named is what is shown: every view and download, through changes of model, scale, switches and region.

The oracle is a spy on the networks themselves, and the library run again from the words of each label.
"""

import re
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

import sr
from sr.analysis.scores import psnr
from sr.catalogue import NETWORKS
from sr.inference.setup import call_arguments
from sr.models import Model
from sr.resources import examples
from sr.ui import cache
from sr.ui.widgets import Comparison
from sr.views.drawing import draw
from sr.views.figure import Figure

NAME = re.compile(rf"(?<![\w-])({'|'.join(NETWORKS)})(?![\w-])")
START = {"picture": "upload", "region": 128, "noise": 5, "compared_models": [], "subtracted_model": "bicubic"}
WALK = [
    {"model": "quick", "visible_box": [0, 0, 16, 16]},
    {"model": "freqnet", "scale": 2, "off": "3.1", "left": "photo", "right": "quick", "branches": ["spatial"]},
    {"model": "schn-an", "scale": 4, "off": "1.2", "warp": 0.5, "left": "model", "right": "bicubic", "region_x": 1},
]
SLOW = {"curves", "blurs", "costs", "frozen"}  # with a slow model; the first step has them


@pytest.fixture(scope="module")
def panel(lab):
    return lab()


@pytest.fixture(scope="module")
def truth():
    return np.array(Image.open(examples()["astronaut"]))[90:122, 150:330]


@pytest.fixture
def ran(monkeypatch):
    """The networks that have run since this was last cleared."""
    titles, running = set(), Model.running
    monkeypatch.setattr(Model, "running", lambda self: titles.add(self.title) or running(self))

    def spy(options, model):
        titles.add(model.title)
        return call_arguments(options, model)

    # Attribution and layers need gradients or hooks, and so call a network themselves.
    for module in ("attribution", "layers"):
        monkeypatch.setattr(f"sr.analysis.{module}.call_arguments", spy)
    return titles


def result_named(label, low, scale, raw):
    """Run what a label such as "schn-an without 1.2, at warp 0.5: 24.10 dB" says."""
    found = re.fullmatch(r"([\w-]+)(?: without ([\w.]+))?(?:,? at warp ([\d.]+))?(?:: .* dB)?", label)
    return raw(low, found[1], scale, off=found[2] or "", warp=float(found[3] or 1))


@pytest.mark.parametrize("step", range(len(WALK)))
def test_each_caption_names_what_was_really_computed(panel, truth, ran, raw, step):
    state = START | {"upload": panel.upload(truth, "face.png")}
    for changes in WALK[: step + 1]:
        state |= changes
    scale = state.get("scale", 4)
    left = (52 if state.get("region_x") else 26) // scale * scale
    degradation = sr.Degradation(2, 2, noise=5, scale=scale)
    low = np.asarray(degradation(truth))[:, left // scale : (left + 128) // scale]
    region = truth[:, left : left + 128]

    names = [name for name, node in panel.page.panels.items() if node.widget in ("figure", "slider")]
    for name in sorted({*names, "paper"} - {"preview", "trade-lpips"} - (SLOW if step else set())):
        cache._entries.clear()
        ran.clear()
        value = panel(name, **state)
        networks = ran & set(NETWORKS)
        if isinstance(value, Figure):
            assert set(NAME.findall(f"{value.title} {value.footer}")) == networks, name
            assert set(NAME.findall(value.file_stem.replace("-x", " x").replace(f"{value.name}-", " "))) <= networks
            if networks:
                assert "face.png" in value.footer and "noise 5" in value.footer
                width, x = map(int, re.search(r"(\d+) × \d+ at \((\d+), \d+\)", value.footer).groups())
                assert left <= x <= left + 128 - width, name  # the whole region, or a window inside it
            for model in networks & {"photo", "quick", "freqnet"} if scale == 2 else ():
                assert f"{model} was run at ×4 and shrunk to ×2" in value.full_caption, name
            if step == 0:
                text = " ".join(PdfReader(BytesIO(draw(value, "pdf"))).pages[0].extract_text().split())
                assert value.footer in text, name
        elif isinstance(value, Comparison):
            assert set(NAME.findall(" ".join(side.label for side in value.sides))) == networks, name
            for side in value.sides if name in ("compare-slider", "ablation-slider", "branches-slider") else ():
                if side.label != "Input":
                    assert np.array_equal(side.picture, result_named(side.label, low, scale, raw)), (name, side.label)
                    assert ":" not in side.label or side.label.endswith(f": {psnr(side.picture, region):.2f} dB")
                    assert side.label.split()[0].rstrip(":") in side.file_name

    in_sight = {state.get(side, usual) for side, usual in (("left", "input"), ("right", "model"))}
    in_sight = {state["model"] if name == "model" else name for name in in_sight} & set(NETWORKS)
    assert set(NAME.findall(panel("lead", **state)["text"])) == in_sight
    rows = {row["name"]: row["cells"][0]["text"] for row in panel("scores", **state)["rows"] if row["name"] != "Input"}
    assert rows == {name: f"{psnr(raw(low, name, scale), region):.2f}" for name in in_sight | {"bicubic"}}
