"""Real-ESRGAN's two networks, and their weights by name. `tests/research` checks the networks against spandrel."""

import hashlib
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

import numpy as np
import pytest
import torch

import sr
from benchmarks.peer import WEIGHTS
from sr.analysis.scores import psnr
from sr.catalogue import DOWNLOADS
from sr.imaging.pixels import to_pixels, to_tensor
from sr.models import open_model
from sr.models.downloads import cached_path
from sr.nets.realesrgan import Compact, RRDBNet, from_weights
from sr.resources import examples


@pytest.fixture
def net():
    torch.manual_seed(0)
    net = Compact(width=8, inner_convolutions=2).requires_grad_(False)
    net.body[-1].weight *= 0.02
    net.body[-1].bias.zero_()
    return net


@pytest.fixture
def makers(net, tmp_path, monkeypatch):
    """A local server in place of the makers' own, which publishes `net` as `realesrgan`."""
    torch.save({"params": net.state_dict()}, file := BytesIO())
    published = file.getvalue()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(published)))
            self.end_headers()
            self.wfile.write(server.content)
            server.may_close.wait(30)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.status, server.content = [], 200, published
    server.may_close = threading.Event()
    server.may_close.set()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    download = DOWNLOADS["realesrgan"]._replace(sha256=hashlib.sha256(published).hexdigest())
    monkeypatch.setitem(DOWNLOADS, "realesrgan", download)
    monkeypatch.setenv("SR_RELEASES", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    yield server
    server.shutdown()
    server.server_close()


def test_weights_are_fetched_once_and_only_when_asked_for(makers, net, low, cli, tmp_path):
    sr.Picture((low,)).save(tmp_path / "a.png")
    assert "4.9 MB, downloaded on first use" in cli("models")[1]
    assert cli("upscale", tmp_path / "a.png", "--model", "quick")[0] == 0
    assert makers.asked == []

    status, _, errors = cli("upscale", tmp_path / "a.png", "-o", tmp_path / "b.png", "--model", "realesrgan")
    assert status == 0 and all(words in errors for words in ("4.9 MB", "BSD 3-Clause", "http://127.0.0.1"))
    assert np.array_equal(sr.upscale(low, "realesrgan", precision="fp32"), to_pixels(net(to_tensor(low))))
    assert torch.equal(sr.load("realesrgan").body[0].weight, net.body[0].weight)
    assert makers.asked == ["/v0.2.5.0/realesr-general-x4v3.pth"]


@pytest.mark.parametrize("fault", ["cut off", "wrong file", "not found"])
def test_a_bad_download_leaves_nothing_behind_and_can_be_tried_again(makers, low, tmp_path, fault):
    good = makers.content
    makers.content = {"cut off": good[:100], "wrong file": good[::-1], "not found": b""}[fault]
    makers.status = 404 if fault == "not found" else 200
    with pytest.raises(sr.ModelError, match=r"Download http://.*x4v3\.pth yourself, and put it in .*checkpoints$"):
        sr.upscale(low, "realesrgan")
    assert [path for path in (tmp_path / "cache").rglob("*") if path.is_file()] == []
    makers.content, makers.status = good, 200
    assert sr.upscale(low, "realesrgan").size == (160, 128)


def test_a_stalled_download_is_given_up(makers, low, monkeypatch):
    monkeypatch.setattr("sr.models.downloads.PATIENCE", 0.2)
    makers.content = makers.content[:100]
    makers.may_close.clear()
    with pytest.raises(sr.ModelError, match="stalled") as refusal:
        sr.upscale(low, "realesrgan")
    makers.may_close.set()
    assert "timed out" in str(refusal.value.__cause__)


def test_these_models_cannot_be_published_or_fine_tuned_and_are_not_fetched_for_that(makers, cli, tmp_path):
    pictures = examples()["cat"].parent
    assert "not an SR Lab checkpoint" in cli("publish", "realesrgan", "someone/weights")[2]
    errors = cli("train", "quick-x4", "--data", pictures, "--out", tmp_path / "run", "--start", "realesrgan")[2]
    assert "not an SR Lab checkpoint" in errors and makers.asked == []


@pytest.mark.parametrize("variable", [("HF_HUB_OFFLINE", "1"), ("SR_RELEASES", "http://127.0.0.1:1")])
def test_offline_one_line_says_where_to_put_the_file_and_that_works(makers, low, monkeypatch, variable):
    monkeypatch.setenv(*variable)
    path = cached_path("realesrgan")
    with pytest.raises(sr.ModelError, match=r"^[^\n]*x4v3\.pth yourself[^\n]*$") as refusal:
        sr.upscale(low, "realesrgan")
    assert str(refusal.value).endswith(str(path.parent))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"another file")
    with pytest.raises(sr.ModelError, match="not the file that its makers published"):
        sr.upscale(low, "realesrgan")
    path.write_bytes(makers.content)
    assert sr.upscale(low, "realesrgan").size == (160, 128) and makers.asked == []


