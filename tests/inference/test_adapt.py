import numpy as np
import pytest
from PIL import Image

import sr
from sr.analysis.study import psnr
from sr.inference.options import Options
from sr.inference.upscale import upscale_task
from sr.resources import examples


@pytest.fixture(scope="module")
def cat():
    return np.array(Image.open(examples()["cat"]))[:, :448]


def test_adapting_gains_on_a_clean_picture_and_leaves_the_shared_model_alone(cat):
    small = sr.Degradation(shrink="antialiased")(cat)
    before = np.asarray(sr.upscale(small))
    assert psnr(np.asarray(sr.upscale(small, adapt=True)), cat) > psnr(before, cat)
    assert np.array_equal(sr.upscale(small), before)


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


def test_adapting_can_be_stopped_between_two_steps(photo):
    task = upscale_task(sr.Degradation(shrink="antialiased", scale=2)(photo), Options(adapt=True))
    assert next(step for step in task if "step" in step.stage).done < 0.1
    task.close()
    assert not list(task)
