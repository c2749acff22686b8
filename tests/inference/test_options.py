"""An option is declared once, and a result says how it was made."""

import inspect
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import sr
from sr.analysis.scores import psnr
from sr.inference.origins import source_and_header
from sr.inference.progress import finish
from sr.inference.upscale import result_origin, upscale_task
from sr.options import Options, declared_options
from sr.resources import examples


def test_the_signature_of_upscale_is_the_declared_options():
    written = {name: each.default for name, each in inspect.signature(sr.upscale).parameters.items()}
    del written["picture"]
    assert written == {name: default for name, default, info in declared_options() if info.in_command or name == "tile"}
    assert all(f"  {name}: " in sr.upscale.__doc__ for name in written)


def test_the_fingerprint_changes_with_all_that_changes_the_pixels_and_with_nothing_else(low):
    def settings(**changes):
        return result_origin(*source_and_header(low), Options(**changes)).settings

    changes = [
        {},
        *({name: True} for name in ("wrap", "fast", "ensemble", "adapt", "anchor")),
        *({name: 2} for name in ("scale", "deblur", "quality")),
        {"denoise": 0.5},
        {"off": "1"},
        {"model": "schn-nf"},
        {"precision": "fp32"},
    ]
    assert len({settings(**change) for change in changes}) == len(changes)
    assert settings() == settings(tile=64) == settings(device="cpu") == settings(height=128) == settings(deblur=1.0)
    assert settings(fast=True) == settings(model="quick")


def test_options_at_their_defaults_are_in_no_fingerprint():
    assert Options(wrap=True).pixel_settings() == {"wrap": True}


@pytest.mark.parametrize(
    ("options", "words", "resampling"),
    [
        (Options(fast=True), "×4 with quick", ""),
        (Options("schn-nf", 2, fast=True, off="3.1"), "×2 with schn-nf + fast without 3.1", ""),
        (Options("quick", width=80, denoise=0.5), "×2 with quick, denoise 0.5", "run at ×4 and shrunk to ×2"),
        (Options("nearest", 3, denoise=0.5), "×3 with nearest", ""),
    ],
)
def test_a_result_names_what_really_ran(low, options, words, resampling):
    description = finish(upscale_task(low, options)).description
    assert (str(description), description.resampling) == (words, resampling)


@pytest.mark.parametrize("model", ["photo", "quick"])
def test_deblurring_by_2_gains_on_a_blur_of_one_and_a_half_pixels(model):
    from scipy.ndimage import gaussian_filter

    truth = np.array(Image.open(examples()["astronaut"]))[:256, 96:352]
    soft = sr.Degradation(shrink="antialiased")(gaussian_filter(truth, (6, 6, 0)))
    plain, deblurred = (psnr(np.asarray(sr.upscale(soft, model, deblur=deblur)), truth, 4) for deblur in (1, 2))
    assert deblurred - plain >= 0.7


@pytest.mark.parametrize(("model", "scale", "deblur"), [("quick", 1, 4), ("quick", 4, 2.5), ("bicubic", 1.5, 2)])
def test_deblurring_keeps_the_size_and_tiles_leave_no_seam(low, model, scale, deblur):
    frame = np.dstack([low, np.full(low.shape[:2], 255, np.uint8)])[:31, :37]
    options = Options(model, scale, deblur=deblur, precision="fp32")
    whole, tiled = (finish(upscale_task(frame, replace(options, tile=side))).picture for side in (None, 16))
    assert whole.size == sr.upscale(frame, "bicubic", scale).size
    assert np.abs(np.asarray(whole, int) - tiled).max() <= 2


def test_a_single_pixel_can_be_deblurred():
    assert np.abs(np.asarray(sr.upscale(np.full((1, 1, 3), 90, np.uint8), "quick", deblur=4), int) - 90).max() <= 3


def test_12_bit_data_is_enlarged_as_the_same_picture_at_full_brightness_is(low):
    twelve = low.astype(np.uint16) * 16
    result = sr.upscale(twelve, "quick", precision="fp32").frames[0]
    assert np.abs(result / 16 - sr.upscale(low, "quick", precision="fp32").frames[0]).mean() < 0.4