@pytest.mark.parametrize("prefix", ["", "module.", "_orig_mod."])
def test_any_file_of_these_families_opens_without_the_extra(net, low, tmp_path, monkeypatch, prefix):
    monkeypatch.setitem(sys.modules, "spandrel", None)
    weights = {prefix + name: value for name, value in net.state_dict().items()}
    torch.save({"params": {}, "params_ema": weights}, tmp_path / "mine.pth")
    assert np.array_equal(sr.upscale(low, tmp_path / "mine.pth", precision="fp32"), to_pixels(net(to_tensor(low))))


def test_the_networks_have_the_published_numbers_of_parameters():
    with torch.device("meta"):
        counts = [sum(weight.numel() for weight in net.parameters()) for net in (Compact(), RRDBNet())]
    assert counts == [1_213_296, 16_697_987]


@pytest.mark.parametrize("unshuffle", [1, 2])
@torch.no_grad()
def test_enlarging_in_bands_changes_nothing(monkeypatch, unshuffle):
    torch.manual_seed(0)
    net = from_weights(RRDBNet(width=8, blocks=1, growth=4, unshuffle=unshuffle).state_dict())
    image = torch.rand(1, 3, 71, 9)
    whole = net(image)
    monkeypatch.setattr(RRDBNet, "BAND_PIXELS", 1)
    assert whole.shape[2:] == (71 * 4 // unshuffle, 9 * 4 // unshuffle)
    torch.testing.assert_close(net(image), whole)


@pytest.mark.scores
def test_the_real_weights_give_the_makers_own_result(data):
    rows = sr.evaluate(
        data / "bench/Set14", {"ours": data / WEIGHTS}, results=data / "peer/real-esrgan-general-x4v3", anchor=True
    )
    ours, anchored, theirs = (row["psnr"] for row in rows)
    assert ours == pytest.approx(theirs, abs=0.02) and anchored > ours + 1.2


def test_in_bfloat16_the_result_is_within_50_decibels_of_float32(data, photo):
    exact = open_model(data / WEIGHTS, device="cpu", precision="fp32")
    results = [np.asarray(sr.upscale(photo[40:72, 60:100], m)) for m in (exact, replace(exact, dtype=torch.bfloat16))]
    assert 50 < psnr(*results) < np.inf


def test_tiles_leave_no_seam(data, photo):
    part = photo[:64, :128]
    tiled, whole = (np.asarray(sr.upscale(part, data / WEIGHTS, anchor=True, tile=tile), int) for tile in (64, 512))
    assert np.abs(tiled - whole).mean() < 0.15 and np.abs(np.diff(tiled - whole, axis=1)[:, 254:258]).max() <= 3


@pytest.mark.skipif(torch.__version__ < "2.16", reason="older versions of torch still load the old format")
def test_a_file_in_torchs_old_format_is_refused_with_a_way_to_convert_it(net, low, tmp_path):
    old, new = tmp_path / "old.pth", tmp_path / "new.pth"
    torch.save(net.state_dict(), old, _use_new_zipfile_serialization=False)
    with pytest.raises(sr.ModelError, match=r"before 1\.6") as refusal:
        sr.upscale(low, old)
    eval(str(refusal.value).partition("in Python: ")[2], {"torch": torch, "OLD": old, "NEW": new})
    assert np.array_equal(sr.upscale(low, new, precision="fp32"), to_pixels(net(to_tensor(low))))
