"""The panels, with no browser."""

import json
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from torch import nn

import sr
from benchmarks.peer import to_onnx
from sr.analysis.scores import psnr
from sr.inference.progress import Progress, TaskLoop, timed
from sr.models.checkpoint import save_checkpoint
from sr.nets.network import TrainingRange
from sr.nets.realesrgan import Compact
from sr.resources import examples
from sr.ui.layout import Control, Group
from sr.ui.page import Page
from sr.views.figure import Figure

SMALL = {"region": 128}


@pytest.fixture(scope="module")
def panel(lab):
    return lab()


def psnrs(table):
    return {row["name"]: float(row["cells"][0]["text"]) for row in table["rows"]}


def downloaded(download):
    return np.asarray(Image.open(BytesIO(download.content)))


@pytest.mark.parametrize("shape", [(1, 1), (3, 100), (45, 70), "blank"])
def test_every_panel_copes_with_any_picture_and_model(panel, photo, shape):
    pixels = np.full((24, 24, 3), 255, np.uint8) if shape == "blank" else photo[: shape[0], : shape[1]]
    id = panel.upload(pixels, "a.png")
    is_small = min(pixels.shape[:2]) < 8
    state = {"picture": "upload", "upload": id, "file": id, "files": [id], "already_small": is_small, "scale": 3}
    state |= {"compared_models": [], "subtracted_model": "bicubic"}
    names = {name for name in panel.page.panels if not name.startswith(("card:", "trade"))} - {"paper", "fits", "input"}
    if is_small:
        names -= {"curves", "blurs", "crop"}
    for model in ("schn-nf", "nearest"):
        lines = [
            line for line in panel.page.draw(panel.visitor, state | {"model": model}, sorted(names)) if "panel" in line
        ]
        assert [line for line in lines if "error" in line] == [] and {line["panel"] for line in lines} == names
        json.dumps(lines, allow_nan=False)


def test_advice_covers_both_sides_and_names_a_better_model(panel):
    lines = [line for _, line in panel("advice", noise=40, model="schn-an", left="photo")["lines"]]
    assert lines == ["photo was not trained on noise above 30, so expect a poorer result. Trained on it: schn-an."]


