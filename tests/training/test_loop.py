import csv
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors import safe_open
from safetensors.torch import load_file

import sr
from sr.models.checkpoint import read_info
from sr.nets.network import TrainingRange
from training.learner import Learner

ROOT = Path(__file__).parents[2]


def scores(out):
    rows = csv.DictReader((out / "scores.csv").read_text().splitlines())
    return [{name: float(value) for name, value in row.items()} for row in rows]


def assert_same_state(first, second):
    states = (load_file(out / "state.safetensors") for out in (first, second))
    torch.testing.assert_close(*states, rtol=0, atol=0)


def before_round(monkeypatch, number, action):
    """Call `action` with the learner before its round `number`, counted from 0."""
    real, rounds = Learner.take_round, iter(range(10**6))

    def take_round(learner, rates):
        if next(rounds) == number:
            action(learner)
        return real(learner, rates)

    monkeypatch.setattr(Learner, "take_round", take_round)


def interrupt(learner):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("recipe", "settings", "degradation"),
    [
        ("schn-nf-x2", ["steps=300", "modules=1", "width=16"], sr.Degradation(sigma_x=1.5, sigma_y=1.5, scale=2)),
        ("freqnet-x4", ["steps=80", "region=16", "deformable_groups=0"], sr.Degradation(shrink="antialiased")),
    ],
)
def test_each_network_learns_and_loads_into_the_product(train, draw, tmp_path, recipe, settings, degradation):
    assert train(recipe, tmp_path, "size=16", "rate=6e-3", "reports=2", *settings) == 0
    _, last = scores(tmp_path)
    assert last["psnr"] > last["bicubic_psnr"] + 0.15

    truth = np.asarray(draw(99))
    ours, bicubic = (
        np.square(
            np.asarray(sr.upscale(degradation(truth), model=model, scale=degradation.scale), float) - truth
        ).mean()
        for model in (str(tmp_path / "model.safetensors"), "bicubic")
    )
    assert ours < 0.97 * bicubic
    for name in ("loss.png", "samples.png"):
        assert np.asarray(Image.open(tmp_path / name)).std() > 10


# Runs `python -m training`, which kills itself when its second state is written but not yet in its place.
KILLED_WHILE_SAVING = """
import os, runpy, signal, training.run

training.run.TILE_SIDE = 160  # as in `quick_reports`

def replace(path, target, real=os.replace):
    if os.path.basename(target) == "state.safetensors" and os.path.exists(target):
        os.kill(os.getpid(), signal.SIGKILL)
    return real(path, target)

os.replace = replace
runpy.run_module("training", run_name="__main__")
"""


