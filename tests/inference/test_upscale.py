import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter

import sr
from sr.analysis.scores import psnr
from sr.catalogue import BASELINES, NETWORKS
from sr.imaging.pixels import to_pixels, to_tensor
from sr.inference.upscale import upscale_task
from sr.models import Model
from sr.options import Options
from sr.resources import examples


def gap(a, b):
    return np.abs(np.asarray(a).astype(int) - np.asarray(b)).max()


@pytest.mark.parametrize(
    ("model", "scale"), [("photo", 4), ("schn-nf", 2), ("schn-an", 4), ("freqnet", 4), ("quick", 4)]
)
def test_tiles_are_within_a_grey_level_of_the_whole(model, scale, photo, raw):
    part = photo[:91, :117]
    with torch.no_grad():
        whole = to_pixels(sr.load(model, scale)(to_tensor(part)))
    assert gap(raw(part, model, scale, precision="fp32", tile=48), whole) <= 1


@given(
    height=st.integers(1, 60),
    width=st.integers(1, 60),
    channels=st.integers(1, 4),
    dtype=st.sampled_from([np.uint8, np.uint16]),
    scale=st.integers(4, 32).map(lambda quarters: quarters / 4),
    tile=st.integers(20, 50),
    model=st.sampled_from([*NETWORKS, *BASELINES]),
)
def test_any_size_mode_scale_and_tile(photo, height, width, channels, dtype, scale, tile, model):
    level = np.iinfo(dtype).max // 255
    rgba = np.dstack([photo, np.where(photo[::-1, :, 0] > 150, 255, 0)])[:height, :width].astype(dtype) * level
    frame = rgba[..., {1: [0], 2: [0, 3], 3: [0, 1, 2], 4: [0, 1, 2, 3]}[channels]]
    (tiled,), (whole,) = (sr.upscale(frame, model, scale, precision="fp32", tile=side).frames for side in (tile, 512))
    assert (tiled.shape, tiled.dtype) == ((int(height * scale + 0.5), int(width * scale + 0.5), channels), dtype)
    assert gap(tiled, whole) <= level


@pytest.mark.parametrize("model", [*NETWORKS, *BASELINES])
@pytest.mark.parametrize("shape", [(1, 1, 3), (500, 3, 3)])
def test_tiny_and_thin_pictures_keep_their_colour(model, shape):
    result = np.asarray(sr.upscale(np.full(shape, (200, 120, 40), np.uint8), model))
    assert result.shape == (4 * shape[0], 4 * shape[1], 3)
    assert gap(result, (200, 120, 40)) < 8


@pytest.mark.parametrize(
    ("model", "scale"), [*((m, s) for m in ("bicubic", "bilinear", "lanczos") for s in (2.5, 3)), ("nearest", 3)]
)
def test_baselines_are_pillows(model, scale, low):
    plane = low[..., 1]
    expected = Image.fromarray(plane.astype(np.float32)).resize(
        (int(40 * scale), int(32 * scale)), Image.Resampling[model.upper()]
    )
    assert gap(sr.upscale(plane, model, scale, tile=16), np.asarray(expected).clip(0, 255)) < 0.51


def test_a_width_sets_the_scale(low):
    assert sr.upscale(low, width=101).size == (101, 81)
    with pytest.raises(sr.PictureError, match="from that size to 320 × 256"):
        sr.upscale(low, width=321)


@pytest.mark.parametrize(
    ("box", "size"),
    [
        ({"height": 64}, (80, 64)),
        ({"width": 200, "height": 64}, (80, 64)),
        ({"width": 100, "height": 999}, (100, 80)),
    ],
)
def test_a_height_sets_the_scale_and_with_a_width_the_result_fits_inside_both(low, box, size):
    assert sr.upscale(low, "bicubic", **box).size == size


def test_the_colour_under_clear_pixels_plays_no_part_and_alpha_stays_sharp():
    y, x = np.mgrid[:48, :48]
    inside = (np.hypot(x - 24, y - 24) < 14)[..., None]
    green, black = (np.where(inside, (220, 30, 30, 255), (0, g, 0, 0)).astype(np.uint8) for g in (255, 0))
    result = np.asarray(sr.upscale(green))
    assert np.array_equal(result, sr.upscale(black))
    alpha = result[..., 3]
    assert gap(result[alpha > 0][:, :3], (220, 30, 30)) < 8
    assert (alpha[70:120, 70:120] == 255).all() and not alpha[:24].any()
    soft = np.asarray(sr.upscale(green, "bicubic"))[..., 3]
    assert ((alpha > 25) & (alpha < 230)).sum() < ((soft > 25) & (soft < 230)).sum()


def test_sixteen_bits_are_real():
    ramp = np.tile(np.linspace(30000, 31000, 64).astype(np.uint16), (16, 1))
    assert len(np.unique(sr.upscale(ramp))) > 200