def test_the_region_is_a_crop_of_one_degraded_picture(panel):
    state = {"picture": "cat", "noise": 20, "jpeg": 40, "seed": 3, **SMALL}
    whole = downloaded(panel("input", whole_input=True, **state))
    assert np.array_equal(whole, sr.Degradation(2, 2, noise=20, jpeg=40)(examples()["cat"], seed=3))
    for x in (0, 0.37, 1):
        crop = panel("differences", region_x=x, model="quick", **state).sources[0].input.crop
        part = whole[crop.top // 4 :, crop.left // 4 :][:32, :32]
        assert np.array_equal(downloaded(panel("input", region_x=x, **state)), part)


@pytest.mark.parametrize("small", [False, True])
def test_a_result_of_the_whole_picture_is_cut_to_the_region(panel, small):
    state = {"picture": "cat", "region_x": 0.37, "already_small": small, "scale": 2, "jpeg": 40, "noise": 9, **SMALL}
    theirs = sr.upscale(downloaded(panel("input", whole_input=True, **state)), "nearest", 2)
    state |= {"uploaded_result": panel.upload(theirs, "theirs.png"), "left": "uploaded", "right": "nearest"}
    left, right = panel("compare-slider", **state).sides
    assert np.array_equal(left.picture, right.picture)


def test_a_regions_result_at_another_scale_is_not_taken_for_the_whole_pictures(panel):
    state = {"scale": 2, "region": 256}
    theirs = sr.upscale(downloaded(panel("input", **state)), "bicubic", 4)
    with pytest.raises(sr.PictureError, match=r"shows something other.*a result of the region is 256 × 256"):
        panel("fits", uploaded_result=panel.upload(theirs, "theirs.png"), **state)


def test_a_curve_agrees_with_single_runs_and_comes_coarse_first(panel):
    state = {"model": "quick", "compared_models": [], "sweep": "noise", "seed": 3, **SMALL}
    curve = panel("curves", **state).parts[0].lines[0]
    versions = [step.parts[0].lines[0].xs for step in panel.steps if isinstance(step, Figure)]
    assert [list(xs) for xs in versions[:3]] == [[0], [0, 50], [0, 40, 50]]
    assert curve.ys[4] == pytest.approx(psnrs(panel("scores", noise=20, **state))["quick"], abs=0.006)


def test_a_curve_scores_the_crop_that_it_marks_wherever_the_region_lies(panel, raw):
    state = {"picture": "coffee", "region_x": 0, "model": "bicubic", "compared_models": []}
    figure = panel("curves", **state)
    crop = figure.sources[0].input.crop
    truth = np.asarray(Image.open(examples()["coffee"]))
    low = np.asarray(sr.Degradation(2, 2)(truth))[crop.top // 4 :, crop.left // 4 :][:64, :64]
    assert figure.parts[0].lines[0].ys[4] == pytest.approx(psnr(raw(low, "bicubic"), truth[crop.slices]), abs=1e-3)
    assert crop[2:] == (256, 256) and crop.left == 128 and str(crop) in figure.footer


def test_the_dashed_line_is_drawn_only_where_the_present_setting_lies_on_the_curve(panel):
    state = {"model": "bicubic", "compared_models": [], **SMALL}
    assert panel("curves", sigma_x=0.5, sigma_y=3, **state).parts[0].marker is None
    assert panel("curves", sweep="jpeg", jpeg=10, **state).parts[0].marker == 10


def test_the_blur_table_has_sigma_x_across_and_never_subtracts_a_model_from_itself(panel):
    heat = panel("blurs", model="quick", subtracted_model="quick", **SMALL).parts[0]
    scores = psnrs(panel("scores", model="quick", **heat.picks[1, 3], **SMALL))
    assert heat.picks[1, 3] == {"sigma_x": 3, "sigma_y": 1}
    assert heat.values[1, 3] == pytest.approx(scores["quick"] - scores["bicubic"], abs=0.011)


def test_the_first_merge_is_a_gain_and_the_best_score_is_marked(panel):
    before, after = (float(side.label.split()[-2]) for side in panel("merge-slider", **SMALL).sides)
    assert after > before + 0.5
    assert [row["name"] for row in panel("scores", **SMALL)["rows"] if row["cells"][0]["best"]] == ["schn-nf"]


def test_a_slow_reader_adds_nothing_to_a_models_time(monkeypatch):
    now = [0]
    monkeypatch.setattr("sr.inference.progress.time.perf_counter", lambda: now[0])

    def work():
        for _ in range(3):
            now[0] += 1
            yield Progress(0)

    loop = TaskLoop(timed(work()))
    for _ in loop:
        now[0] += 100
    assert loop.result == (None, 3)


@pytest.mark.parametrize(
    "state",
    [
        {"model": "checkpoints/photo-x4.safetensors"},
        {"model": "app.py:net"},
        {"sigma_x": 99},
        {"sigma_x": "2"},
        {"sigma_x": 10**400},
        {"picture": "../app"},
        {"region": 10**6},
        {"already_small": None},
    ],
)
def test_values_from_outside_are_checked(panel, state):
    with pytest.raises(sr.SettingError):
        panel("scores", **state)


def test_a_key_that_is_declared_twice_is_an_error(panel, monkeypatch):
    monkeypatch.setattr("sr.ui.upscale.layout", lambda site: Group("upscale", [Control("noise", 0)]))
    with pytest.raises(ValueError, match="'noise' twice"):
        Page(panel.page.site)


def test_the_forecast_names_a_file_past_a_limit_and_suggests_quick(panel, photo, monkeypatch):
    pace = {"photo": 0.01, "quick": 0.001}
    monkeypatch.setattr("sr.ui.upscale.request.seconds_per_pixel", lambda options, period: pace[options.model])
    files = [panel.upload(photo, "a.png"), panel.upload(np.zeros((4, 17000, 3), np.uint8), "wide.jpg")]
    (tone, refusal), (_, forecast) = panel("forecast", files=files)["lines"]
    assert forecast == "160 × 128 → 640 × 512, in about 3 min. Fast would take about 20 s."
    assert tone == "failure" and refusal.startswith("wide.jpg: too large for JPEG") and "×3.75" in refusal


def test_the_preview_shows_what_a_low_quality_does(panel, low):
    state = {"file": panel.upload(low, "a.jpg"), "upscale_model": "bicubic"}
    clean, poor = (np.asarray(panel("preview", upscale_quality=q, **state).sides[1].picture) for q in (None, 3))
    assert psnr(poor, clean) < 30
    assert "quality" not in panel("preview", upscale_quality=3, upscale_format="png", **state).caption


def test_a_card_fetches_its_model_only_once_it_is_chosen(panel, low):
    file = panel.upload(low, "a.png")
    assert panel("card:realesrgan", file=file) == {"note": "↓ 4.9 MB"}
    *_, line = panel.page.draw(panel.visitor, {"file": file, "upscale_model": "realesrgan"}, ["card:realesrgan"])
    assert "could not be downloaded" in line["error"] and line["retry"]


def test_a_folders_broken_files_are_not_offered_and_no_path_reaches_a_visitor(lab, tmp_path):
    whole = to_onnx(Compact(width=4, inner_convolutions=1), tmp_path / "photo.onnx").read_bytes()
    (tmp_path / "cut.onnx").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "half.safetensors").write_text("half")
    to_onnx(nn.Sequential(nn.Conv2d(3, 5, 16), nn.Flatten()), tmp_path / "classifier.onnx")
    to_onnx(nn.Conv2d(4, 4, 1), tmp_path / "rgba.onnx", (1, 4, 8, 8))
    with pytest.warns(UserWarning, match="skipped"):
        panel = lab([tmp_path])
    added = {name: served.loaded for name, served in panel.page.site.models.items() if "added" in served.purpose}
    assert added == {"photo′": None, "rgba": None}
    *_, line = panel.page.draw(panel.visitor, {"model": "rgba", **SMALL}, ["scores"])
    assert line["error"].startswith("rgba: it takes 4 channels") and not line["retry"]


def test_the_lab_shows_a_replaced_file_anew(lab, tmp_path):
    net, path = Compact(width=4, inner_convolutions=1).requires_grad_(False), tmp_path / "run.onnx"
    for weight in net.body[-1].parameters():
        weight.zero_()
    panel = lab([to_onnx(net, path)])
    before = psnrs(panel("scores", model="run", **SMALL))["run"]
    net.body[-1].bias += 0.02
    to_onnx(net, path)
    assert psnrs(panel("scores", model="run", **SMALL))["run"] < before


def test_the_lab_shows_a_run_that_is_still_training_anew(lab, tmp_path):
    net = sr.load("quick").requires_grad_(False)
    save_checkpoint(tmp_path / "run/model.safetensors", net, TrainingRange(), {})
    panel = lab([tmp_path / "run"])
    before = psnrs(panel("scores", model="run", **SMALL))["run"]
    next(net.parameters()).zero_()
    save_checkpoint(tmp_path / "run/model.safetensors", net, TrainingRange(), {})
    assert psnrs(panel("scores", model="run", **SMALL))["run"] < before


def test_a_thumbnail_that_runs_out_of_memory_loses_no_upload(lab, photo, monkeypatch):
    def out_of_memory(file):
        raise MemoryError

    panel = lab()
    file = panel.upload(photo, "a.png")
    with monkeypatch.context() as patch, pytest.raises(sr.PictureError, match="memory"):
        patch.setattr("sr.files.reading._choose_reader", lambda first_bytes: out_of_memory)
        panel("thumbnail", file=file)
    assert panel("thumbnail", file=file).startswith("data:image/png")
