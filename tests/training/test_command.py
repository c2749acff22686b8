import json

import pytest
import torch
from safetensors.torch import save_file

from training import ablate
from training.__main__ import main
from training.state import History, load_state

pytestmark = pytest.mark.usefixtures("quick_reports")


def assert_refused(status, capsys, words):
    (line,) = capsys.readouterr().err.splitlines()
    assert status == 2
    assert words in line


@pytest.mark.parametrize(
    ("recipe", "wrong", "words"),
    [
        ("schn", [], "invalid choice"),
        ("photo-x4", ["--steps", 0], "--steps must be"),
        ("photo-x4", ["--steps", "many"], "--steps"),
        ("photo-x4", ["--minutes", "nan"], "--minutes must be"),
        ("photo-x4", ["--steps", 1, "--minutes", 1], "not allowed with"),
        ("photo-x4", ["--set", "width"], "key=value"),
        ("photo-x4", ["widht=3"], "did you mean width?"),
        ("photo-x4", ["width=1.5"], "whole number"),
        ("photo-x4", ["rate=inf"], "rate must be"),
        ("photo-x4", ["reuse=maybe"], "true, false"),
        ("photo-x4", ["optimiser=sgd"], "soap, adam"),
        ("photo-x4", ["loss=rings"], "mixed, l1"),
        ("photo-x4", ["device=tpu"], "device must be"),
        ("freqnet-x4", ["bicubic=0"], "must be above 0"),
        ("freqnet-x4", ["size=12"], "multiple of 8"),
        ("freqnet-x4", ["scale=2"], "no setting 'scale'"),
        ("photo-x4", ["--start", "bicubic"], "no weights"),
        ("photo-x4", ["--start", "freqnet"], "a freqnet network"),
        ("photo-x4", ["--start", "photo"], "modules=8, not 2"),
        ("photo-x4", ["--start", "missing.safetensors"], "no such checkpoint"),
    ],
)
def test_wrong_usage_is_one_line(train, tmp_path, capsys, recipe, wrong, words):
    assert_refused(train(recipe, tmp_path, *wrong), capsys, words)


def test_wrong_folders(train, tmp_path, capsys):
    assert_refused(main([]), capsys, "required")
    assert_refused(train("photo-x4", tmp_path, data=tmp_path / "missing"), capsys, "no such folder")
    assert_refused(train("photo-x4", tmp_path, data=tmp_path), capsys, "two usable pictures")
    (tmp_path / "model.safetensors").write_text("somebody's")
    assert_refused(train("photo-x4", tmp_path / "model.safetensors"), capsys, "not a folder")
    assert_refused(train("photo-x4", tmp_path), capsys, "no run to resume")
    (tmp_path / "state.safetensors").write_text("cut short")
    assert_refused(train("photo-x4", tmp_path), capsys, "damaged")
    save_file({}, tmp_path / "state.safetensors", {"sr-lab-training": json.dumps({"version": 2})})
    assert_refused(train("photo-x4", tmp_path), capsys, "update SR Lab")


def test_another_run_is_never_overwritten(train, draw, tmp_path, capsys):
    out = tmp_path / "out"
    assert train("schn-nf-x4", out, "--steps", 1) == 0
    assert_refused(train("schn-an-x4", out), capsys, "recipe is schn-nf-x4, not schn-an-x4")
    assert_refused(train("schn-nf-x4", out, "seed=1"), capsys, "seed is 0, not 1")
    for seed in range(2):
        draw(seed).save(tmp_path / f"{seed}.png")
    assert_refused(train("schn-nf-x4", out, data=tmp_path), capsys, "picture list")


def test_version_1_of_the_state_opens(tmp_path):
    """Written out here, so that no change to the writer can hide a change to the format."""
    history = {"step": 10, "seconds": 1.5, "losses": [[10, 0.1]], "scores": [{"step": 10, "psnr": 30.0}]}
    description = {"version": 1, "identity": {"seed": 0, "since dropped": 1}, "history": history}
    save_file({"net.std": torch.ones(1)}, tmp_path / "state", {"sr-lab-training": json.dumps(description)})
    assert load_state(tmp_path / "state", {"seed": 0, "since added": 1}) == (History(**history), {"net.std": 1})


@pytest.mark.parametrize(("recipe", "variants", "words"), [("schn-nf-x4", 17, "(27.81)"), ("freqnet-x4", 4, "FRM")])
def test_ablations(command, tmp_path, capsys, recipe, variants, words):
    assert ablate.main(command(recipe, tmp_path, "--steps", 1, "width=4")) == 0
    table = (tmp_path / "table.md").read_text()
    assert table in capsys.readouterr().out
    assert words in table
    assert "1 steps for each variant" in table
    assert len(list(tmp_path.glob("*/model.safetensors"))) == variants
    assert_refused(ablate.main(command(recipe, tmp_path, "--start", "photo")), capsys, "no --start")
