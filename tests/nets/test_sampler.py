import math
from itertools import product

import pytest
import torch
import torch.nn.functional as F

from sr.nets.sampler import warp

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]


def draw(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def by_grid_sample(features, offsets):
    height, width = features.shape[2:]
    copies = []
    for dx, dy in (pair.unbind(1) for pair in offsets.split(2, 1)):
        x, y = torch.arange(width) + dx, torch.arange(height)[:, None] + dy
        grid = torch.stack([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1], -1)
        copies.append(F.grid_sample(features, grid, align_corners=False))
    return torch.cat(copies, 1)


def test_equation_6_written_out():
    features, offsets = draw(1, 1, 4, 5), 2 * draw(1, 2, 4, 5, seed=1)

    def p(x, y):
        return features[0, 0, y, x].item() if 0 <= x < 5 and 0 <= y < 4 else 0

    warped = warp(features, offsets)
    for y1, x1 in product(range(4), range(5)):
        x, y = x1 + offsets[0, 0, y1, x1].item(), y1 + offsets[0, 1, y1, x1].item()
        xt, yt = math.floor(x), math.floor(y)
        expected = (
            (xt + 1 - x) * (yt + 1 - y) * p(xt, yt)
            + (x - xt) * (yt + 1 - y) * p(xt + 1, yt)
            + (xt + 1 - x) * (y - yt) * p(xt, yt + 1)
            + (x - xt) * (y - yt) * p(xt + 1, yt + 1)
        )
        assert warped[0, 0, y1, x1].item() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("keep", [False, True])
def test_values_and_gradients_are_those_of_grid_sample(device, keep):
    inputs = draw(2, 6, 7, 9).requires_grad_(), (3 * draw(2, 6, 7, 9, seed=1)).requires_grad_()
    ours = warp(*(tensor.to(device) for tensor in inputs), keep).cpu()
    theirs = torch.cat([inputs[0]] * keep + [by_grid_sample(*inputs)], 1)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)
    weights = draw(*ours.shape, seed=2)
    gradients = (torch.autograd.grad(result, inputs, weights) for result in (ours, theirs))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=0)


def test_zero_offsets_copy_a_wide_picture_in_bfloat16():
    features = draw(1, 4, 2, 700).bfloat16()
    assert torch.equal(warp(features, torch.zeros(1, 2, 2, 700).bfloat16()), features)


def test_offsets_that_are_not_finite_show_in_the_result():
    assert warp(draw(1, 2, 3, 3), torch.full((1, 2, 3, 3), torch.nan)).isnan().all()
