"""A fine-tune measures itself against the model that it started from."""

import csv
import shutil

import numpy as np
import pytest
import torch
from PIL import Image

from sr.models.checkpoint import read_info
from training.figures import HEADING_HEIGHT, draw_curves
from training.run import Run, plan_run
from training.state import History


@pytest.fixture
def start(train, quick_reports, tmp_path):
    """The folder of a run whose model is a little better than bicubic."""
    assert train("quick-x4", tmp_path / "first", "--steps", 20) == 0
    return tmp_path / "first"


def psnr_by_step(out):
    rows = csv.DictReader((out / "scores.csv").read_text().splitlines())
    return {int(row["step"]): float(row["psnr"]) for row in rows}


def sample_columns(out, count):
    return np.hsplit(np.asarray(Image.open(out / "samples.png"), int)[HEADING_HEIGHT:], count)


def test_the_start_is_scored_and_shown_even_after_a_resume_without_it(train, start, tmp_path, capsys):
    (start_psnr,), start_samples = psnr_by_step(start).values(), sample_columns(start, 4)[2]
    out, words = tmp_path / "second", ("--start", start, "rate=0.03")
    assert train("quick-x4", out, *words, "--steps", 1) == 0
    shutil.rmtree(start)
    assert train("quick-x4", out, *words, "--steps", 60) == 0

    psnr = psnr_by_step(out)
    assert list(psnr) == [0, 1, 60] and psnr[0] == pytest.approx(start_psnr, abs=1e-3)
    last_line = capsys.readouterr().out.splitlines()[-1]
    assert last_line.startswith(f"Fine-tuning gained {psnr[60] - psnr[0]:.2f} dB over first on 1 held-out picture")
    _, _, shown, result, _ = sample_columns(out, 5)
    assert np.abs(shown - start_samples).max() <= 1 < np.abs(result - start_samples).max()


def test_a_fine_tune_that_gained_nothing_says_so(train, start, tmp_path, capsys):
    assert train("quick-x4", tmp_path / "second", "--start", start, "rate=0", "--steps", 1) == 0
    assert capsys.readouterr().out.splitlines()[-1].startswith("Fine-tuning gained nothing over first")


def test_a_rate_that_was_set_is_remembered_even_if_it_is_the_recipes(train, start, tmp_path):
    out = tmp_path / "second"
    assert train("quick-x4", out, "--start", start, "rate=3e-3", "--steps", 1) == 0
    assert train("quick-x4", out, "--start", start, "--steps", 2) == 0
    assert read_info(out / "model.safetensors").provenance["rate"] == 3e-3


@pytest.mark.parametrize("device", ["cpu", "cuda", "mps"])
@pytest.mark.parametrize(("recipe", "rate"), [("quick-x4", 3e-4), ("photo-x4", 1e-4), ("schn-paper", 5e-5)])
def test_the_default_rate_is_low_on_every_device(monkeypatch, tmp_path, device, recipe, rate):
    monkeypatch.setattr(Run, "device", torch.device(device))
    run = plan_run(recipe, [], data=tmp_path, inputs=None, out=tmp_path, minutes=None, start="any")
    assert run.recipe_at(0).rate == pytest.approx(rate)


def test_the_curves_show_the_start():
    def orange_pixels(first_step):
        rows = [{"step": step, "psnr": 30 + step, "bicubic_psnr": 25} for step in (first_step, 2)]
        return (draw_curves(History(2, 1, [[2, 0.1]], rows)) == (255, 127, 14)).all(2).sum()

    assert orange_pixels(0) > 0 == orange_pixels(1)
