"""What is done for real files: neutral greys, grain, wrapping and square pixels."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image
from scipy.ndimage import gaussian_filter

import sr
from sr.analysis.scores import psnr
from sr.imaging.corrections import anchor, limit_chroma
from sr.imaging.pixels import from_subpixels, luma, to_subpixels


@pytest.mark.parametrize("model", ["photo", "quick", "schn-nf", "schn-an"])
@pytest.mark.parametrize("options", [{}, {"scale": 3, "denoise": 0.5}])
def test_dithered_and_striped_grey_stay_neutral_inside_a_colour_picture(photo, model, options):
    picture, (y, x) = photo[:64, :96].copy(), np.mgrid[:32, :32]
    picture[16:48, 8:40] = ((x + y) % 2 * 255)[..., None]
    picture[16:48, 40:72] = np.asarray(Image.fromarray((8 * x).astype(np.uint8)).convert("1").convert("RGB"))
    result = np.asarray(sr.upscale(picture, model, **options))
    k = len(result) // 64
    assert np.ptp(result[20 * k : 44 * k, 12 * k : 68 * k], axis=2).max() <= 1 < np.ptp(result[:8], axis=2).max()


def test_the_limit_on_chroma_is_its_recipe():
    torch.manual_seed(0)
    image, result = 0.5 + 0.1 * torch.rand(1, 3, 9, 7), torch.rand(1, 3, 27, 21)
    chroma = image - luma(image)
    low, high = -F.max_pool2d(-chroma, 5, 1, 2), F.max_pool2d(chroma, 5, 1, 2)
    bounds = (F.interpolate(b, scale_factor=3, mode="bilinear") for b in (1.5 * low - high / 2, 1.5 * high - low / 2))
    expected = luma(result) + (result - luma(result)).clamp(*bounds)
    torch.testing.assert_close(from_subpixels(limit_chroma(to_subpixels(result.clone(), 3), image)), expected)


@pytest.mark.parametrize("model", ["photo", "quick"])
def test_the_limit_costs_a_photograph_nothing(photo, low, raw, model):
    assert psnr(np.asarray(sr.upscale(low, model)), photo) > psnr(raw(low, model), photo) - 0.02


@pytest.mark.parametrize("model", ["photo", "quick"])
@pytest.mark.parametrize("light", [15, 60, 230])
def test_with_no_denoising_a_star_keeps_its_light(model, light):
    sky = np.full((32, 32, 3), 14, np.uint8)
    sky[16, 16] += light
    result = np.asarray(sr.upscale(sky.astype(np.uint16) * 257, model, denoise=0))[..., 1] / 257
    assert (result[52:80, 52:80] - 14).sum() / 16 == pytest.approx(light, rel=0.1)


def test_grain_comes_back_by_degrees_and_tiles_leave_no_seam():
    grainy = np.random.default_rng(0).normal(128, 6, (64, 64, 3)).astype(np.uint8)
    results = [np.asarray(sr.upscale(grainy, "quick", denoise=share, precision="fp32"), int) for share in (1, 0.5, 0)]
    assert results[0].std() < results[1].std() < results[2].std() == pytest.approx(6, rel=0.2)
    assert np.abs(results[2] - sr.upscale(grainy, "quick", denoise=0, precision="fp32", tile=24)).max() <= 1


@pytest.mark.parametrize(("model", "scale"), [("photo", 4), ("quick", 2.5), ("freqnet", 4), ("lanczos", 3)])
@pytest.mark.parametrize("tile", [None, 16])
def test_a_wrapped_texture_is_the_middle_of_its_own_tiling(low, model, scale, tile):
    wrapped = np.asarray(sr.upscale(low, model, scale, wrap=True, precision="fp32", tile=tile), int)
    height, width = wrapped.shape[:2]
    tiled = np.asarray(sr.upscale(np.tile(low, (3, 3, 1)), model, scale, precision="fp32"))
    assert np.abs(wrapped - tiled[height : 2 * height, width : 2 * width]).max() <= 1


def test_a_texture_smaller_than_the_context_wraps():
    assert (
        np.abs(np.asarray(sr.upscale(np.full((2, 3, 4), 90, np.uint8), "quick", 1.5, wrap=True), int) - 90).max() <= 2
    )


@pytest.mark.parametrize("scale", [2.5, 4])
def test_nearest_makes_no_new_colour(scale):
    palette = np.array([(200, 30, 30, 255), (0, 90, 0, 0), (10, 10, 250, 128), (255, 255, 255, 255)], np.uint8)
    sprites = palette[np.random.default_rng(0).integers(4, size=(20, 20))]
    result = np.asarray(sr.upscale(sprites, "nearest", scale, tile=8))
    assert np.array_equal(np.unique(result.reshape(-1, 4), axis=0), np.unique(palette, axis=0))


def test_anchoring_is_its_recipe():
    invented, faithful = np.random.default_rng(0).uniform(-0.1, 1.1, (2, 1, 3, 40, 40)).astype(np.float32)
    expected = invented.clip(0, 1) + gaussian_filter(
        faithful.clip(0, 1) - invented.clip(0, 1), (0, 0, 2, 2), truncate=3
    )
    found = anchor(torch.from_numpy(invented), torch.from_numpy(faithful), 4).numpy()
    np.testing.assert_allclose(found[..., 6:-6, 6:-6], expected[..., 6:-6, 6:-6], atol=1e-5)
