"""Attribution and layers, for any network."""

import copy
import gc
import weakref
from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

import sr
from benchmarks.peer import to_onnx
from sr.analysis.attribution import attribution_task, diffusion_index
from sr.analysis.layers import layer_activations, list_layers, skip_layer_task
from sr.analysis.sample import Sample
from sr.imaging.pixels import to_pixels, to_tensor
from sr.inference.progress import finish
from sr.models import open_model
from sr.options import Options
from sr.views.attribution import attribution_figure


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(4, 4, 3, padding=1)

    def forward(self, x):
        return x + self.conv(x).relu()


class Net(nn.Module):
    def __init__(self, blocks=2):
        super().__init__()
        torch.manual_seed(0)
        self.head = nn.Conv2d(4, 12, 1)  # declared first, and run last
        self.stem = nn.Conv2d(3, 4, 3, padding=1)
        self.blocks = nn.Sequential(*(Block() for _ in range(blocks)))

    def forward(self, image):
        detail = F.pixel_shuffle(self.head(self.blocks(self.stem(image))), 2)
        return F.interpolate(image, scale_factor=2) + 0.02 * detail


@pytest.mark.parametrize("model", ["bicubic", "quick", "schn-nf"])
def test_the_attributions_sum_to_the_targets_change(model, low):
    seen = sr.attribute(low, model, (80, 64))
    assert seen.map.shape == low.shape[:2] and seen.change > 1
    assert seen.map.sum() == pytest.approx(seen.change, rel=0.03)


def test_a_filter_of_known_size_gives_exactly_its_own_support():
    noise = np.random.default_rng(0).integers(256, size=(70, 90, 3), dtype=np.uint8)

    def smooth(image):
        return 0.8 * image + 0.2 * F.avg_pool2d(image, 5, 1, 2)

    seen = sr.attribute(noise, smooth, (60, 30), scale=1)
    expected = np.zeros((70, 90), bool)
    expected[22 - 2 : 38 + 2, 52 - 2 : 68 + 2] = True
    expected[39, 69] = False  # the patch's last pixel is in no difference
    assert np.array_equal(seen.map != 0, expected) and not seen.reaches_edge


def test_a_model_that_uses_the_edge_of_the_window_is_said_to():
    noise = np.random.default_rng(0).integers(256, size=(90, 90, 3), dtype=np.uint8)
    assert sr.attribute(noise, lambda x: 0.8 * x + 0.2 * x.roll(20, 3), (45, 45), scale=1).reaches_edge


def test_the_index_of_a_uniform_map_and_of_a_single_pixel():
    single = np.zeros((10, 20))
    single[3, 4] = -5
    assert (diffusion_index(np.ones((10, 20))), diffusion_index(single)) == pytest.approx((100, 100 / 200))


def test_attribution_follows_the_switches_and_the_warp(low):
    maps = [sr.attribute(low[:16, :16], "schn-nf", (32, 32), **how) for how in ({}, {"off": "all"}, {"warp": 0})]
    assert len({seen.map.tobytes() for seen in maps}) == 3
    assert [seen.description.label for seen in maps] == ["schn-nf", "schn-nf without all", "schn-nf at warp 0"]


def test_the_model_its_gradients_and_its_mode_are_not_changed(low):
    net = Net().train()
    before = copy.deepcopy(net.state_dict())
    for model in (net, net.forward):
        sr.attribute(low, model, scale=2)
        sr.inspect(low, model, 2)
    assert net.training and all(weight.grad is None and weight.requires_grad for weight in net.parameters())
    assert not any(layer._forward_hooks for layer in net.modules())
    torch.testing.assert_close(net.state_dict(), before, rtol=0, atol=0)


def test_attribution_can_be_stopped_between_two_steps(low):
    calls = []
    model = open_model(lambda image: calls.append(1) or F.interpolate(image, scale_factor=2))
    calls.clear()
    assert next(attribution_task(Sample(low, 2), Options(model), None)).done < 0.1 and len(calls) == 1


