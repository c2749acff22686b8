import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from training.command import ablate, main
from training.recipes import RECIPES
from training.state import History, load_state

pytestmark = pytest.mark.usefixtures("quick_reports")
ROOT = Path(__file__).parents[2]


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
        ("photo-x4", ["--inputs", "missing"], "missing: no such folder"),
        ("photo-x4", ["--inputs", "missing", "noise=3"], "does not go with --set noise"),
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
    (tmp_path / "data").mkdir()
    for seed in range(2):
        draw(seed).save(tmp_path / f"data/{seed}.png")
    assert_refused(train("schn-nf-x4", out, data=tmp_path / "data"), capsys, "picture list")


def test_version_1_of_the_state_opens(tmp_path):
    """Written out here, so that no change to the writer can hide a change to the format."""
    history = {"step": 10, "seconds": 1.5, "losses": [[10, 0.1]], "scores": [{"step": 10, "psnr": 30.0}]}
    description = {"version": 1, "identity": {"seed": 0, "since dropped": 1}, "history": history}
    save_file({"net.std": torch.ones(1)}, tmp_path / "state", {"sr-lab-training": json.dumps(description)})
    assert load_state(tmp_path / "state", {"seed": 0, "since added": 1}) == (History(**history), {"net.std": 1})


@pytest.mark.parametrize(("recipe", "variants", "words"), [("schn-nf-x4", 17, "(27.81)"), ("freqnet-x4", 4, "FRM")])
def test_ablations(command, tmp_path, capsys, recipe, variants, words):
    assert ablate(command(recipe, tmp_path, "--steps", 1, "width=4")) == 0
    table = (tmp_path / "table.md").read_text()
    assert table in capsys.readouterr().out
    assert words in table
    assert "1 steps for each variant" in table
    assert len(list(tmp_path.glob("*/model.safetensors"))) == variants
    assert_refused(ablate(command(recipe, tmp_path, "--start", "photo")), capsys, "no --start")
    assert_refused(ablate(command(recipe, tmp_path, "--inputs", tmp_path)), capsys, "no --inputs")


def test_the_help_names_every_recipe_and_no_file_of_the_checkout(capsys):
    assert main(["--help"], program="sr train") == 0
    text = capsys.readouterr().out
    assert text.startswith("usage: sr train RECIPE") and "docs/" not in text
    assert [name for name in RECIPES if name not in text] == []


def test_the_package_has_only_relative_imports_of_itself():
    """It is also installed as `sr.training`."""
    for path in ROOT.glob("training/*.py"):
        assert not re.search(r"(?m)^\s*(from|import) (sr\.)?training\b", path.read_text(encoding="utf-8")), path


@pytest.mark.parametrize("module", ["training", "training.ablate"])
def test_only_an_entry_point_tunes_the_process_and_does_so_before_torch_is_imported(module):
    script = f"""
import runpy, sys, sr.tuning
sr.tuning.tune_process = lambda: sys.exit(f"tuned {{stage}}, torch {{'torch' in sys.modules}}")
stage = "on import"
import training, training.__main__, training.ablate
stage = "when run"
runpy.run_module("{module}", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, timeout=60)
    assert done.stderr.splitlines()[-1] == "tuned when run, torch False"
