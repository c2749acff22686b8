"""Other people's networks: modules, functions and ONNX files. `tests/research` has those that need spandrel."""

import copy
import sys

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

import sr
from benchmarks.peer import to_onnx
from sr.imaging.pixels import luma, to_pixels, to_tensor
from sr.models import open_model


def gap(a, b):
    return np.abs(np.asarray(a, int) - np.asarray(b)).max()


@torch.no_grad()
def direct(net, pixels):
    return to_pixels(net(to_tensor(pixels)))


@pytest.mark.parametrize("kind", ["module", "function", "onnx", "half", "fixed"])
def test_an_external_models_result_is_its_own(small, photo, tmp_path, kind):
    net, path = small(), tmp_path / "external.onnx"
    external = {
        "module": lambda: net,
        "function": lambda: net.forward,
        "onnx": lambda: to_onnx(net, path),
        "half": lambda: to_onnx(copy.deepcopy(net).half(), path),
        "fixed": lambda: to_onnx(net, path, (1, 3, 48, 64), fixed=True),
    }[kind]()
    inside = np.s_[:-2, :-2] if kind == "fixed" else np.s_[:]  # where the picture ends, its border is repeated
    assert gap(np.asarray(sr.upscale(photo, external, 2, tile=50))[inside], direct(net, photo)[inside]) <= 1


def test_a_luma_only_model_gets_bicubics_chroma(small, low, tmp_path):
    net = small(1)
    result = to_tensor(np.asarray(sr.upscale(low, to_onnx(net, tmp_path / "y.onnx", (1, 1, 8, 8)), 2)))
    plain = to_tensor(np.asarray(sr.upscale(low, "bicubic", 2)))
    assert (luma(result) - net(luma(to_tensor(low)))).abs().median() < 1 / 255
    assert ((result - luma(result)) - (plain - luma(plain))).abs().median() < 1 / 255


def test_an_external_model_with_needs_of_size_is_padded_to_them(low):
    def unet(image):
        coarse = F.interpolate(F.avg_pool2d(F.pad(image, [3] * 4, mode="reflect")[..., 3:-3, 3:-3], 8), scale_factor=8)
        return F.interpolate(image + 0 * coarse, scale_factor=3)

    assert open_model(unet).align == 8
    for part in (low[:29, :37], low[:1, :1]):
        assert np.array_equal(sr.upscale(part, unet, 3), part.repeat(3, 0).repeat(3, 1))


