import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.fft import dctn
from skimage.color import rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from sr.imaging import metrics
from sr.imaging.dct import from_maps, merge_rings, to_maps
from sr.imaging.degrade import blur, gaussian_kernels
from sr.imaging.pixels import luma, studio_luma, to_pixels, to_tensor
from sr.imaging.resample import resize

sides = st.integers(1, 70)


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


@given(sides, sides, sides, sides, st.sampled_from(["bicubic", "bilinear", "lanczos", "plain"]))
def test_resizing_agrees_with_pillow_and_opencv(height, width, new_height, new_width, kernel):
    plane, size = noise(height, width), (new_width, new_height)
    if kernel == "plain":
        expected = cv2.resize(plane, size, interpolation=cv2.INTER_CUBIC)
    else:
        expected = np.asarray(Image.fromarray(plane).resize(size, Image.Resampling[kernel.upper()]))
    np.testing.assert_allclose(resize(torch.tensor(plane)[None, None], *size[::-1], kernel)[0, 0], expected, atol=1e-4)


@given(sides, sides)
def test_each_picture_is_blurred_by_its_own_kernel_as_opencv_would(height, width):
    kernels = gaussian_kernels(torch.tensor([0.5, 3]), torch.tensor([3.0, 1]), torch.tensor([0.0, 30]))
    planes = noise(2, 1, height, width)
    for ours, plane, kernel in zip(blur(torch.tensor(planes), kernels), planes, kernels, strict=True):
        np.testing.assert_allclose(ours[0], cv2.filter2D(plane[0], -1, kernel.numpy()), atol=1e-5)


def test_kernels_are_opencvs_and_turn_anticlockwise():
    flat, turned = gaussian_kernels(torch.tensor([3.0, 3]), torch.tensor([0.5, 0.5]), torch.tensor([0.0, 45]))
    np.testing.assert_allclose(flat, cv2.getGaussianKernel(15, 0.5) @ cv2.getGaussianKernel(15, 3).T, atol=1e-7)
    assert turned[4, 10] > 1000 * turned[10, 10]  # up and to the right


def test_the_dct_is_scipys_and_inverts():
    plane = torch.tensor(noise(1, 1, 64, 96))
    expected = dctn(plane.view(2, 32, 3, 32).numpy(), axes=(1, 3), norm="ortho").transpose(1, 3, 0, 2)
    np.testing.assert_allclose(to_maps(plane).view(32, 32, 2, 3), expected, atol=1e-5)
    torch.testing.assert_close(from_maps(to_maps(plane)), plane)


@given(sides, sides)
def test_merging_no_ring_changes_nothing_and_every_ring_takes_the_luma(height, width):
    base, donor = torch.tensor(noise(2, 1, 3, height, width))
    assert torch.equal(merge_rings(base, donor, frozenset()), base)
    merged = merge_rings(base, donor, frozenset(range(32)))
    torch.testing.assert_close(luma(merged), luma(donor))
    torch.testing.assert_close(merged - luma(merged), base - luma(base))


def test_metrics_agree_with_scikit_image(photo):
    other = cv2.GaussianBlur(photo, (5, 5), 1)
    a, b = to_tensor(other), to_tensor(photo)
    window = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 255}
    assert metrics.psnr(a, b).item() == pytest.approx(peak_signal_noise_ratio(photo, other), abs=1e-4)
    assert metrics.ssim(a, b).item() == pytest.approx(
        structural_similarity(photo, other, channel_axis=2, **window), abs=1e-4
    )
    np.testing.assert_allclose(255 * studio_luma(b)[0, 0], rgb2ycbcr(photo)[..., 0], atol=1e-3)


def test_frm_of_equal_pictures_is_the_floor_of_its_loss(photo):
    image = to_tensor(photo)
    assert metrics.frm(image, image).item() == pytest.approx(30, abs=1e-3)
    assert metrics.frm(image[..., :31], image[..., :31]).isnan()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_every_level_survives_being_a_float(dtype):
    levels = np.arange(np.iinfo(dtype).max + 1).astype(dtype).reshape(-1, 16, 1)
    assert np.array_equal(to_pixels(to_tensor(levels), dtype), levels)