def test_what_onnx_and_a_bare_function_lack_is_said_in_one_line(cli, tmp_path, low):
    sr.Picture((low,)).save(tmp_path / "low.png")
    (tmp_path / "mine.py").write_text("import torch\ndef up(x): return torch.nn.functional.interpolate(x, None, 2)")
    for model, lacks, has_gradients in (
        (to_onnx(Net(), tmp_path / "net.onnx"), "whose gradients we cannot reach", False),
        (f"{tmp_path}/mine.py:up", "is a bare function, and has no layers", True),
    ):
        status, _, errors = cli("inspect", tmp_path / "low.png", "-o", tmp_path / "seen", "--model", model)
        assert status == 0 and lacks in errors.splitlines()[-1]
        assert (tmp_path / "seen/attribution.npy").exists() == has_gradients


def test_layers_are_listed_in_running_order_with_their_sizes(low):
    listing = list_layers(Sample(low, 2), Options(open_model(Net())))
    pixels = 32 * 40
    assert [(layer.name, layer.shape, layer.parameters, layer.macs, layer.can_skip) for layer in listing.layers] == [
        ("stem", (4, 32, 40), 112, 108 * pixels, False),
        ("blocks", (4, 32, 40), 296, 288 * pixels, True),
        ("blocks.0", (4, 32, 40), 148, 144 * pixels, True),
        ("blocks.0.conv", (4, 32, 40), 148, 144 * pixels, True),
        ("blocks.1", (4, 32, 40), 148, 144 * pixels, True),
        ("blocks.1.conv", (4, 32, 40), 148, 144 * pixels, True),
        ("head", (12, 32, 40), 60, 48 * pixels, False),
    ]


@torch.no_grad()
def test_a_layers_channels_are_its_output_with_the_most_active_first(low):
    net = Net()
    shown = layer_activations(Sample(low, 2), Options(open_model(net)), "stem", None).channels
    expected = net.stem(to_tensor(low))[0].numpy()
    assert list(shown) == np.argsort(-expected.std((1, 2))).tolist()
    np.testing.assert_allclose(list(shown.values()), expected[list(shown)], atol=1e-5)


@torch.no_grad()
def test_switching_a_block_off_is_taking_it_out(low):
    net = Net()
    options = Options(open_model(net))
    intact = np.asarray(sr.upscale(low, options.model, 2))
    skipped = finish(skip_layer_task(Sample(low, 2), options, "blocks.1"))
    del net.blocks[1]
    assert np.abs(skipped.pixels.astype(int) - to_pixels(net(to_tensor(low)))).mean() < 0.01
    assert skipped.label == "Net without blocks.1" and not np.array_equal(skipped.pixels, intact)
    assert np.array_equal(sr.upscale(low, options.model, 2), intact)


def test_no_layers_output_is_kept_while_the_later_ones_run(low, monkeypatch):
    outputs, alive, forward = [], [], Block.forward

    def watched(self, x):
        alive.append(sum(output() is not None for output in outputs))
        outputs.append(weakref.ref(result := forward(self, x)))
        return result

    model = open_model(Net(blocks=20))
    gc.collect()
    monkeypatch.setattr(Block, "forward", watched)
    list_layers(Sample(low, 2), Options(model))
    layer_activations(Sample(low, 2), Options(model), "blocks.3", None)
    assert len(alive) == 40 and max(alive) <= 1


def test_a_network_that_overwrites_its_features_has_the_map_of_one_that_does_not(low):
    def enlarge(image, overwrite):
        features = image * 1
        detail = 0.1 * features.square()
        features = features.add_(detail) if overwrite else features + detail
        return torch.nn.functional.interpolate(features, scale_factor=4, mode="bilinear")

    in_place, plain = (sr.attribute(low, partial(enlarge, overwrite=flag)).map for flag in (True, False))
    assert np.abs(plain).max() > 0 and np.allclose(in_place, plain)


def test_a_module_with_torchscript_inside_is_inspected(low, monkeypatch):
    class Compiled(nn.Upsample):
        """This stands in for a TorchScript module, which the newest torch can no longer make."""

        def register_forward_pre_hook(self, hook):
            raise RuntimeError("register_forward_pre_hook is not supported on ScriptModules")

    monkeypatch.setattr("torch.jit.ScriptModule", Compiled)
    seen = sr.inspect(low, nn.Sequential(nn.Identity(), Compiled(scale_factor=4)))
    assert [layer.name for layer in seen.layers] == ["0"]


def test_the_caption_names_the_window_that_was_used(low):
    sample = Sample(low[:20, :24], 4)
    attribution = finish(attribution_task(sample, Options("quick"), (40, 40)))
    assert "a window of 24 × 20 input pixels" in attribution_figure(sample, [attribution]).caption