def test_the_ensemble_is_the_mean_of_eight_views(low, raw):
    views = [(turns, step) for turns in range(4) for step in (1, -1)]
    members = [np.rot90(raw(np.rot90(low[::s], t) / 255, precision="fp32"), -t)[::s] / 257 for t, s in views]
    difference = np.abs(raw(low, ensemble=True, precision="fp32") - np.mean(members, 0))
    assert np.percentile(difference, 98) < 0.51  # the rest were clipped one by one


@pytest.mark.parametrize(("model", "off"), [("schn-an", ""), ("photo", "2.1")])
def test_fast_is_the_fifth_modules_result(low, raw, model, off):
    assert np.array_equal(raw(low, model, fast=True, off=off), sr.inspect(low, model, off=off).results[4])


def test_fast_with_the_default_model_is_quick(low):
    assert np.array_equal(sr.upscale(low, fast=True), sr.upscale(low, "quick"))


def test_a_device_may_be_torchs_own_object(low):
    assert np.array_equal(sr.upscale(low, "quick", device=torch.device("cpu")), sr.upscale(low, "quick", device="cpu"))


def test_importing_changes_nothing_in_the_process():
    code = (
        "import os; before = dict(os.environ); import sr.inference.upscale; print(*os.environ.keys() - before.keys())"
    )
    plain = {name: value for name, value in os.environ.items() if not name.startswith(("GOMP", "THP"))}
    added = subprocess.check_output([sys.executable, "-c", code], env=plain, text=True)
    assert "GOMP" not in added and "THP" not in added


@pytest.mark.parametrize("name", list(examples()))
@pytest.mark.parametrize("softness", [0, 2.5])
@pytest.mark.parametrize("model", ["photo", "quick"])
def test_the_default_precision_costs_under_a_twentieth_of_a_decibel(name, softness, model):
    truth = np.array(Image.open(examples()[name]).filter(ImageFilter.GaussianBlur(softness)))[:296, :448]
    small = sr.Degradation(shrink="antialiased")(truth)
    exact, default = (psnr(np.asarray(sr.upscale(small, model, precision=p)), truth) for p in ("fp32", "auto"))
    assert exact - default < 0.05


def test_a_cpu_without_bfloat16_does_not_emulate_it():
    code = "from sr.models import open_model; print(open_model('photo', 4, 'cpu').dtype)"
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == "torch.float32"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("model", NETWORKS)
def test_the_gpu_agrees_with_the_cpu(model, photo):
    assert gap(sr.upscale(photo, model, device="cuda"), sr.upscale(photo, model, device="cpu", precision="fp32")) <= 2


def test_tiles_shrink_when_memory_runs_out(photo, monkeypatch):
    expected, run, most = sr.upscale(photo, "bicubic"), Model.__call__, [6000]

    def cramped(self, image):
        if image[0, 0].numel() > most[0]:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return run(self, image)

    monkeypatch.setattr(Model, "__call__", cramped)
    assert gap(sr.upscale(photo, "bicubic"), expected) <= 1
    most[0] = 0
    with pytest.raises(sr.PictureError, match="--device cpu"):
        sr.upscale(photo, "bicubic")


def test_a_result_that_is_not_finite_is_an_error(low, monkeypatch):
    monkeypatch.setattr("sr.models.baseline.Interpolation.forward", lambda self, image: image * torch.nan)
    with pytest.raises(sr.PictureError, match="not finite"):
        sr.upscale(low, "bicubic")


def test_progress_comes_tile_by_tile_and_frame_by_frame(low):
    steps = list(upscale_task(sr.Picture((low, low)), Options("bicubic", tile=20)))
    assert [step.done for step in steps] == pytest.approx([n / 8 for n in range(1, 9)])
    assert steps[-1].stage == "frame 2 of 2: tile 4 of 4"


def test_threads_that_ablate_one_model_never_see_each_others_switches(low):
    switches = ["", "1", "2", "3.1,5.2"]
    alone = [np.asarray(sr.upscale(low, off=off)) for off in switches]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda off: np.asarray(sr.upscale(low, off=off)), switches * 4))
    assert len({result.tobytes() for result in alone}) == 4
    assert all(map(np.array_equal, together, alone * 4))


@pytest.mark.parametrize(
    "options",
    [
        *({"scale": scale} for scale in (0.5, 9, float("nan"), "4")),
        {"scale": 2, "width": 100},
        {"scale": 2, "height": 100},
        {"deblur": 5},
        {"scale": 10**400},
        {"off": "9.1"},
        {"off": "1", "model": "bicubic"},
        {"fast": True, "model": "freqnet"},
        {"adapt": True, "model": "lanczos"},
        {"device": "tpu"},
        {"device": "cuda:99"},
        {"precision": "fp4"},
        {"denoise": 2},
        {"quality": 0},
        {"model": 5},
        {"model": "~nobody-at-all/x"},
    ],
)
def test_wrong_options_are_refused(options, low):
    with pytest.raises((sr.SettingError, sr.ModelError)):
        sr.upscale(low, **options)
