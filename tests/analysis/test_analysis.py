from dataclasses import replace

import numpy as np
import pytest

import sr
from sr.analysis.ablation import map_costs_task
from sr.analysis.inspection import warped_channel_task
from sr.analysis.merging import parse_rings
from sr.analysis.region import Region
from sr.analysis.sample import beyond_training, luma_difference, read_sample
from sr.analysis.scores import psnr
from sr.analysis.spectra import basis_pattern, branch_outputs, by_ring, channel_errors, dct_channels
from sr.inference.progress import finish
from sr.models import open_model
from sr.options import Options


@pytest.fixture(scope="module")
def sample(low, photo):
    return read_sample(low, 4, photo)


@pytest.mark.parametrize(("scale", "off"), [(4, ""), (3, "1"), (2, "2.2")])
def test_the_last_module_gives_the_models_result(low, scale, off, raw):
    seen = sr.inspect(low, "schn-an", scale, off=off)
    assert seen.offsets.shape == (8, 2, 2, 32, 40) and len(seen.results) == 8
    assert np.array_equal(seen.results[-1], raw(low, "schn-an", scale, off=off))


def test_any_model_can_be_inspected_but_no_large_picture(low, raw):
    seen = sr.inspect(low, "freqnet")
    assert seen.offsets is None and seen.layers and np.array_equal(seen.results[-1], raw(low, "freqnet"))
    assert sr.inspect(low, "bicubic").layers == ()
    with pytest.raises(sr.PictureError, match="crop it first"):
        sr.inspect(np.zeros((401, 1000), np.uint8))


def test_a_warped_channel_follows_its_map(sample):
    from scipy.ndimage import map_coordinates

    dx, dy = sr.inspect(sample.low).offsets[2, 1]
    warp = finish(warped_channel_task(sample, Options(), 2, None))
    y, x = np.indices(dx.shape)
    expected = map_coordinates(warp.entering, [y + dy, x + dx], order=1, mode="grid-constant")
    np.testing.assert_allclose(warp.copies[1], expected, atol=1e-4)


@pytest.mark.parametrize("with_truth", [True, False])
def test_the_sweep_equals_ablating_from_the_start(sample, with_truth, raw):
    sweep = finish(map_costs_task(sample if with_truth else replace(sample, truth=None), Options()))
    reference = sample.truth if with_truth else raw(sample.low)
    for module, output in ((0, 0), (4, 1), (7, 1)):
        ablated = raw(sample.low, off=f"{module + 1}.{output + 1}")
        assert sweep.psnrs[module, output] == psnr(ablated, reference)
    assert (sweep.intact is not None) == with_truth


@pytest.mark.parametrize("strength", [0, 0.5, 2])
def test_the_warps_strength_scales_a_map_around_its_median(low, strength):
    intact, changed = (sr.inspect(low, warp=warp).offsets[0] for warp in (1, strength))
    median = np.quantile(intact, 0.5, axis=(2, 3), keepdims=True, method="lower")
    np.testing.assert_allclose(changed, median + strength * (intact - median), atol=1e-5)


def test_a_frozen_map_costs_far_less_than_a_missing_output(sample):
    off, frozen = (finish(map_costs_task(sample, Options("schn-nf"), how)) for how in (False, True))
    assert 0 < np.abs(frozen.intact - frozen.psnrs).max() < (off.intact - off.psnrs).max() / 3


def test_a_pattern_shows_in_its_own_channel_and_ring():
    grey = np.full((32, 32, 3), 128, np.uint8)
    marked = (128 + 800 * basis_pattern(2, 9)).round().astype(np.uint8)[..., None].repeat(3, 2)
    assert dct_channels(marked)[2, 9, 0, 0] == pytest.approx(800, abs=2)
    assert by_ring(channel_errors(marked, grey))[9] == pytest.approx(800 / 19**0.5, abs=1)


def test_the_branches_add_up_to_what_freqnet_adds(sample):
    planes = branch_outputs(sample, Options("freqnet")).planes
    added = luma_difference(*(np.asarray(sr.upscale(sample.low, "freqnet", off=off)) for off in ("", "all")))
    assert np.percentile(np.abs(0.95 * planes["spatial"] + 0.05 * planes["frequency"] - added), 95) < 1


def test_merging_at_a_size_that_is_no_multiple_of_32(low, photo):
    small, truth = low[:29, :37], photo[:116, :148]
    other = np.asarray(sr.upscale(small, "bilinear"))
    assert np.array_equal(sr.merge(small, other, keep=0), other)
    assert np.array_equal(sr.merge(small, other, keep=3), sr.merge(small, other, keep=[0, 1, 2]))
    assert psnr(np.asarray(sr.merge(small, other)), truth) > psnr(other, truth) + 1
    with pytest.raises(sr.PictureError, match=r"148 × 100.*37 × 29.*148 × 116"):
        sr.merge(small, other[:100])


def test_rings_as_text():
    assert parse_rings("0-2, 6") == {0, 1, 2, 6}
    for wrong in ("a", "3-1", "32", 33):
        with pytest.raises(sr.SettingError):
            parse_rings(wrong)


def test_a_region_stays_inside_the_picture():
    assert Region(0.5, 0.5, 100).box((400, 60)) == (150, 0, 100, 60)
    assert Region(1, 0, 100).box((400, 300)) == (300, 0, 100, 100)


def test_what_a_model_was_not_trained_on():
    noisy = sr.Degradation(2, 2, noise=15)
    assert beyond_training(noisy, open_model("schn-an", 4).trained_on) == []
    assert beyond_training(noisy, open_model("freqnet", 4).trained_on) == ["blur", "noise", "plain shrinking"]
    assert beyond_training(sr.Degradation(jpeg=10), open_model("photo", 4).trained_on) == ["JPEG below quality 30"]
