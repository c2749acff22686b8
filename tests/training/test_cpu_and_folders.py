"""Batches for a CPU, a network that nothing else knows of, and the run's folder."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch import nn

import sr
from sr.imaging.resample import resize
from sr.models.checkpoint import read_info
from sr.nets import ARCHITECTURES, Network
from sr.nets.blocks import conv, enlarge, zeroed
from training.command import ablate, main
from training.cpu import DegradedPool
from training.folder import survey
from training.learner import Learner
from training.pool import TileStream
from training.recipes import CLEAN, RECIPES, Recipe

pytestmark = pytest.mark.usefixtures("quick_reports")


@pytest.fixture
def plainly(photos):
    """Train with no setting of the batches."""
    return lambda recipe, out, *words: main(
        [recipe, "--data", str(photos), "--out", str(out), "--set=device=cpu", "--set=pool=4", *map(str, words)]
    )


@pytest.fixture
def rounds(monkeypatch):
    """The batch and size of each round."""
    seen, real = [], Learner.take_round
    monkeypatch.setattr(
        Learner,
        "take_round",
        lambda self, rates: seen.append((self.recipe.batch, self.recipe.size)) or real(self, rates),
    )
    return seen


def test_a_cpu_takes_its_own_batches_and_resumes_to_the_same_weights(plainly, tmp_path, rounds, monkeypatch):
    words = "--set=width=4", "--set=blocks=1", "--set=reports=4", "--steps", 40
    assert plainly("quick-x4", tmp_path / "whole", *words) == 0
    assert list(dict.fromkeys(rounds)) == [(40, 16), (28, 24), (24, 32)]
    real, started = Learner.take_round, len(rounds)

    def interrupted(learner, rates):
        if len(rounds) == started + 3:
            raise KeyboardInterrupt
        return real(learner, rates)

    with monkeypatch.context() as patch:
        patch.setattr(Learner, "take_round", interrupted)
        assert plainly("quick-x4", tmp_path / "broken", *words) == 130
    assert plainly("quick-x4", tmp_path / "broken", *words) == 0
    torch.testing.assert_close(
        *(load_file(tmp_path / run / "state.safetensors") for run in ("whole", "broken")), rtol=0, atol=0
    )


@pytest.mark.parametrize(
    ("words", "rate", "batches"),
    [([], 3e-4, (24, 32)), (["--set=rate=1e-3"], 1e-3, (24, 32)), (["--set=batch=2"], 3e-4, (2, 64))],
)
def test_a_fine_tune_is_gentle_with_any_batches_unless_it_is_told_otherwise(
    plainly, tmp_path, rounds, words, rate, batches
):
    assert plainly("quick-x4", tmp_path, "--start", "quick", "--steps", 1, *words) == 0
    assert (read_info(tmp_path / "model.safetensors").provenance["rate"], rounds) == (pytest.approx(rate), [batches])


def test_patches_of_tiles_that_were_degraded_beforehand_match_their_truths(photos):
    recipe = Recipe(RECIPES["quick-x4"].net, CLEAN, batch=32, size=16, pool=3)
    pool = DegradedPool(TileStream(survey(photos, 4, 1, 160), (0,)), recipe)
    pool.advance(0)
    low, truth = pool.draw(recipe)
    assert (resize(truth, 16, 16).clamp(0, 1) - low)[..., 2:-2, 2:-2].abs().max() < 1 / 255 and low.std() > 0.1


@dataclass(frozen=True)
class TinySettings:
    scale: int = 4


class Tiny(Network):
    def __init__(self, settings):
        super().__init__(settings)
        self.body = nn.Sequential(zeroed(conv(3, 48)), nn.PixelShuffle(4))

    def forward(self, image):
        return enlarge(image, 4) + self.body(image - 0.5)


def test_a_new_network_is_its_class_and_two_rows(plainly, tmp_path, monkeypatch, lab, draw):
    monkeypatch.setitem(ARCHITECTURES, "tiny", (Tiny, TinySettings))
    monkeypatch.setitem(RECIPES, "tiny-x4", Recipe(TinySettings(), CLEAN, steps=100, rate=3e-3, reports=1))
    run = tmp_path / "tiny"
    assert plainly("tiny-x4", run) == 0
    truth = np.asarray(draw(99))
    errors = [
        np.square(np.asarray(sr.upscale(sr.Degradation(shrink="antialiased")(truth), model), float) - truth).mean()
        for model in (run, "bicubic")
    ]
    assert errors[0] < 0.97 * errors[1]
    assert lab([run])("scores", model="tiny", region=128)["rows"][-1]["name"] == "tiny"


@pytest.mark.parametrize("name", ["scores.csv", "samples.png", "loss.png"])
@pytest.mark.parametrize("resumed", [False, True])
def test_the_users_own_files_in_the_folder_are_never_replaced(train, tmp_path, capsys, name, resumed):
    if resumed:
        train("quick-x4", tmp_path, "--steps", 1)
    (tmp_path / name).write_text("mine")
    assert train("quick-x4", tmp_path, "--steps", 2) == 1
    assert (tmp_path / name).read_text() == "mine" and f"{name} is in the way" in capsys.readouterr().err


def test_an_ablation_does_not_replace_the_users_table(command, tmp_path):
    (tmp_path / "table.md").write_text("mine")
    assert (ablate(command("freqnet-x4", tmp_path, "--steps", 1)), (tmp_path / "table.md").read_text()) == (
        1,
        "mine",
    )
