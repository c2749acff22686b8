from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F

import sr
from sr.imaging.dct import to_maps
from sr.nets import SCHN, FreqNet, FreqNetSettings, SCHNSettings
from sr.nets.freqnet import PAPER
from sr.nets.schn import PaperHead, SCHModule


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def stirred(module):
    """Layers that start at zero would hide all that lies before them."""
    for parameter in module.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    return module


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def test_the_papers_parameter_counts():
    net = SCHN(SCHNSettings(head="paper"))
    assert count(net) == 6_310_840
    assert count(net) - count(net.heads[:-1]) == 2_162_787


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_a_folded_head_gives_the_same_result_away_from_the_border(scale):
    head, features = stirred(PaperHead(8, scale)), torch.randn(1, 8, 9, 11)
    torch.testing.assert_close(head.folded()(features)[..., 1:-1, 1:-1], head(features)[..., 1:-1, 1:-1])


@pytest.mark.parametrize("modules", [0, 1, 12])
@pytest.mark.parametrize("maps", [0, 1, 2, 3])
@pytest.mark.parametrize(("head", "reuse"), [("folded", True), ("paper", False)])
def test_every_schn_starts_as_bicubic(modules, maps, head, reuse):
    image = torch.rand(2, 3, 5, 6)
    net = SCHN(SCHNSettings(2, modules, maps, 4, head, reuse))
    torch.testing.assert_close(net(image), F.interpolate(image, scale_factor=2, mode="bicubic"))


@pytest.mark.parametrize("maps", [1, 2, 3])
def test_the_maps_are_those_of_the_grouped_convolution(maps):
    module, hidden = stirred(SCHModule(SCHNSettings(maps=maps, width=4), 0)), torch.randn(2, 4 * maps, 5, 6)
    grouped = F.conv2d(hidden, module.offsets.weight, module.offsets.bias, padding=1, groups=maps)
    torch.testing.assert_close(module.offsets(hidden), grouped)


def test_switching_an_output_off_is_zeroing_its_weights_and_leaves_no_trace():
    net, image = stirred(SCHN(SCHNSettings(modules=3, width=4))), torch.rand(1, 3, 8, 8)
    with torch.no_grad():
        intact, ablated = net(image), net(image, off=frozenset({(1, 0)}))
        assert torch.equal(net(image), intact) and not torch.allclose(ablated, intact)
        net.stages[1].fuse.weight[:, 4:8] = 0
        torch.testing.assert_close(net(image), ablated)


SMALL_PAPER = replace(PAPER, width=4, spatial_blocks=1, deformable_blocks=1, frequency_blocks=1)


@pytest.mark.parametrize(
    "settings",
    [SMALL_PAPER, *(FreqNetSettings(width=4, **{name: 0}) for name in ("deformable_groups", "depthwise_groups"))],
)
def test_freqnet_changes_only_the_lowest_luma_channels(settings):
    net, image = stirred(FreqNet(settings)), torch.rand(1, 3, 8, 16)
    with torch.no_grad():
        change = net(image) - F.interpolate(image, scale_factor=4, mode="bicubic")
    torch.testing.assert_close(change[:, :1], change[:, 2:], atol=1e-4, rtol=0)
    size = to_maps(change[:, :1]).abs().amax((0, 2, 3)).view(32, 32)
    region = settings.region
    assert size[:region, :region].min() > 10 * max(size[region:].max(), size[:, region:].max())


def test_the_papers_freqnet_shrinks_by_four_stride_2_convolutions():
    convolutions = [layer for layer in FreqNet(SMALL_PAPER).shrink if isinstance(layer, torch.nn.Conv2d)]
    assert [layer.stride for layer in convolutions] == [(2, 2)] * 4
    assert convolutions[-1].out_channels == 100


def test_our_shrinking_trunk_starts_as_an_exact_dct():
    from scipy.fft import dctn

    plane = torch.randn(32, 32)
    small = dctn(plane.view(8, 4, 8, 4).numpy(), axes=(1, 3), norm="ortho").transpose(1, 3, 0, 2).reshape(1, 16, 8, 8)
    joined = FreqNet(FreqNetSettings(width=4)).shrink(torch.from_numpy(small))
    torch.testing.assert_close(joined, to_maps(plane[None, None], 24), atol=1e-4, rtol=0)


@pytest.mark.parametrize("fields", [{"modules": 13}, {"maps": -1}, {"head": "other"}, {"width": 2.5}])
def test_settings_are_checked(fields):
    with pytest.raises(sr.SettingError):
        SCHNSettings(**fields)
