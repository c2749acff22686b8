import numpy as np
import pytest

from sr.files.depth import significant_bits, stretched


def grey(*values, dtype=np.uint16):
    return np.array(values, dtype).reshape(-1, 1, 1)


@pytest.mark.parametrize(
    ("brightest", "bits"),
    [(0, 8), (255, 8), (256, 10), (1023, 10), (1024, 12), (4095, 12), (4096, 14), (16383, 14), (16384, 16)],
)
def test_the_depth_is_the_smallest_that_holds_the_brightest_value(brightest, bits):
    assert significant_bits(grey(0, brightest)) == bits


def test_the_depth_holds_every_frame():
    assert significant_bits(grey(255, dtype=np.uint8)) == 8
    assert significant_bits(grey(100), grey(3000), grey(900)) == 12
    assert significant_bits(grey(100), grey(65535)) == 16


@pytest.mark.parametrize("colours", [1, 3])
def test_alpha_neither_counts_nor_changes(noise, colours):
    frame = noise(colours + 1, np.uint16)
    frame[..., :colours] >>= 4
    before = frame.copy()
    assert significant_bits(frame) == 12
    result = stretched(frame, 12)
    assert np.array_equal(result[..., -1], frame[..., -1])
    assert np.array_equal(result[..., :colours] >> 4, frame[..., :colours])
    assert np.array_equal(frame, before)


@pytest.mark.parametrize("bits", [8, 10, 12, 14])
def test_every_level_keeps_its_share_of_white(bits):
    white = 2**bits - 1
    result = stretched(grey(*range(white + 1)), bits)
    assert result.dtype == np.uint16
    assert result.ravel().tolist() == [(2 * 65535 * level + white) // (2 * white) for level in range(white + 1)]


def test_values_above_the_depth_become_white():
    assert stretched(grey(4095, 4096, 65535), 12).ravel().tolist() == [65535] * 3


def test_frames_that_fill_their_type_are_unchanged(noise):
    for frame, bits in [(noise(), 8), (noise(), 12), (noise(3, np.uint16), 16)]:
        assert np.array_equal(stretched(frame, bits), frame)


def test_a_frame_of_several_bands_is_stretched_throughout(noise):
    narrow = noise(3, np.uint8, 700, 600).astype(np.uint16)
    assert np.array_equal(stretched(narrow, 8), narrow * 257)
