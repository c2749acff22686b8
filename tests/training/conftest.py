import numpy as np
import pytest
from PIL import Image, ImageDraw

from training import validation
from training.command import main

SMALL = ["width=8", "batch=4", "size=8", "reports=1", "device=cpu"]
SMALL_SCHN = ["modules=2"]
SMALL_FREQNET = [
    *(f"{kind}_groups=1" for kind in ("spatial", "deformable", "depthwise", "frequency")),
    *(f"{kind}_blocks=1" for kind in ("spatial", "deformable", "frequency")),
    "region=10",
    "frequency_width=0",
]


def drawing(seed, width=128, height=128):
    """Sharp shapes, which a network soon learns to enlarge better than bicubic does."""
    random, image = np.random.default_rng(seed), Image.new("RGB", (width, height), "grey")
    for _ in range(width * height // 300):
        corner = random.integers(-10, (width, height))
        box = [*corner, *corner + random.integers(6, 30, 2)]
        ImageDraw.Draw(image).ellipse(box, tuple(random.integers(0, 256, 3)))
    return image


@pytest.fixture(scope="session")
def draw():
    return drawing


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for seed in range(6):
        drawing(seed).save(folder / f"{seed}.png")
    return folder


@pytest.fixture(scope="session")
def command(photos):
    """The arguments that train a small network by a recipe. Words with an = in them are settings."""

    def arguments(recipe, out, *words, data=photos):
        words = [
            *SMALL,
            *(SMALL_FREQNET if "freqnet" in recipe else ["blocks=1"] if "quick" in recipe else SMALL_SCHN),
            *map(str, words),
        ]
        return [recipe, "--data", str(data), "--out", str(out), *(f"--set={w}" if "=" in w else w for w in words)]

    return arguments


@pytest.fixture
def train(command):
    return lambda *arguments, **options: main(command(*arguments, **options))


@pytest.fixture
def quick_reports(monkeypatch):
    """Without the plot, and on small tiles and patches: a whole report takes longer than the steps of most tests."""
    monkeypatch.setattr("training.figures.draw_curves", lambda history: np.zeros((1, 1, 3), np.uint8))
    monkeypatch.setattr(validation, "SIZE", 16)
    monkeypatch.setattr("training.run.TILE_SIDE", 160)
