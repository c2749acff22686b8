"""Other people's networks: modules, functions and ONNX files. `tests/research` has those that need spandrel."""

import copy
import sys

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

import sr
from benchmarks.peer import Peer, to_onnx
from sr.imaging.pixels import luma, to_pixels, to_tensor
from sr.models import open_model
from sr.ui.site import offers_of


class Small(nn.Module):
    def __init__(self, channels=3):
        super().__init__()
        torch.manual_seed(0)
        self.body = nn.Sequential(nn.Conv2d(channels, 4 * channels, 3, padding=1), nn.PixelShuffle(2))

    def forward(self, image):
        return F.interpolate(image, scale_factor=2) + 0.1 * self.body(image)


def gap(a, b):
    return np.abs(np.asarray(a, int) - np.asarray(b)).max()


@torch.no_grad()
def direct(net, pixels):
    return to_pixels(net(to_tensor(pixels)))


@pytest.mark.parametrize("kind", ["module", "function", "onnx", "half", "fixed"])
def test_a_guests_result_is_its_own(photo, tmp_path, kind):
    net, path = Small(), tmp_path / "guest.onnx"
    guest = {
        "module": lambda: net,
        "function": lambda: net.forward,
        "onnx": lambda: to_onnx(net, path),
        "half": lambda: to_onnx(copy.deepcopy(net).half(), path),
        "fixed": lambda: to_onnx(net, path, (1, 3, 48, 64), fixed=True),
    }[kind]()
    inside = np.s_[:-2, :-2] if kind == "fixed" else np.s_[:]  # where the picture ends, its border is repeated
    assert gap(np.asarray(sr.upscale(photo, guest, 2, tile=50))[inside], direct(net, photo)[inside]) <= 1


def test_a_luma_only_guest_gets_bicubics_chroma(low, tmp_path):
    net = Small(1)
    result = to_tensor(np.asarray(sr.upscale(low, to_onnx(net, tmp_path / "y.onnx", (1, 1, 8, 8)), 2)))
    plain = to_tensor(np.asarray(sr.upscale(low, "bicubic", 2)))
    assert (luma(result) - net(luma(to_tensor(low)))).abs().median() < 1 / 255
    assert ((result - luma(result)) - (plain - luma(plain))).abs().median() < 1 / 255


def test_a_guest_with_needs_of_size_is_padded_to_them(low):
    def unet(image):
        coarse = F.interpolate(F.avg_pool2d(F.pad(image, [3] * 4, mode="reflect")[..., 3:-3, 3:-3], 8), scale_factor=8)
        return F.interpolate(image + 0 * coarse, scale_factor=3)

    assert open_model(unet).align == 8
    for part in (low[:29, :37], low[:1, :1]):
        assert np.array_equal(sr.upscale(part, unet, 3), part.repeat(3, 0).repeat(3, 1))


@pytest.mark.parametrize(("channels", "dtype"), [(1, np.uint16), (2, np.uint8), (4, np.uint8)])
def test_a_guest_gets_all_that_ours_get(low, channels, dtype):
    frame = np.dstack([low, low[..., 0]])[..., -channels:].astype(dtype) * (np.iinfo(dtype).max // 255)
    result = sr.upscale(sr.Picture((frame, frame[::-1])), Small(), 3.5, ensemble=True, tile=20, denoise=0.5, wrap=True)
    assert [(f.shape, f.dtype) for f in result.frames] == [((112, 140, channels), dtype)] * 2
    assert np.abs(result.frames[0][..., 0].mean() / frame[..., 0].mean() - 1) < 0.1


@pytest.mark.filterwarnings("ignore:.*weight_norm")
def test_the_callers_module_is_never_changed(low):
    net = nn.Sequential(
        nn.utils.weight_norm(nn.Conv2d(3, 12, 1)), nn.BatchNorm2d(12), nn.Dropout(), nn.PixelShuffle(2)
    ).double()
    before = copy.deepcopy(net.state_dict())
    assert np.array_equal(sr.upscale(low, net), sr.upscale(low, net))
    assert all(part.training for part in net.modules())
    torch.testing.assert_close(net.state_dict(), before, rtol=0, atol=0)


@pytest.mark.parametrize("scale", [2, 3])
def test_a_guest_that_sees_the_whole_tile_leaves_no_seam(scale):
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
    ("guest", "words"),
    [
        (lambda image: 1 / 0, "failed on a trial"),
        (lambda image: image[:, :1], r"returned \(1, 1, 64, 64\)"),
        (lambda image: [image], "returned list"),
        (lambda image: larger(image) * torch.nan, "not finite"),
        (lambda image: larger(image) if image.shape[2] <= 64 else image, r"returned \(1, 3, 128, 160\)"),
        (lambda image: larger(image) if image.shape[2] <= 64 else {}["key\nand more"], "failed on 160 × 128 pixels"),
    ],
)
def test_a_guest_that_misbehaves_gets_one_line_that_names_it(photo, guest, words):
    guest.__name__ = "mine"
    with pytest.raises(sr.SRError, match=rf"^mine [^\n]*{words}[^\n]*$"):
        sr.upscale(photo, guest)


