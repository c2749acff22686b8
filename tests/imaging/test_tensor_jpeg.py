import io

import numpy as np
import pytest
import torch
from PIL import Image

from sr.imaging.degrade import jpeg
from sr.imaging.pixels import to_pixels, to_tensor
from sr.imaging.tensor_jpeg import CHROMA_STEPS, LUMA_STEPS, tensor_jpeg

COLOURS = np.random.default_rng(0).integers(40, 200, (12, 14, 3), np.uint8)
GRAIN = np.random.default_rng(1).integers(0, 24, (96, 112, 1), np.uint8)
PIXELS = np.asarray(Image.fromarray(COLOURS).resize((112, 96), Image.Resampling.BILINEAR)) + GRAIN


def libjpeg(pixels, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", **options)
    return Image.open(file)


def ours(pixels, quality, halve_chroma=True):
    return to_pixels(tensor_jpeg(to_tensor(pixels), torch.tensor([quality]), torch.tensor([halve_chroma])))


def distance(a, b):
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


def test_the_tables_are_libjpegs():
    tables = libjpeg(PIXELS, quality=50).quantization
    assert [list(tables[0]), list(tables[1])] == [np.ravel(LUMA_STEPS).tolist(), np.ravel(CHROMA_STEPS).tolist()]


@pytest.mark.parametrize("quality", [5, 30, 50, 75, 90])
@pytest.mark.parametrize("halve_chroma", [True, False])
def test_it_makes_the_real_codecs_errors(quality, halve_chroma):
    real = libjpeg(PIXELS, quality=quality, subsampling="4:2:0" if halve_chroma else "4:4:4")
    # Not exactly: libjpeg's integer arithmetic rounds a few coefficients the other way.
    assert distance(ours(PIXELS, quality, halve_chroma), real) < min(1, distance(PIXELS, real) / 4)


def test_blocks_that_the_border_cuts():
    pixels = PIXELS[:37, :51]
    assert distance(ours(pixels, 40), jpeg(pixels, 40)) < distance(pixels, jpeg(pixels, 40)) / 4


def test_each_picture_has_settings_of_its_own():
    both = tensor_jpeg(to_tensor(PIXELS).repeat(2, 1, 1, 1), torch.tensor([20, 90]), torch.tensor([True, False]))
    assert distance(to_pixels(both[:1]), ours(PIXELS, 20)) < 0.01
    assert distance(to_pixels(both[1:]), ours(PIXELS, 90, halve_chroma=False)) < 0.01
