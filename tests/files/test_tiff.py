import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from sr.errors import PictureError
from sr.files import Picture, read, read_header
from sr.files.formats import tiff as tiff_format

LAYOUTS = [
    {},
    {"byteorder": ">", "compression": "zlib", "predictor": True, "rowsperstrip": 4},
    {"tile": (16, 16), "compression": "zlib", "bigtiff": True},
    {"planarconfig": "separate", "compression": "zlib", "predictor": True, "rowsperstrip": 4},
    {"planarconfig": "separate", "tile": (16, 16), "byteorder": ">"},
]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [2, 3, 4])
def test_every_layout_is_read_exactly(tmp_path, noise, layout, dtype, channels):
    frame = noise(channels, dtype, 21, 35)
    tifffile.imwrite(
        tmp_path / "a.tif",
        frame.transpose(2, 0, 1) if "planarconfig" in layout else frame,
        photometric="rgb" if channels > 2 else "minisblack",
        extrasamples=None if channels == 3 else ["unassalpha"],
        **layout,
    )
    assert np.array_equal(read(tmp_path / "a.tif").frames[0], frame)


@pytest.mark.parametrize("compression", [5, 8, 32773])
@pytest.mark.parametrize("floats", [False, True])
def test_what_libtiff_compresses_keeps_16_bits(tmp_path, noise, compression, floats):
    frame = noise(3, np.uint16)
    stored = (frame / 65535).astype(np.float32) if floats else frame
    options = [cv2.IMWRITE_TIFF_COMPRESSION, compression, cv2.IMWRITE_TIFF_PREDICTOR, 3 if floats else 2]
    cv2.imwrite(str(tmp_path / "a.tif"), stored[..., ::-1], options)
    assert np.array_equal(read(tmp_path / "a.tif").frames[0], frame)


def test_the_float_predictor_is_undone(tmp_path, noise):
    frame = noise(1, np.uint16)
    image = Image.fromarray((frame[..., 0] / 65535).astype(np.float32))
    image.save(tmp_path / "a.tif", compression="tiff_lzw", tiffinfo={317: 3})
    assert np.array_equal(read(tmp_path / "a.tif").frames[0], frame)


@pytest.mark.parametrize("value", [np.float32(255), np.float32("nan"), np.int16(-5), np.uint32(70000)])
def test_values_with_no_plain_meaning_are_refused(tmp_path, value):
    tifffile.imwrite(tmp_path / "a.tif", np.full((5, 5), value))
    with pytest.raises(PictureError, match=r"^a\.tif: its .* run from"):
        read(tmp_path / "a.tif")


def test_white_is_zero_premultiplied_alpha_and_previews(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(np.full((8, 8), 1000, np.uint16), photometric="miniswhite")
        tiff.write(np.zeros((2, 2), np.uint8), subfiletype=1)
        tiff.write(np.full((6, 5, 4), (20, 10, 0, 51), np.uint8), photometric="rgb", extrasamples=["assocalpha"])
    assert read_header(tmp_path / "a.tif").sizes == ((8, 8), (5, 6))
    assert [frame[0, 0].tolist() for frame in read(tmp_path / "a.tif").frames] == [[64535], [100, 50, 0, 51]]


@pytest.mark.parametrize(
    ("mode", "compression"), [("1", "group4"), ("P", "tiff_lzw"), ("RGB", "jpeg"), ("CMYK", "raw"), ("LAB", "raw")]
)
def test_other_kinds_of_page_agree_with_pillow(tmp_path, blocks, mode, compression):
    pages = [Image.fromarray(page).convert(mode) for page in (blocks, blocks[:16, 16:])]
    pages[0].save(tmp_path / "a.tif", compression=compression, save_all=True, append_images=pages[1:])
    for frame, page in zip(read(tmp_path / "a.tif").frames, pages, strict=True):
        assert np.abs(frame - np.array(page.convert("RGB"), int)).mean() < 2


@pytest.mark.parametrize("big", [False, True])
def test_tifffile_reads_the_pages_that_are_written(tmp_path, noise, monkeypatch, big):
    if big:
        monkeypatch.setattr(tiff_format, "_CLASSIC_BYTES", 0)
    frames = (noise(3, np.uint16, 500, 400), noise(1, width=1), noise(2, np.uint16), noise(4, height=5))
    assert Picture(frames).write(tmp_path / "a.tif") == []
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        assert tiff.is_bigtiff == big
        for page, frame, again in zip(tiff.pages, frames, read(tmp_path / "a.tif").frames, strict=True):
            assert np.array_equal(np.atleast_3d(page.asarray()), frame)
            assert np.array_equal(again, frame)


def test_each_page_keeps_its_own_resolution(tmp_path, noise):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(noise(), resolution=(300, 150), resolutionunit="inch")
        tiff.write(noise(), resolution=(100, 100), resolutionunit="centimeter")
    picture = read(tmp_path / "a.tif")
    picture.with_frames(frame.repeat(2, 0).repeat(2, 1) for frame in picture.frames).write(tmp_path / "b.tif")
    with tifffile.TiffFile(tmp_path / "b.tif") as tiff:
        assert [page.get_resolution("inch") for page in tiff.pages] == [(600, 300), (508, 508)]
        assert tiff.pages[0].description == ""  # it held the old shape


def test_alpha_is_found_behind_a_spot_colour_which_gets_its_line(tmp_path, noise):
    frame = np.dstack([noise(4, np.uint8, 9, 8), 255 - noise(1, np.uint8, 9, 8)])
    tifffile.imwrite(tmp_path / "a.tif", frame, photometric="rgb", extrasamples=["unspecified", "unassalpha"])
    picture = read(tmp_path / "a.tif")
    assert np.array_equal(picture.frames[0], frame[..., [0, 1, 2, 4]])
    assert picture.write(tmp_path / "b.tif") == ["left out the extra channels, which cannot be carried over"]


@pytest.mark.parametrize("suffix", ["png", "tif", "jxl"])
def test_one_pixel_is_written_whatever_its_strides(tmp_path, suffix):
    Picture((np.broadcast_to(np.uint8([1, 2, 3]), (1, 1, 3)),)).write(path := tmp_path / f"a.{suffix}")
    assert read(path).frames[0].tolist() == [[[1, 2, 3]]]
