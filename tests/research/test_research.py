"""What needs the extra `research`: `make test-research`."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import sr
from benchmarks.peer import WEIGHTS
from sr.analysis.scores import VGG_ON_THE_HUB, measure
from sr.imaging.pixels import to_pixels, to_tensor
from sr.models.names import download

pytestmark = pytest.mark.research


@pytest.mark.parametrize("suffix", [".safetensors", ".pth"])
def test_real_esrgans_weights_give_its_published_score(data, tmp_path, suffix):
    torch.save({"params": load_file(data / WEIGHTS)}, tmp_path / "x4v3.pth")
    guest = tmp_path / "x4v3.pth" if suffix == ".pth" else data / WEIGHTS
    ours, theirs = sr.evaluate(data / "bench/Set14", guest, results=data / "peer/real-esrgan-general-x4v3")
    assert ours["psnr"] == pytest.approx(theirs["psnr"], abs=0.02)
    assert ours["parameters"] == 1_213_296


def architectures():
    from spandrel.architectures import ESRGAN, SPAN, SwinIR

    return {
        "ESRGAN": lambda: ESRGAN.ESRGAN(num_filters=8, num_blocks=1, scale=2),
        "SPAN": lambda: SPAN.SPAN(num_in_ch=3, num_out_ch=3, feature_channels=8, upscale=2),
        "SwinIR": lambda: SwinIR.SwinIR(
            embed_dim=12, depths=[2], num_heads=[2], window_size=8, upscale=2, upsampler="pixelshuffledirect"
        ),
    }


@pytest.mark.parametrize("name", ["ESRGAN", "SPAN", "SwinIR"])
def test_architectures_give_what_spandrel_gives(tmp_path, low, name):
    import spandrel

    torch.manual_seed(0)
    torch.save(architectures()[name]().state_dict(), path := tmp_path / "guest.pth")
    part = low[:29, :37]
    expected = to_pixels(spandrel.ModelLoader().load_from_file(path).eval()(to_tensor(part).contiguous()))
    assert expected.std() > 0 and np.abs(np.asarray(sr.upscale(part, path, 2), int) - expected).max() <= 1


def test_weights_of_no_known_architecture_get_one_line(tmp_path, low):
    save_file({"w": torch.ones(1)}, tmp_path / "a.safetensors")
    with pytest.raises(sr.ModelError, match=r"a\.safetensors: not an architecture that spandrel knows"):
        sr.upscale(low, tmp_path / "a.safetensors")


@pytest.mark.filterwarnings("ignore")
def test_lpips_is_the_packages_own(photo, low, monkeypatch):
    import lpips
    import torchvision

    result, vgg = np.asarray(sr.upscale(low, "bicubic")), torchvision.models.vgg16()
    ours = measure(result, photo, ["lpips"])["lpips"]
    # The package as it runs with its own download, which holds these same weights.
    vgg.load_state_dict(load_file(download(VGG_ON_THE_HUB, "model.safetensors")), strict=False)
    monkeypatch.setattr(torchvision.models, "vgg16", lambda pretrained: vgg)
    theirs = lpips.LPIPS(net="vgg", verbose=False)(lpips.im2tensor(result), lpips.im2tensor(photo)).item()
    assert 0.1 < ours == pytest.approx(theirs, abs=1e-4)


def test_lpips_is_one_more_column_of_which_the_lowest_is_best(tmp_path, photo):
    sr.Picture((photo,)).save(tmp_path / "set/a.png")
    plain, ours = sr.evaluate(tmp_path / "set", ["bicubic", "photo"], metric="lpips", out=tmp_path / "t.md")
    assert ours["lpips"] < plain["lpips"] and f"**{ours['lpips']:.3f}**" in (tmp_path / "t.md").read_text(
        encoding="utf-8"
    )


def test_the_lab_shows_lpips_and_plots_it_against_psnr(lab):
    panel = lab()
    assert "LPIPS" in panel("scores", lpips=True, region=128)["headings"]
    assert [line.name for line in panel("trade", region=128).parts[0].lines] == ["schn-nf", "photo", "freqnet"]
