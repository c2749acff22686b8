import math
from dataclasses import is_dataclass
from pathlib import Path

import pytest
import torch

import sr
from sr.models.checkpoint import read_info, save_checkpoint
from sr.nets import SCHN, SCHNSettings, architecture, build
from sr.nets.network import TrainingRange
from sr.resources import shipped_folder
from training import start
from training.architectures import ARCHITECTURES
from training.recipes import RECIPES
from training.schedule import Budget, next_round, rate_at
from training.settings import flatten, override
from training.state import History

SHIPPED = sorted(shipped_folder("checkpoints").glob("*.safetensors"))
IMAGE = torch.nn.functional.interpolate(torch.linspace(0, 1, 48).sin().view(1, 3, 4, 4).mT, 16, mode="bilinear")


def load_start(name, settings):
    return start.load_start(name, settings, ARCHITECTURES[architecture(settings)].convert)


def names(settings):
    return [n for name, value in vars(settings).items() for n in (names(value) if is_dataclass(value) else [name])]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_each_shipped_model_has_a_recipe_that_can_train_on_from_it(path):
    card, recipe = read_info(path), RECIPES[path.stem]
    assert (recipe.net, recipe.coverage) == (card.settings, card.trained_on)
    torch.testing.assert_close(load_start(path.stem, recipe.net).state_dict(), sr.load(path).state_dict())


@pytest.mark.parametrize("name", RECIPES)
def test_every_setting_has_one_name_is_documented_and_can_be_set(name):
    recipe, page = RECIPES[name], (Path(__file__).parents[2] / "docs/training.md").read_text()
    assert names(recipe) == list(flatten(recipe))
    assert [key for key in names(recipe) if f"`{key}`" not in page] == []
    assert override(recipe, [f"{key}={value}" for key, value in flatten(recipe).items()]) == recipe


def test_settings_change_together():
    recipe = override(RECIPES["freqnet-x4"], ["bicubic=0", "box=2", "width=1", "width=8", "camera=True"])
    assert (recipe.coverage.resamplers, recipe.net.width, recipe.degradation.camera) == (("box",), 8, True)


def test_the_papers_network_has_the_papers_size():
    assert sum(weight.numel() for weight in build(RECIPES["schn-paper"].net).parameters()) == 6_310_840


def test_the_papers_schedules():
    halving = [rate_at(RECIPES["schn-paper"], 0, epoch / 60) for epoch in (0, 9.9, 10.1, 59.9)]
    assert halving == pytest.approx([5e-5, 5e-5, 2.5e-5, 5e-5 / 32])

    weight = torch.zeros(1, requires_grad=True)
    oracle = torch.optim.lr_scheduler.CosineAnnealingWarmRestarts(torch.optim.SGD([weight], 1e-4), 30, eta_min=1e-7)
    for epoch in (0, 7, 29.99, 30.01, 100):
        oracle.step(epoch)
        assert rate_at(RECIPES["freqnet-paper"], 0, epoch / 120) == pytest.approx(oracle.get_last_lr()[0])


@pytest.mark.parametrize("budget", [Budget(steps=333), Budget(seconds=332.5)])
def test_our_schedule_spends_the_budget_and_rises_and_falls(budget):
    recipe, history, rates = RECIPES["photo-x4"], History(), []
    while following := next_round(recipe, budget, history):
        history.add_round(len(following), float(len(following)), math.nan)
        rates += following
    assert len(rates) == 333
    assert max(rates) == pytest.approx(recipe.rate, rel=0.01)
    assert 0 < min(rates) <= max(rates[0], rates[-1]) < recipe.rate / 100


def test_only_a_short_run_from_scratch_hurries_its_warm_up():
    recipe = RECIPES["photo-x4"]
    assert rate_at(recipe, 2, 0.1, from_scratch=True) == pytest.approx(recipe.rate)
    assert rate_at(recipe, 2, 0.1, from_scratch=False) == pytest.approx(recipe.rate / 50)


def test_photo_starts_as_the_model_without_reuse():
    torch.testing.assert_close(load_start("schn-an", RECIPES["photo-x4"].net)(IMAGE), sr.load("schn-an")(IMAGE))


def test_x2_starts_as_x4_averaged():
    half, whole = load_start("schn-an-x4", RECIPES["schn-an-x2"].net), sr.load("schn-an")
    features = torch.rand(1, 64, 6, 6)
    torch.testing.assert_close(half.heads[-1](features), torch.nn.functional.avg_pool2d(whole.heads[-1](features), 2))


def test_the_papers_head_is_folded(tmp_path):
    paper = SCHN(SCHNSettings(modules=1, width=4, head="paper"))
    torch.nn.init.normal_(paper.heads[0].to_rgb.weight)
    save_checkpoint(path := tmp_path / "paper.safetensors", paper, TrainingRange(), {})
    folded, inner = load_start(str(path), SCHNSettings(modules=1, width=4)), (..., slice(1, -1), slice(1, -1))
    torch.testing.assert_close(folded(IMAGE)[inner], sr.load(path)(IMAGE)[inner])
