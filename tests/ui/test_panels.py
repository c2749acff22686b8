"""The panels, with no browser: what each says, and that it knows all the settings that it came from."""

import io
import json
from base64 import b64decode

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

import sr
from sr.analysis.scores import psnr
from sr.files import read_header
from sr.resources import examples
from sr.ui.lab.experiment import subject_line
from sr.ui.visitors import Upload
from sr.views.drawing import drawn
from sr.views.figure import Figure

SMALL = {"region": 128}


@pytest.fixture(scope="module")
def panel(lab):
    return lab()


def uploaded(panel, pixels, name):
    sr.Picture((np.asarray(pixels),)).save(path := panel.visitor.store.new_folder() / name)
    panel.visitor.uploads[path.parent.name] = Upload(path, read_header(path))
    return path.parent.name


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), None])
def test_every_panel_copes_with_any_picture_and_model(panel, photo, shape):
    pixels = np.resize(photo, (*shape, 3)) if shape else photo[:45, :70]
    id = uploaded(panel, pixels, "a.png")
    state = {
        "example": "upload",
        "upload": id,
        "file": id,
        "files": [id],
        "small": bool(shape),
        "scale": 3,
        "model": "quick + ensemble",
        "rivals": [],
    }
    names = panel.page.panels.keys() - {"paper", "trade", "curves", "blurs"}
    of_schn = {"maps", "map", "warp", "heads", "cases", "costs", "frozen"}
    for model, some in (("schn-an", names), ("nearest", names - of_schn)):
        lines = [
            line for line in panel.page.draw(panel.visitor, state | {"model": model}, sorted(some)) if "panel" in line
        ]
        assert [line for line in lines if "error" in line] == [] and len(lines) == len(some)
        json.dumps(lines, allow_nan=False)


def test_every_figure_can_be_drawn_and_names_its_experiment(panel):
    state = panel.page.state(panel.visitor, SMALL | {"noise": 5, "box": ["0", "0", "64", "64"], "rivals": []})
    values = (
        panel.page.whole(name, state)
        for name, node in panel.page.panels.items()
        if node.widget == "figure" and name != "trade"
    )
    for figure in [*values, panel.page.whole("paper", state)]:
        assert isinstance(figure, Figure)
        text = PdfReader(io.BytesIO(drawn(figure, "pdf", subject_line(state)))).pages[0].extract_text()
        assert all(words in text for words in ("astronaut.png", "noise 5", "schn-nf"))


def test_advice_covers_both_sides_names_a_better_model_and_tells_of_resampling(panel):
    lines = [line for _, line in panel("advice", noise=40, model="schn-an", left="photo", scale=2)["lines"]]
    assert lines == [
        "photo runs at ×4, and its result is shrunk to ×2.",
        "photo was not trained on noise above 30, so expect a poorer result. Trained on it: schn-an.",
    ]


@pytest.mark.parametrize("small", [False, True])
def test_a_result_of_the_whole_picture_is_cut_to_the_region(panel, small):
    state = {"example": "cat", "x": 0.37, "y": 0.61, "small": small, "scale": 2, **SMALL}
    other = uploaded(panel, sr.upscale(panel("input", whole=True, **state), "nearest", 2), "theirs.png")
    sides = panel("compare-slider", rival=other, left="rival", right="nearest", **state)["sides"]
    left, right = (np.asarray(Image.open(io.BytesIO(b64decode(side["src"].split(",")[1])))) for side in sides)
    assert np.array_equal(left[8:-8, 8:-8], right[8:-8, 8:-8])


def test_a_curve_agrees_with_single_runs_and_comes_coarse_first(panel, raw):
    state = panel.page.state(panel.visitor, {"model": "quick", "rivals": [], "sweep": "noise", "seed": 3, **SMALL})
    versions = [event.parts[0].lines[0] for event in panel.page.made("curves", state) if isinstance(event, Figure)]
    assert [line.xs for line in versions[:3]] == [[0], [0, 50], [0, 40, 50]] and versions[-1].band == (0, 30)
    truth = np.asarray(Image.open(examples()["astronaut"]))[192:320, 192:320]
    assert versions[-1].ys[4] == psnr(raw(sr.Degradation(2, 2, noise=20)(truth, 3), "quick"), truth)


def test_the_blurs_heat_map_has_sigma_x_across(panel):
    heat = panel("blurs", model="quick", versus="bicubic", **SMALL).parts[0]
    scores = {row[0]: float(row[1]) for row in panel("scores", model="quick", **heat.picks[1, 3], **SMALL)["rows"]}
    assert heat.picks[1, 3] == {"sigma_x": 3, "sigma_y": 1}
    assert heat.values[1, 3] == pytest.approx(scores["quick"] - scores["bicubic"], abs=0.011)


@pytest.mark.parametrize(
    "state",
    [
        {"model": "checkpoints/photo-x4.safetensors"},
        {"sigma_x": 99},
        {"sigma_x": "2"},
        {"example": "../app"},
        {"region": 10**6},
        {"small": None},
    ],
)
def test_values_from_outside_are_checked(panel, state):
    with pytest.raises(sr.SettingError):
        panel("scores", **state)


def test_the_forecast_names_a_file_past_a_limit_and_suggests_quick(panel, photo, monkeypatch):
    monkeypatch.setattr(
        "sr.ui.upscale.settings._pace", lambda options, period: 0.01 if options.model == "photo" else 0.001
    )
    files = [uploaded(panel, photo, "a.png"), uploaded(panel, np.zeros((4, 17000, 3), np.uint8), "wide.jpg")]
    (_, forecast), (tone, refusal) = panel("forecast", files=files)["lines"]
    assert (
        forecast
        == "160 × 128 → 640 × 512: 0.33 megapixels, which take about 3 min. The model quick would take about 20 s."
    )
    assert tone == "failure" and refusal.startswith("wide.jpg: too large for JPEG") and "×3.75" in refusal
