"""The trial that finds what an external network takes and gives."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import sr
from sr.models import open_model


@pytest.fixture(scope="module")
def quick():
    """A trained network, as a bare function."""
    return sr.load("quick").requires_grad_(False).forward


def gap(a, b):
    return np.abs(np.asarray(a, int) - np.asarray(b)).max()


@pytest.mark.parametrize(
    ("wrap", "said"),
    [
        (lambda net: lambda x: net(x / 255) * 255, "works on values from 0 to 255"),
        (lambda net: lambda x: net(x / 255), "takes values from 0 to 255 but gives 0 to 1"),
        (lambda net: lambda x: net(x) * 255, "takes values from 0 to 1 but gives 0 to 255"),
        (lambda net: lambda x: net(x) * 2 - 1, "gives −1 to 1"),
        (lambda net: lambda x: net(x).flip(1), "swaps red and blue"),
        (lambda net: lambda x: (x, net(x)), "has 2 outputs"),
        (lambda net: lambda x: {"features": x.mean(1), "picture": net(x)}, "has 2 outputs"),
    ],
)
def test_another_convention_is_found_and_said_and_gives_the_same_picture(quick, low, wrap, said):
    with pytest.warns(UserWarning, match=rf"^[^\n]* is a ×4 model that [^\n]*{said}[^\n]*$"):
        result = sr.upscale(low, wrap(quick))
    assert gap(result, sr.upscale(low, quick)) <= 1


@pytest.mark.filterwarnings("error")
def test_the_usual_convention_is_found_with_no_warning(quick):
    assert open_model(quick).findings == "forward is a ×4 model that takes RGB from 0 to 1 at any size"


@pytest.mark.parametrize("multiple", [7, 8, 12, 24, 48])
def test_a_network_with_windows_is_padded_to_them(low, multiple):
    def windowed(image):
        return F.interpolate(F.pixel_shuffle(F.pixel_unshuffle(image, multiple), multiple), scale_factor=2)

    with pytest.warns(UserWarning, match=f"multiples of {multiple} "):
        assert np.array_equal(sr.upscale(low[:29, :37], windowed, 2), low[:29, :37].repeat(2, 0).repeat(2, 1))


@pytest.mark.parametrize("tile", [None, 16])
def test_a_network_that_trims_its_border_is_padded_and_stays_in_place(low, tile):
    def unpadded(image):
        return F.interpolate(image, scale_factor=2)[..., 7:-7, 7:-7]

    with pytest.warns(UserWarning, match="trims 7 pixels"):
        assert np.array_equal(sr.upscale(low, unpadded, 2, tile=tile), low.repeat(2, 0).repeat(2, 1))


def test_a_model_that_is_meant_to_change_colours_is_left_to_do_so(low):
    def sepia(image):
        return image.mean(1, keepdim=True).sqrt() * torch.tensor([1.0, 0.8, 0.6])[:, None, None]

    with pytest.warns(UserWarning, match="changes the colours"):
        result = sr.upscale(low, sepia, 1)
    assert gap(result, 255 * np.sqrt(low.mean(2, keepdims=True) / 255) * [1, 0.8, 0.6]) < 0.51


@pytest.mark.parametrize("change", [torch.zeros_like, lambda x: (x - 0.45) / 0.02, lambda x: x.flip(2, 3)])
def test_a_model_that_fits_no_convention_is_refused_with_the_cause(low, change):
    with pytest.raises(sr.ModelError, match=r"does not give back the picture.*its values ran from"):
        sr.upscale(low, lambda image: change(F.interpolate(image, scale_factor=2)))
