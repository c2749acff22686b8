import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from sr.files import Metadata, Picture, read
from sr.files.colour import profile_from
from sr.imaging.light import SRGB

P3 = Metadata().with_code_points(12, 13).icc
LINEAR_GREY = profile_from(SRGB, 1, grey=True)
P3_TO_SRGB = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]])


def encoded(light):
    light = np.clip(light, 0, 1)
    return 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def p3_as_srgb(frame):
    return encoded(((frame / 255 + 0.055) / 1.055) ** 2.4 @ P3_TO_SRGB.T)


def cmyk_profile():
    """A press on which the inks only darken: no ink is white, and all black is L* = 0."""
    ramp = bytes(range(256))
    corners = b"".join(bytes([0 if inks % 2 else 255, 128, 128]) for inks in range(16))
    table = b"mft1" + bytes(4) + bytes([4, 3, 2, 0]) + (np.eye(3) * 65536).astype(">i4").tobytes()
    table += ramp * 4 + corners + ramp * 3
    header = struct.pack(">I4xI4s4s4s12x4s88x", 144 + len(table), 0x02100000, b"prtr", b"CMYK", b"Lab ", b"acsp")
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".avif", ".tif"])
def test_a_profile_is_kept_and_the_numbers_are_untouched(tmp_path, blocks, suffix):
    Image.fromarray(blocks).save(tmp_path / "a.png", icc_profile=P3)
    assert read(tmp_path / "a.png").write(tmp_path / f"b{suffix}") == []
    assert read(tmp_path / f"b{suffix}").metadata.icc == P3
    with Image.open(tmp_path / f"b{suffix}") as image:
        assert image.info["icc_profile"] == P3
        assert np.abs(np.array(image, int) - blocks).mean() < 1


def test_the_screen_and_gif_get_srgb(tmp_path, blocks):
    picture = Picture((blocks,), Metadata(icc=P3))
    assert np.abs(picture.rgb() - p3_as_srgb(blocks)).max() < 2
    assert "sRGB" in picture.write(tmp_path / "a.gif")[0]
    assert np.array_equal(read(tmp_path / "a.gif").rgb(), picture.rgb())


def test_a_grey_profile_stays_on_grey_and_is_applied_for_webp(tmp_path):
    ramp = np.arange(256, dtype=np.uint8).reshape(16, 16, 1)
    picture = Picture((ramp,), Metadata(icc=LINEAR_GREY))
    picture.write(tmp_path / "a.jpg")
    assert read(tmp_path / "a.jpg").metadata.icc == LINEAR_GREY
    picture.write(tmp_path / "a.webp")
    webp = read(tmp_path / "a.webp")
    assert webp.metadata.icc is None
    assert np.abs(webp.frames[0] - encoded(ramp / 255)).max() < 1.5


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".jxl", ".gif"])
@pytest.mark.parametrize("channels", [1, 3])
def test_16_bits_of_linear_light_keep_their_shadows(tmp_path, channels, suffix):
    levels = np.tile(np.arange(0, 3300, 25, dtype=np.uint16)[:, None], (8, 1, channels))
    picture = Picture((levels,), Metadata(icc=profile_from(SRGB, 1, grey=channels == 1)))
    assert np.abs(picture.rgb() - encoded(levels / 65535)).max() < 0.6
    picture.write(tmp_path / f"a{suffix}")
    assert np.abs(read(tmp_path / f"a{suffix}").rgb() - encoded(levels / 65535)).max() < 1.6


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (3, 1), (3, 3), (4, 4)])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_linear_light_is_converted_in_any_shape(noise, channels, shape):
    frame = noise(channels, np.uint16, *shape)
    colours = 1 if channels < 3 else 3
    frame[..., colours:] = 65535
    shown = Picture((frame,), Metadata(icc=profile_from(SRGB, 1, grey=colours == 1))).rgb()
    assert shown.shape == (*shape, 3)
    assert np.abs(shown - encoded(frame[..., :colours] / 65535)).max() < 1


