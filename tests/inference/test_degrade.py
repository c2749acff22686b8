import cv2
import numpy as np
import pytest
from PIL import Image

import sr


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_blur_and_plain_shrinking_are_opencvs_across_tiles(scale, photo):
    truth = np.tile(photo[:49], (1, 150, 1))[:, :23999]
    height, width = 49 // scale, 23999 // scale
    blurred = cv2.GaussianBlur(truth[: height * scale, : width * scale].astype(np.float32), (15, 15), 0.5, sigmaY=3)
    expected = cv2.resize(blurred, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 255)
    assert np.abs(np.asarray(sr.Degradation(0.5, 3, scale=scale)(truth)) - expected).max() < 0.52


def test_antialiased_shrinking_is_pillows(photo):
    expected = Image.fromarray(photo[..., 0].astype(np.float32)).resize((40, 32), Image.Resampling.BICUBIC)
    assert (
        np.abs(np.asarray(sr.Degradation(shrink="antialiased")(photo[..., 0])) - np.clip(expected, 0, 255)).max() < 0.51
    )


def test_noise_is_seeded_has_its_deviation_and_spares_alpha():
    grey, noisy = np.full((400, 400, 4), 128, np.uint8), sr.Degradation(noise=15, scale=2)
    first = np.asarray(noisy(grey, seed=1))
    assert np.array_equal(first, noisy(grey, seed=1)) and not np.array_equal(first, noisy(grey, seed=2))
    assert first[..., :3].std() == pytest.approx(15, abs=0.15)
    assert (first[..., 3] == 128).all()


def test_jpeg_is_a_real_codec(photo):
    _, file = cv2.imencode(".jpg", photo[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 30])
    assert np.array_equal(sr.Degradation(jpeg=30, scale=1)(photo), cv2.imdecode(file, cv2.IMREAD_COLOR_RGB))


@pytest.mark.parametrize(
    "fields", [{"sigma_x": 4.1}, {"noise": -1}, {"jpeg": 0}, {"scale": 2.5}, {"shrink": "soft"}, {"kernel_size": 4}]
)
def test_values_out_of_range_are_refused(fields):
    with pytest.raises(sr.SettingError, match=next(iter(fields))):
        sr.Degradation(**fields)


def test_a_picture_smaller_than_the_scale_is_refused():
    with pytest.raises(sr.PictureError, match="3 × 9 is too small"):
        sr.Degradation()(np.zeros((9, 3), np.uint8))


@pytest.mark.parametrize("angle", [0, 5, 30, 45])
def test_a_thin_blur_keeps_its_length_at_any_angle(angle):
    y, x = np.mgrid[-7:8, -7:8]
    assert (sr.Degradation(2, 0, angle).kernel()[0].numpy() * (x * x + y * y)).sum() ** 0.5 == pytest.approx(
        2, abs=0.15
    )
