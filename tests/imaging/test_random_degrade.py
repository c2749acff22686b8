import math

import pytest
import torch

from sr.errors import SettingError
from sr.imaging.metrics import psnr
from sr.imaging.pixels import quantise
from sr.imaging.random_degrade import MARGIN, RandomDegradation, Resamplers, resampling_matrices
from sr.imaging.resample import resize

SIDE = 64 + 2 * MARGIN
SPOTS = torch.rand(1, 4, SIDE // 5, SIDE // 5, generator=torch.Generator().manual_seed(0))
CROP = resize(0.8 * SPOTS[:, :1] + 0.2 * SPOTS[:, 1:], SIDE, SIDE, "box")
ALL = Resamplers(**dict.fromkeys(vars(Resamplers(plain=1)), 1.0))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def shrunk(scale, name):
    margin = MARGIN // scale
    return quantise(resize(CROP, SIDE // scale, SIDE // scale, name)[..., margin:-margin, margin:-margin])


def grey(count):
    return torch.full((count, 3, SIDE, SIDE), 128 / 255)


@pytest.mark.parametrize("scale", [2, 4])
@pytest.mark.parametrize("name", vars(Resamplers(plain=1)))
def test_shrinking_alone_is_resize(name, scale):
    low, truth = RandomDegradation(resamplers=Resamplers(**{name: 1.0}))(CROP, scale)
    assert torch.equal(truth, CROP[..., MARGIN:-MARGIN, MARGIN:-MARGIN])
    assert psnr(low, shrunk(scale, name)) > 65


@pytest.mark.parametrize("new", [41, 130])
@pytest.mark.parametrize("name", ["bicubic", "bilinear", "lanczos"])
def test_matrices_agree_with_resize_at_any_ratio(name, new):
    (matrix,) = resampling_matrices(name, SIDE, new, torch.tensor([SIDE / new]), 0)
    inner = (..., slice(1, -1), slice(1, -1))
    torch.testing.assert_close(
        (matrix @ CROP @ matrix.T)[inner], resize(CROP, new, new, name)[inner], atol=1e-4, rtol=0
    )


def test_resamplers_are_drawn_in_proportion():
    low, _ = RandomDegradation(resamplers=Resamplers(plain=6, box=3, bilinear=1))(CROP.expand(400, -1, -1, -1), 4)
    shares = [(psnr(low, shrunk(4, name)) > 65).float().mean().item() for name in ("plain", "box", "bilinear")]
    assert shares == pytest.approx([0.6, 0.3, 0.1], abs=0.06)


def test_blurs_span_their_range():
    kernels = RandomDegradation(blur_chance=0.75, sigma=2).draw_kernels(torch.empty(2000))
    widths = (kernels.sum(1) * (torch.arange(15) - 7) ** 2).sum(1).sqrt()
    assert 1.95 < widths.max() <= 2
    assert (kernels[:, 7, 7] == 1).float().mean() == pytest.approx(0.25, abs=0.04)


@pytest.mark.parametrize("twice", [0, 1])
def test_nothing_is_shifted(twice):
    """A ramp is unchanged by any symmetric filter, so a small pixel must hold the value at its centre."""
    ramp = (torch.arange(SIDE) * 2 / 255).expand(64, 3, SIDE, SIDE)
    smooth = Resamplers(bicubic=1, lanczos=1, bilinear=1)
    for crops in (ramp, ramp.mT):
        low, truth = RandomDegradation(blur_chance=1, resamplers=smooth, twice=twice)(crops, 4)
        error = 255 * (low - torch.nn.functional.avg_pool2d(truth, 4))[..., 3:-3, 3:-3]
        assert error.mean().abs() < 0.1  # a shift by one pixel of the truth would make 2
        assert error.abs().max() < 1.01


def test_white_noise_spans_its_range():
    low, _ = RandomDegradation(noise_chance=0.5, noise=20)(grey(400), 4)
    levels = 255 * low.std((1, 2, 3))
    assert (levels < 0.01).float().mean() == pytest.approx(0.5, abs=0.08)
    assert levels.max() == pytest.approx(20, abs=1.5)


def test_camera_noise_is_mostly_weak_and_often_grey():
    low, _ = RandomDegradation(noise_chance=1, noise=20, camera=True)(grey(400), 4)
    levels = 255 * low.std((1, 2, 3))
    assert levels.median() < 7 < 17 < levels.max() < 23
    is_grey = (low[:, 0] == low[:, 1]).all((1, 2))
    assert is_grey[levels > 1].float().mean() == pytest.approx(0.25, abs=0.08)


def test_jpeg_strikes_its_share_and_leaves_the_picture_in_place():
    low, _ = RandomDegradation(jpeg_chance=0.5)(CROP.expand(100, -1, -1, -1), 2)
    scores = psnr(low, shrunk(2, "bicubic"))
    assert (scores < 60).float().mean() == pytest.approx(0.5, abs=0.15)
    assert scores.min() > psnr(shrunk(2, "bicubic").roll(1, 3), shrunk(2, "bicubic")) + 3


def test_the_last_share_of_a_batch_gets_two_rounds():
    low, _ = RandomDegradation(noise_chance=0.5, twice=0.5)(grey(800), 4)
    once, twice = (low.std((1, 2, 3)) < 1e-5).float().view(2, -1).mean(1)
    assert (once, twice) == pytest.approx((0.5, 0.25), abs=0.07)


@pytest.mark.parametrize("scale", [1, 2, 3, 4, 8])
def test_everything_at_once_gives_8_bit_pictures(scale):
    degradation = RandomDegradation(1, 4, 0.4, ALL, noise_chance=1, camera=True, jpeg_chance=1, jpeg=1, twice=0.5)
    low, truth = degradation(torch.rand(16, 3, *[9 * scale + 2 * MARGIN] * 2), scale)
    assert (low.shape, truth.shape) == ((16, 3, 9, 9), (16, 3, 9 * scale, 9 * scale))
    assert torch.equal(low, quantise(low))


@pytest.mark.parametrize("wrong", [{"sigma": 5}, {"twice": math.nan}, {"jpeg": 0}, {"noise_chance": 2}])
def test_ranges_are_checked(wrong):
    with pytest.raises(SettingError, match=next(iter(wrong))):
        RandomDegradation(**wrong)
