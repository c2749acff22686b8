import numpy as np
import pytest
from PIL import Image

import sr
from sr.analysis.scores import psnr
from sr.imaging.pixels import to_tensor
from sr.imaging.resample import resize
from sr.inference.adapt import MOST_DAMAGE, estimate_damage
from sr.inference.upscale import upscale_task
from sr.models import open_model
from sr.options import Options
from sr.resources import examples


@pytest.fixture(scope="module")
def cat():
    return np.array(Image.open(examples()["cat"]))[:, :448]


@pytest.mark.parametrize("model", ["photo", "quick"])
@pytest.mark.slow
def test_adapting_gains_on_a_clean_picture_and_leaves_the_shared_model_alone(cat, model):
    small = sr.Degradation(shrink="antialiased")(cat)
    before = np.asarray(sr.upscale(small, model))
    assert psnr(np.asarray(sr.upscale(small, model, adapt=True)), cat) > psnr(before, cat)
    assert np.array_equal(sr.upscale(small, model), before)


@pytest.mark.parametrize("model", ["photo", "freqnet"])
def test_adapting_is_seeded(model, photo, monkeypatch):
    monkeypatch.setattr("sr.inference.adapt.STEPS", 2)
    monkeypatch.setattr("sr.inference.adapt.SLOW_STEPS", 2)
    small = sr.Degradation(shrink="antialiased", scale=2)(photo)
    first, second, plain = (np.asarray(sr.upscale(small, model, adapt=adapt)) for adapt in (True, True, False))
    assert np.array_equal(first, second) and not np.array_equal(first, plain)


@pytest.mark.parametrize(("noise", "scale", "reason"), [(10, 2, "noise, compression"), (0, 4, "too little")])
def test_adapting_is_declined_with_the_reason(noise, scale, reason, photo):
    small = sr.Degradation(noise=noise, scale=scale, shrink="antialiased")(photo)
    with pytest.warns(UserWarning, match=reason):
        assert np.array_equal(sr.upscale(small, adapt=True), sr.upscale(small))


def test_adapting_can_be_stopped_between_two_steps(photo, monkeypatch):
    steps = []
    monkeypatch.setattr("torch.optim.Adam.step", steps.append)
    task = upscale_task(sr.Degradation(shrink="antialiased", scale=2)(photo), Options("quick", adapt=True))
    assert next(step for step in task if "step" in step.stage).done < 0.1
    assert len(steps) == 1


def test_fine_detail_is_not_taken_for_noise():
    """The chart is clean, and the model takes far more out of it than out of a noisy picture that is flat."""
    chart, model = np.array(Image.open(examples()["chart"])), open_model("photo")
    detailed = to_tensor(sr.Degradation(shrink="antialiased")(chart).frames[0])
    noisy = to_tensor(sr.Degradation(noise=2)(np.full_like(chart, 128)).frames[0])
    pairs = [(low, model(low).clamp(0, 1)) for low in (detailed, noisy)]
    removed = [(low - resize(result, *low.shape[2:])).std() for low, result in pairs]
    assert removed[0] > removed[1]
    assert estimate_damage(*pairs[0]) < MOST_DAMAGE < estimate_damage(*pairs[1])