@pytest.mark.parametrize(("channels", "dtype"), [(1, np.uint16), (2, np.uint8), (4, np.uint8)])
def test_an_external_model_gets_all_that_ours_get(small, low, channels, dtype):
    frame = np.dstack([low, low[..., 0]])[..., -channels:].astype(dtype) * (np.iinfo(dtype).max // 255)
    result = sr.upscale(sr.Picture((frame, frame[::-1])), small(), 3.5, ensemble=True, tile=20, denoise=0.5, wrap=True)
    assert [(f.shape, f.dtype) for f in result.frames] == [((112, 140, channels), dtype)] * 2
    assert np.abs(result.frames[0][..., 0].mean() / frame[..., 0].mean() - 1) < 0.1


@pytest.mark.filterwarnings("ignore:.*weight_norm")
def test_the_callers_module_is_never_changed(small, low):
    net = small()
    net.body.insert(0, nn.Sequential(nn.utils.weight_norm(nn.Conv2d(3, 3, 1)), nn.BatchNorm2d(3), nn.Dropout()))
    net.double()
    before = copy.deepcopy(net.state_dict())
    assert np.array_equal(sr.upscale(low, net), sr.upscale(low, net))
    assert all(part.training for part in net.modules())
    torch.testing.assert_close(net.state_dict(), before, rtol=0, atol=0)


@pytest.mark.parametrize("scale", [2, 3])
def test_an_external_model_that_sees_the_whole_tile_leaves_no_seam(scale):
    """Its tiles differ by many grey levels, and yet no step between two pixels is larger than two."""
    ramp = np.tile(np.linspace(40, 200, 192)[None, :, None], (96, 1, 3)).astype(np.uint8)

    def attentive(image):
        return F.interpolate(0.8 * image + 0.2 * image.mean(), scale_factor=2, mode="bilinear")

    tiled, whole = (np.asarray(sr.upscale(ramp, attentive, scale, tile=tile), int) for tile in (48, 512))
    assert np.abs(tiled - whole).max() > 8
    assert max(np.abs(np.diff(tiled, axis=axis)).max() for axis in (0, 1)) <= 2


def larger(image):
    return F.interpolate(image, scale_factor=2)


@pytest.mark.parametrize(
    ("external", "words"),
    [
        (lambda image: 1 / 0, "failed on a trial"),
        (lambda image: image[:, :1], r"returned \(1, 1, 64, 64\)"),
        (lambda image: "done", "returned str"),
        (lambda image: larger(image) * torch.nan, "not finite"),
        (lambda image: larger(image) if image.shape[2] <= 64 else image, r"returned \(1, 3, 128, 160\)"),
        (lambda image: larger(image) if image.shape[2] <= 64 else {}["key\nand more"], "failed on 160 × 128 pixels"),
    ],
)
def test_an_external_model_that_misbehaves_gets_one_line_that_names_it(photo, external, words):
    external.__name__ = "mine"
    with pytest.raises(sr.SRError, match=rf"^mine [^\n]*{words}[^\n]*$"):
        sr.upscale(photo, external)


def test_files_that_cannot_be_run_say_why(small, low, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "spandrel", None)
    (tmp_path / "a.onnx").write_text("<html>")
    torch.save({"w": torch.ones(1)}, tmp_path / "bare.pth")
    torch.save(small().body, tmp_path / "whole.pth")
    for name, words in (
        ("a.onnx", "not an ONNX model"),
        ("bare.pth", r"pip install '\.\[research\]'"),
        ("whole.pth", "more than weights"),
    ):
        with pytest.raises(sr.ModelError, match=words):
            sr.upscale(low, tmp_path / name)


def test_the_commands_take_an_external_model(small, cli, tmp_path, monkeypatch, low, photo):
    monkeypatch.chdir(tmp_path)
    sr.Picture((low,)).save("low.png")
    sr.Picture((photo,)).save("truths/a.png")
    to_onnx(small(), tmp_path / "external.onnx")
    for command in (
        "upscale low.png --anchor",
        "inspect low.png -o seen",
        "merge low.png truths/a.png -o m.png",
        "evaluate truths",
    ):
        assert cli(*command.split(), "--model", "external.onnx")[0] == 0
    assert np.array_equal(sr.files.read("low-x4.png"), sr.upscale(low, "external.onnx", anchor=True))


@pytest.mark.parametrize(
    "words",
    [
        "Failed to allocate memory",  # ONNX Runtime
        "DefaultCPUAllocator: not enough memory: you tried to allocate 9 bytes",  # torch on Windows
    ],
)
def test_an_external_model_that_runs_out_of_memory_gets_smaller_tiles(photo, words):
    def cramped(image):
        if image[0, 0].numel() > 130**2:
            raise RuntimeError(words)
        return larger(image)

    large = np.tile(photo, (2, 2, 1))
    assert np.array_equal(sr.upscale(large, cramped, 2), large.repeat(2, 0).repeat(2, 1))


def test_one_of_our_networks_is_ours_when_it_comes_as_a_module(low):
    as_module, by_name = sr.inspect(low, sr.load("schn-nf")), sr.inspect(low, "schn-nf")
    assert np.array_equal(as_module.offsets, by_name.offsets)
    assert np.array_equal(sr.upscale(low, sr.load("photo"), off="2"), sr.upscale(low, "photo", off="2"))


CODE = """
import torch
from neighbour import SCALE

def build():
    return torch.nn.Upsample(scale_factor=SCALE)

ready = build()
number = 3
"""


@pytest.fixture
def code(tmp_path):
    (tmp_path / "neighbour.py").write_text("SCALE = 3")
    (tmp_path / "mine.py").write_text(CODE)
    return tmp_path / "mine.py"


@pytest.mark.parametrize("name", ["build", "ready"])
def test_a_file_of_code_gives_a_module_or_a_function_that_builds_one(code, low, name):
    assert np.array_equal(sr.upscale(low, f"{code}:{name}", 3), low.repeat(3, 0).repeat(3, 1))


@pytest.mark.parametrize(
    ("ending", "words"), [("", "as .*mine.py:NAME"), (":other", "nothing called other"), (":number", "it gave int")]
)
def test_a_wrong_name_in_a_file_of_code_is_explained(code, low, ending, words):
    with pytest.raises(sr.ModelError, match=words):
        sr.upscale(low, f"{code}{ending}")


@pytest.mark.parametrize("neighbour", ["layers.py", "layers/__init__.py"])
def test_each_file_of_code_gets_its_own_neighbours(tmp_path, low, neighbour):
    """The two networks differ only in the code of a neighbour, and are built in timm's usual form."""
    layers = "import torch\nclass Net(torch.nn.Module):\n def forward(self, x): return torch.nn.functional.interpolate"
    models = []
    for mode in ("nearest", "bilinear"):
        (tmp_path / mode / neighbour).parent.mkdir(parents=True)
        (tmp_path / mode / neighbour).write_text(f"{layers}(x, scale_factor=4, mode='{mode}')")
        (tmp_path / mode / "run.py").write_text("from layers import Net\ndef build(**settings): return Net()")
        models.append(open_model(f"{tmp_path / mode / 'run.py'}:build"))
        assert (
            gap(sr.upscale(low, models[-1]), to_pixels(F.interpolate(to_tensor(low), scale_factor=4, mode=mode))) <= 1
        )
    assert models[0].fingerprint != models[1].fingerprint


def test_a_module_that_takes_one_size_is_run_on_tiles_of_that_size(photo):
    class OneSize(nn.Upsample):
        def forward(self, image):
            assert image.shape[2:] == (64, 64)
            return super().forward(image)

    with pytest.warns(UserWarning, match="is run on tiles of 64 × 64"):
        model = open_model(nn.Sequential(OneSize(scale_factor=2)))
    assert gap(sr.upscale(photo, model, 2), photo.repeat(2, 0).repeat(2, 1)) <= 1
    assert len(sr.inspect(photo, model, scale=2).layers) == 1