@pytest.mark.parametrize("icc", [P3, profile_from(SRGB, 1.8), profile_from(SRGB, 2.6)], ids=["P3", "1.8", "2.6"])
def test_a_usual_profile_stays_when_16_bits_become_8(tmp_path, noise, icc):
    Picture((noise(3, np.uint16),), Metadata(icc=icc)).write(tmp_path / "a.jpg")
    assert read(tmp_path / "a.jpg").metadata.icc == icc


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_cmyk_goes_through_its_profile_and_leaves_it_behind(tmp_path, suffix):
    cyan = Image.new("CMYK", (8, 8), (255, 0, 0, 0))
    cyan.save(tmp_path / f"plain{suffix}")
    cyan.save(tmp_path / f"press{suffix}", icc_profile=cmyk_profile())
    assert read(tmp_path / f"plain{suffix}").frames[0][0, 0].tolist() == [0, 255, 255]
    picture = read(tmp_path / f"press{suffix}")
    assert picture.frames[0].min() > 250
    assert picture.metadata.icc is None


@pytest.mark.parametrize(
    ("chunk", "shown"),
    [
        ((b"gAMA", (100000).to_bytes(4)), lambda frame: encoded(frame / 255)),
        ((b"gAMA", (45455).to_bytes(4)), lambda frame: frame),
        ((b"cHRM", struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)), p3_as_srgb),
        ((b"cHRM", bytes(32)), lambda frame: frame),
        ((b"cICP", bytes([12, 13, 0, 1])), p3_as_srgb),
    ],
)
def test_colours_stated_in_png_chunks_reach_other_formats(tmp_path, png, blocks, chunk, shown):
    (tmp_path / "a.png").write_bytes(png.file((48, 32), 8, 2, [chunk, (b"IDAT", png.data(blocks, 8))]))
    read(tmp_path / "a.png").write(tmp_path / "b.tif")
    assert np.abs(read(tmp_path / "b.tif").rgb() - shown(blocks.astype(float))).max() < 2


@pytest.mark.parametrize("gamma", [1.0, 1.8])
def test_a_grey_png_is_shown_with_its_gamma(tmp_path, png, gamma):
    ramp = np.arange(256).reshape(16, 16, 1)
    chunks = [(b"gAMA", round(100000 / gamma).to_bytes(4)), (b"IDAT", png.data(ramp, 8))]
    (tmp_path / "a.png").write_bytes(png.file((16, 16), 8, 0, chunks))
    assert np.abs(read(tmp_path / "a.png").rgb() - encoded((ramp / 255) ** gamma)).max() < 1.5


def test_a_10_bit_heic_keeps_its_depth_and_its_primaries(tmp_path, blocks):
    deep = blocks.astype(np.uint16) * 257
    colours = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 6, "full_range_flag": 1}
    pillow_heif.from_bytes("RGB;16", (48, 32), deep.tobytes()).save(tmp_path / "a.heic", chroma=444, **colours)
    picture = read(tmp_path / "a.heic")
    assert np.abs(picture.frames[0] / 257 - blocks).mean() < 2
    assert (picture.metadata.icc, picture.metadata.format.name) == (P3, "jpeg")


def test_an_avif_keeps_its_primaries(tmp_path, blocks):
    Image.fromarray(blocks).save(tmp_path / "a.avif")
    assert read(tmp_path / "a.avif").metadata.icc is None
    (tmp_path / "a.avif").write_bytes((tmp_path / "a.avif").read_bytes().replace(b"nclx\0\x01", b"nclx\0\x0c"))
    assert read(tmp_path / "a.avif").metadata.icc == P3


def test_a_damaged_profile_is_taken_as_srgb(blocks):
    assert np.array_equal(Picture((blocks,), Metadata(icc=P3[:100])).rgb(), blocks)
