"""Each lesson's answer, held to the shipped weights at the lesson's own settings."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_gradient_magnitude

from sr.analysis.inspection import interior
from sr.ui.lab.lessons import LESSONS


@pytest.fixture(scope="module")
def panel(lab):
    return lab()


@pytest.fixture
def lesson(panel, request):
    """Gives the figure that the test's lesson points at, or another panel, under that lesson's settings."""
    own = LESSONS[request.node.name.removeprefix("test_")]
    return lambda name=own.figure, **changes: panel(name, **own.settings | changes)


def psnrs(table):
    return {row["name"]: float(row["cells"][0]["text"]) for row in table["rows"]}


def test_every_lesson_is_checked():
    assert all(f"test_{key}" in globals() for key in LESSONS)


def test_shrinking(lesson):
    plain, smooth = psnrs(lesson()), psnrs(lesson(shrink="antialiased"))
    assert plain["freqnet"] < plain["bicubic"] and smooth["freqnet"] > smooth["bicubic"] + 2


def test_blur(lesson):
    line = lesson().parts[0].lines[0]
    scores = dict(zip(line.xs, line.ys, strict=True))
    assert line.name == "schn-nf" and scores[1.5] > max(scores[0], scores[4]) + 0.5


def test_noise(lesson):
    scores = psnrs(lesson())
    assert scores["schn-nf"] < min(scores["bicubic"] + 1, scores["schn-an"] - 3)


def test_edges(lesson):
    strays = np.mean([np.linalg.norm(image.values, axis=2) for image in lesson("maps").images], 0)
    edges = interior(gaussian_gradient_magnitude(lesson("compare-slider").sides[0].picture.mean(2), 1))
    flat, steep = np.percentile(edges, (25, 75))
    assert interior(strays)[edges > steep].mean() > 1.5 * interior(strays)[edges < flat].mean()


def test_warp(lesson):
    def lost(**changes):
        before, after = (float(side.label.split()[-2]) for side in lesson(**changes).sides)
        return before - after

    assert 1 < lost() < 3
    assert lost(warp=1, off=",".join(f"{module}.{index}" for module in range(1, 9) for index in (1, 2))) > 8


def test_reach(lesson):
    _, *cards = lesson().parts[0].cards
    intact, frozen = (float(card.note.removeprefix("Diffusion index ")) for card in cards)
    assert [card.title for card in cards] == ["schn-nf", "schn-nf at warp 0"] and frozen < intact * 2 / 3


def test_rings(lesson):
    shares = {line.name: np.array(line.ys) for line in lesson().parts[0].lines}
    assert shares["bicubic"][9:16].max() < 50 and shares["freqnet"][8:12].min() > 200 / 3