def test_files_that_cannot_be_run_say_why(low, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "spandrel", None)
    (tmp_path / "a.onnx").write_text("<html>")
    torch.save({"w": torch.ones(1)}, tmp_path / "bare.pth")
    torch.save(Small().body, tmp_path / "whole.pth")
    for name, words in (
        ("a.onnx", "not an ONNX model"),
        ("bare.pth", r"pip install '\.\[research\]'"),
        ("whole.pth", "more than weights"),
    ):
        with pytest.raises(sr.ModelError, match=words):
            sr.upscale(low, tmp_path / name)


def test_onnx_runs_on_a_gpu_provider_where_there_is_one(tmp_path, monkeypatch):
    import onnxruntime

    asked, real = [], onnxruntime.InferenceSession
    monkeypatch.setattr(
        onnxruntime, "get_available_providers", lambda: ["DmlExecutionProvider", "CPUExecutionProvider"]
    )
    monkeypatch.setattr(onnxruntime, "InferenceSession", lambda *a: asked.append(a[2][0]) or real(*a[:2], a[2][-1:]))
    for device in (None, "cpu"):
        open_model(to_onnx(Small(), tmp_path / "a.onnx"), device=device)
    assert asked == [("DmlExecutionProvider", {}), "CPUExecutionProvider"]


def test_a_folder_of_models_is_listed_and_its_guests_wait_for_their_first_use(tmp_path):
    to_onnx(Small(), tmp_path / "photo.onnx")
    for name in ("cut.safetensors", "cut.onnx", "notes.txt"):
        (tmp_path / name).write_text("half")
    with pytest.warns(UserWarning, match="skipped") as warned:
        offers = offers_of([tmp_path], None)
    assert offers["photo′"].loaded is None and offers["photo"].loaded.maps and "cut" not in offers
    assert sorted(str(warning.message).split(":")[0].rpartition("/")[2] for warning in warned) == [
        "cut.onnx",
        "cut.safetensors",
    ]


def test_the_commands_take_a_guest(cli, tmp_path, monkeypatch, low, photo):
    monkeypatch.chdir(tmp_path)
    sr.Picture((low,)).save("low.png")
    sr.Picture((photo,)).save("truths/a.png")
    to_onnx(Small(), tmp_path / "guest.onnx")
    for command in (
        "upscale low.png --anchor",
        "inspect low.png -o seen",
        "merge low.png truths/a.png -o m.png",
        "evaluate truths",
    ):
        assert cli(*command.split(), "--model", "guest.onnx")[0] == 0
    assert np.array_equal(sr.files.read("low-x4.png"), sr.upscale(low, "guest.onnx", anchor=True))


@pytest.mark.parametrize("kind", ["module", "onnx"])
def test_real_esrgan_gives_its_published_score(data, tmp_path, kind):
    guest = Peer(data) if kind == "module" else to_onnx(Peer(data), tmp_path / "x4v3.onnx")
    rows = sr.evaluate(
        data / "bench/Set14", {"it": guest}, results=data / "peer/real-esrgan-general-x4v3", anchor=kind == "module"
    )
    scores = {row["method"].rpartition("/")[2] or "theirs": row["psnr"] for row in rows}
    assert scores["it"] == pytest.approx(scores["theirs"], abs=0.02)
    assert scores.get("it + anchor", np.inf) > scores["it"] + 1.2


def test_real_esrgans_tiles_cannot_be_told_from_the_whole(data, photo):
    guest = open_model(Peer(data))
    tiled, whole = (np.asarray(sr.upscale(photo[:96, :128], guest, anchor=True, tile=tile), int) for tile in (64, 512))
    assert np.abs(tiled - whole).mean() < 0.15 and np.abs(np.diff(tiled - whole, axis=1)[:, 254:258]).max() <= 3


def test_a_guest_in_grey_levels_is_refused(low):
    with pytest.raises(sr.ModelError, match="returned values around 12"):
        sr.upscale(low, lambda image: 255 * F.interpolate(image, scale_factor=2))


@pytest.mark.parametrize("device", ["mps", "banana"])
def test_onnx_fails_on_a_named_device_that_it_cannot_use(low, tmp_path, monkeypatch, device):
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(sr.ModelError, match=f"cannot use {device}"):
        sr.upscale(low, to_onnx(Small(), tmp_path / "a.onnx"), device=device)


def test_a_guest_that_runs_out_of_memory_gets_smaller_tiles(photo):
    def guest(image):
        if image[0, 0].numel() > 130**2:
            raise Exception("Failed to allocate memory")
        return F.interpolate(image, scale_factor=2)

    large = np.tile(photo, (2, 2, 1))
    assert np.array_equal(sr.upscale(large, guest, 2), large.repeat(2, 0).repeat(2, 1))


def test_the_lab_shows_a_replaced_file_anew(lab, tmp_path):
    net, path = Small(), tmp_path / "run.onnx"
    panel = lab([to_onnx(net, path)])
    before = panel("scores", model="run", region=128)
    nn.init.ones_(net.body[0].bias)
    to_onnx(net, path)
    assert panel("scores", model="run", region=128)["rows"][-1][1] != before["rows"][-1][1]