@pytest.mark.usefixtures("quick_reports")
class TestBriefRuns:
    @pytest.mark.parametrize("recipe", ["photo-x4", "freqnet-x4", "schn-paper", "freqnet-paper"])
    def test_an_interrupted_run_resumes_to_the_same_weights(self, train, tmp_path, monkeypatch, capsys, recipe):
        words = "--steps", 12, "reports=3", "pool=2"  # so small a pool slides
        assert train(recipe, tmp_path / "whole", *words) == 0
        before_round(monkeypatch, 2, interrupt)
        assert train(recipe, tmp_path / "broken", *words) == 130
        assert train(recipe, tmp_path / "broken", *words) == 0
        assert "resuming from step 10" in capsys.readouterr().out
        assert_same_state(tmp_path / "whole", tmp_path / "broken")
        assert [row["step"] for row in scores(tmp_path / "broken")] == [10, 12]

    @pytest.mark.slow
    def test_a_killed_run_resumes_to_the_same_weights(self, train, command, tmp_path, capsys):
        words = "--steps", 30, "reports=3"
        arguments = command("schn-an-x2", tmp_path / "killed", *words)
        killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, *arguments], cwd=ROOT, timeout=180)
        assert killed.returncode == -signal.SIGKILL
        assert train("schn-an-x2", tmp_path / "killed", *words) == train("schn-an-x2", tmp_path / "whole", *words) == 0
        assert "resuming from step 10" in capsys.readouterr().out
        assert_same_state(tmp_path / "whole", tmp_path / "killed")

    def test_a_finished_run_mends_its_files_and_goes_on_only_with_a_larger_budget(self, train, tmp_path):
        model = tmp_path / "model.safetensors"
        train("schn-nf-x4", tmp_path, "--steps", 3)
        before = model.read_bytes()
        model.unlink()
        assert train("schn-nf-x4", tmp_path, "--steps", 3) == 0
        assert model.read_bytes() == before
        assert train("schn-nf-x4", tmp_path, "--steps", 5) == 0
        assert [row["step"] for row in scores(tmp_path)] == [3, 5]

    def test_minutes(self, train, tmp_path):
        assert train("schn-nf-x4", tmp_path, "--minutes", 0.005) == 0
        assert 0.3 <= scores(tmp_path)[-1]["seconds"] < 3

    def test_a_papers_budget_is_in_epochs(self, train, tmp_path):
        assert train("schn-paper", tmp_path, "epochs=2", "size=16", "batch=5") == 0
        assert scores(tmp_path)[-1]["step"] == 2 * 5 * 4 / 5  # five pictures, each of four patches

    @pytest.mark.parametrize(
        ("recipe", "poison"),
        [
            ("schn-nf-x4", lambda net: net.stem[0].bias.data.fill_(torch.nan)),
            ("schn-paper", lambda net: net.stem[0].bias.data.fill_(torch.inf)),
            ("schn-nf-x4", lambda net: net.heads[0].conv.bias.data.fill_(1e6)),  # finite, but not in half precision
        ],
    )
    def test_diverging_leaves_the_last_good_files(self, train, tmp_path, monkeypatch, capsys, recipe, poison):
        good = {}

        def spoil(learner):
            good.update({path: path.read_bytes() for path in tmp_path.iterdir()})
            poison(learner.net)

        before_round(monkeypatch, 2, spoil)
        assert train(recipe, tmp_path, "--steps", 12, "reports=2") == 1
        assert "diverged" in capsys.readouterr().err
        assert tmp_path / "model.safetensors" in good
        assert good == {path: path.read_bytes() for path in tmp_path.iterdir()}

    def test_the_card_is_true_and_names_no_folder(self, train, tmp_path, photos):
        first, second = tmp_path / "first/model.safetensors", tmp_path / "second/model.safetensors"
        train("schn-nf-x4", first.parent, "--steps", 1)
        assert train("photo-x4", second.parent, "--steps", 2, "--start", first, "noise=12", "box=0") == 0
        card = read_info(second)
        assert card.trained_on == TrainingRange(3.2, 12, 30, ("plain", "bicubic", "lanczos", "bilinear"))
        assert card.provenance.items() >= {"recipe": "photo-x4", "steps": 2, "start": "first"}.items()
        assert card.provenance["set"]["noise"] == 12
        for path in (second, second.with_name("state.safetensors")):
            with safe_open(path, "pt") as file:
                assert "/" not in json.dumps(file.metadata())

    def test_a_run_may_lie_inside_its_data(self, train, draw, tmp_path):
        for seed in range(2):
            draw(seed).save(tmp_path / f"{seed}.png")
        for steps in (1, 2):
            assert train("schn-nf-x4", tmp_path / "run", "--steps", steps, data=tmp_path) == 0


WORKER = """
import sys
from safetensors.torch import save_file
from training import learner, processes
from training.command import main

def take_round(self, rates, real=learner.Learner.take_round):
    loss = real(self, rates)
    seen = {"batch": self.pool.draw(self.recipe)[0], **self.tensors()}
    save_file({name: tensor.contiguous() for name, tensor in seen.items()}, f"{sys.argv[1]}/{processes.rank()}")
    return loss

learner.Learner.take_round = take_round
sys.exit(main(sys.argv[2:]))
"""


@pytest.mark.usefixtures("quick_reports")
@pytest.mark.slow
def test_two_processes_resume_one_run_on_different_batches_and_stay_equal(train, command, tmp_path):
    out = tmp_path / "out"
    train("photo-x4", out, "--steps", 2)
    (tmp_path / "worker.py").write_text(WORKER)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    arguments = [f"--master-port={port}", tmp_path / "worker.py", tmp_path, *command("photo-x4", out, "--steps", 22)]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}  # loopback
    done = subprocess.run([*torchrun, *arguments], env=environment, capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("resuming from step 2") == done.stdout.count("done:") == 1

    first, second = (load_file(tmp_path / rank) for rank in "01")
    assert not torch.equal(first.pop("batch"), second.pop("batch"))
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    torch.testing.assert_close(first, load_file(out / "state.safetensors"), rtol=0, atol=0)
    assert read_info(out / "model.safetensors").provenance.items() >= {"steps": 22, "batch": 8}.items()
