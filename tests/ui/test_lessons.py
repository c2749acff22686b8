"""Each lesson's answer, held to the shipped weights at the lesson's own settings."""

import re

import numpy as np
import pytest
from scipy.ndimage import gaussian_gradient_magnitude

from sr.analysis.inspection import interior
from sr.catalogue import NETWORKS
from sr.ui.lab.lessons import LESSONS


@pytest.fixture(scope="module")
def panel(lab):
    return lab()


@pytest.fixture
def lesson(panel, request):
    """A panel under the settings of the lesson that the test is named for."""
    settings = LESSONS[request.node.name.removeprefix("test_")].settings
    return lambda name, **changes: panel(name, **settings | changes)


def psnrs(table):
    return {row[0]: float(row[1]) for row in table["rows"]}


def test_every_lesson_is_checked_and_has_two_sentences():
    for key, lesson in LESSONS.items():
        assert f"test_{key}" in globals() and len(re.findall(r"\.(?: |$)", lesson.answer)) == 2


def test_shrinking(lesson):
    plain = psnrs(lesson("scores"))
    assert plain["freqnet"] < plain["bicubic"] - 0.5
    smooth = {model: psnrs(lesson("scores", model=model, shrink="antialiased"))[model] for model in NETWORKS}
    assert max(smooth, key=smooth.get) == "freqnet"


def test_blur(lesson):
    line = lesson("curves").parts[0].lines[0]
    scores = dict(zip(line.xs, line.ys, strict=True))
    assert line.name == "schn-nf" and scores[1.5] > max(scores[0], scores[4]) + 0.5


def test_noise(lesson):
    scores = psnrs(lesson("scores"))
    assert scores["schn-nf"] < min(scores["bicubic"] + 1, scores["schn-an"] - 3)


def test_edges(lesson):
    strays = np.mean([np.linalg.norm(image.values, axis=2) for image in lesson("maps").images], 0)
    edges = interior(gaussian_gradient_magnitude(lesson("input").frames[0].mean(2), 1))
    flat, steep = np.percentile(edges, (25, 75))
    assert interior(strays)[edges > steep].mean() > 1.5 * interior(strays)[edges < flat].mean()


def test_warp(lesson):
    def lost(**changes):
        before, after = (float(side["label"].split()[-2]) for side in lesson("ablation-slider", **changes)["sides"])
        return before - after

    assert 1 < lost() < 3
    assert lost(warp=1, off=",".join(f"{m}.{k}" for m in range(1, 9) for k in (1, 2))) > 8


def test_rings(lesson):
    def strengths(of):
        values = lesson("mosaic", mosaic=of).images[0].values
        channels = np.square(values).reshape(32, len(values) // 32, 32, -1).sum((1, 3))
        return np.sqrt([channels[:6, :6].sum() - channels[0, 0], channels.sum() - channels[:8, :8].sum()])

    within, beyond = strengths("input") / strengths("truth")
    assert within > 0.9 and beyond < 0.5
    assert min(lesson("errors").parts[1].lines[-1].ys[8:12]) > 1
