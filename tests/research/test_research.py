"""What needs the extra `research`: `make test-research`."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import sr
from benchmarks.peer import WEIGHTS
from sr.analysis.lpips import VGG_ON_THE_HUB
from sr.analysis.scores import METRICS, measure
from sr.imaging.pixels import to_pixels, to_tensor
from sr.models.names import download_from_hub
from sr.nets.realesrgan import from_weights

pytestmark = pytest.mark.research


def oracles():
    from spandrel.architectures import ESRGAN, Compact

    return {
        "compact ×4": lambda: Compact.Compact(num_feat=8, num_conv=3, upscale=4),
        "compact ×2, luma": lambda: Compact.Compact(num_in_ch=1, num_out_ch=1, num_feat=8, num_conv=1, upscale=2),
        "RRDB ×4": lambda: ESRGAN.ESRGAN(num_filters=8, num_blocks=2, scale=4),
        "RRDB ×2": lambda: ESRGAN.ESRGAN(num_filters=8, num_blocks=1, scale=2),
        "RRDB ×2, unshuffled": lambda: ESRGAN.ESRGAN(in_nc=12, num_filters=8, num_blocks=1, scale=4, shuffle_factor=2),
    }


@pytest.mark.parametrize("name", ["compact ×4", "compact ×2, luma", "RRDB ×4", "RRDB ×2", "RRDB ×2, unshuffled"])
@torch.no_grad()
def test_our_two_real_esrgan_networks_are_spandrels(name):
    import spandrel

    torch.manual_seed(0)
    theirs = oracles()[name]().eval()
    for weight in theirs.parameters():  # so that no layer's part is too faint to show
        weight.add_(0.05 * torch.randn_like(weight))
    ours = from_weights(theirs.state_dict())
    image = torch.rand(1, ours.channels, 18, 26)
    torch.testing.assert_close(ours(image), theirs(image), atol=1e-4, rtol=1e-4)
    # And the other way round, with the names that the published weights have.
    loaded = spandrel.ModelLoader().load_from_state_dict(ours.state_dict()).model.eval()
    torch.testing.assert_close(ours(image), loaded(image), atol=1e-4, rtol=1e-4)


def test_the_real_weights_give_what_spandrel_gives(data, low):
    import spandrel

    theirs = spandrel.ModelLoader().load_from_file(data / WEIGHTS).eval()(to_tensor(low).contiguous())
    assert np.abs(np.asarray(sr.upscale(low, data / WEIGHTS, precision="fp32"), int) - to_pixels(theirs)).max() <= 1


def test_another_architecture_runs_through_spandrel_and_can_be_seen_into(tmp_path, low):
    from spandrel.architectures import PLKSR

    torch.manual_seed(0)
    net = PLKSR.PLKSR(dim=8, n_blocks=1, upscaling_factor=2, kernel_size=5).eval()
    for weight in net.feats[-1].parameters():
        weight.data *= 0.05
    torch.save({f"_orig_mod.{name}": value for name, value in net.state_dict().items()}, path := tmp_path / "a.pth")
    expected = to_pixels(net(to_tensor(low).contiguous()).detach())
    assert np.abs(np.asarray(sr.upscale(low, path, 2), int) - expected).max() <= 1
    assert sr.attribute(low, path, scale=2).diffusion > 0 and sr.inspect(low, path, 2).layers


def test_weights_of_no_known_architecture_get_one_line(tmp_path, low):
    save_file({"w": torch.ones(1)}, tmp_path / "a.safetensors")
    with pytest.raises(sr.ModelError, match=r"a\.safetensors: not an architecture that spandrel knows.*FILE.py:NAME"):
        sr.upscale(low, tmp_path / "a.safetensors")


@pytest.mark.filterwarnings("ignore")
def test_lpips_is_the_packages_own(photo, low, monkeypatch):
    import lpips
    import torchvision

    result, vgg = np.asarray(sr.upscale(low, "bicubic")), torchvision.models.vgg16()
    ours = measure(result, photo, METRICS)["lpips"]
    # The package as it runs with its own download, which holds these same weights.
    vgg.load_state_dict(load_file(download_from_hub(VGG_ON_THE_HUB, "model.safetensors")), strict=False)
    monkeypatch.setattr(torchvision.models, "vgg16", lambda pretrained: vgg)
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")  # for the old file that comes with the package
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
    assert "LPIPS (VGG)" in panel("scores", lpips=True, region=128)["headings"]
    assert [line.name for line in panel("trade-lpips", region=128).parts[0].lines] == ["schn-nf", "photo", "freqnet"]
