"""What released versions wrote must open and resume. `released/README.md` says how the files were made."""

import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import sr
from sr.models.checkpoint import read_info
from training.command import main

pytestmark = pytest.mark.usefixtures("quick_reports")
RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize(
    ("run", "off"),
    [
        ("257e139/photo-x4", (0, 0)),
        ("257e139/freqnet-x4", "spatial"),
        ("257e139/freqnet-paper", "spatial"),
        ("4be9cc4/photo-x4", (0, 0)),
        ("4be9cc4/schn-paper", (0, 0)),
        ("4be9cc4/freqnet-x4", "spatial"),
        ("4be9cc4/quick-x4", None),
    ],
)
def test_a_released_run_opens_and_resumes(photos, tmp_path, capsys, run, off):
    out = shutil.copytree(RELEASED / run, tmp_path / "run")
    before, then = read_info(out / "model.safetensors"), load_file(out / "outputs.safetensors")
    net = sr.load(out, before.settings.scale)
    with torch.no_grad():
        torch.testing.assert_close(net(then["input"]), then["whole"], atol=1e-4, rtol=0)
        if off:
            torch.testing.assert_close(net(then["input"], off=frozenset({off})), then["ablated"], atol=1e-4, rtol=0)

    arguments = [Path(run).name, "--data", str(photos), "--out", str(out), "--set=device=cpu"]
    assert main([*arguments, "--steps", "10"]) == 0  # no step is left, so the state is only read and written again
    states = [load_file(folder / "state.safetensors") for folder in (out, RELEASED / run)]
    torch.testing.assert_close(*states, rtol=0, atol=0)

    assert main([*arguments, "--steps", "12"]) == 0
    assert "resuming from step 10" in capsys.readouterr().out
    after = read_info(out / "model.safetensors")
    assert (after.settings, after.provenance["steps"]) == (before.settings, 12)
    assert [after.provenance[key] for key in ("batch", "rate")] == [before.provenance[key] for key in ("batch", "rate")]


def test_a_released_fine_tune_keeps_its_pictures_and_its_rate(draw, tmp_path, capsys):
    (tmp_path / "data/HR").mkdir(parents=True)
    (tmp_path / "data/LR/X4").mkdir(parents=True)
    for seed in range(3):
        draw(seed).save(tmp_path / f"data/HR/{seed}.png")
        draw(seed).reduce(4).save(tmp_path / f"data/LR/X4/{seed}x4.png")
    out = shutil.copytree(RELEASED / "4be9cc4/fine-tune", tmp_path / "run")
    start = RELEASED / "4be9cc4/quick-x4"
    arguments = ["quick-x4", "--data", tmp_path / "data", "--out", out, "--start", start, "--set=device=cpu"]
    for steps in (11, 12):
        assert main([*map(str, arguments), "--steps", str(steps)]) == 0
        printed = capsys.readouterr()
        assert "began with small copies" in printed.err
        assert "Fine-tuning gained" not in printed.out  # That release did not score the starting model.
        provenance = read_info(out / "model.safetensors").provenance
        assert provenance.items() >= {"steps": steps, "rate": 3e-3, "data": "5 pictures"}.items()
