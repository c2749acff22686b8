import numpy as np
import pytest
from PIL import Image, JpegImagePlugin

from sr.errors import PictureError, SettingError
from sr.files import (
    FORMATS,
    LOCAL,
    SPACE,
    Metadata,
    Origin,
    Picture,
    check_result,
    format_named,
    format_of,
    read,
)
from sr.files.colour import profile_from
from sr.files.formats import avif, avif_grid
from sr.imaging.light import SRGB


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [[1], [1, 3], [0, 1, 2], [0, 1, 2, 3]])
@pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
def test_every_kind_looks_the_same_in_every_format_and_losses_are_named(tmp_path, blocks, format, channels, dtype):
    frame = np.dstack([blocks, (blocks[..., 0] > 100) * 255])[..., channels] * (np.iinfo(dtype).max // 255)
    picture, path = Picture((frame.astype(dtype),)), tmp_path / f"a{format.suffix}"
    notes = " ".join(picture.write(path))
    assert ("on white" in notes) == (3 in channels and format.name == "jpeg")
    assert ("16 were rounded" in notes) == (dtype == np.uint16 and format.name not in ("png", "tiff", "jxl"))
    assert np.abs(read(path).rgb().astype(int) - picture.rgb()).mean() <= (format.name in ("jpeg", "avif"))


@pytest.mark.parametrize("shape", [(1, 1), (500, 3)])
@pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
def test_tiny_and_thin_pictures(tmp_path, noise, format, shape):
    Picture((noise(4, np.uint8, *shape),)).write(tmp_path / f"a{format.suffix}")
    assert read(tmp_path / f"a{format.suffix}").size == shape[::-1]


def test_jpeg_is_quality_95_with_full_chroma(tmp_path, blocks):
    Picture((blocks,)).write(tmp_path / "a.jpg")
    Image.fromarray(blocks).save(tmp_path / "b.jpg", quality=95)
    with Image.open(tmp_path / "a.jpg") as ours, Image.open(tmp_path / "b.jpg") as reference:
        assert (ours.quantization, JpegImagePlugin.get_sampling(ours)) == (reference.quantization, 0)


@pytest.mark.parametrize("lossless", [False, True])
def test_webp_is_lossless_if_its_source_was(tmp_path, noise, lossless):
    Image.fromarray(noise(4)).save(tmp_path / "a.webp", lossless=lossless)
    read(tmp_path / "a.webp").write(tmp_path / "b.webp")
    assert np.array_equal(read(tmp_path / "a.webp"), read(tmp_path / "b.webp")) == lossless


def test_gif_keeps_up_to_256_colours_exactly_and_names_the_loss_of_more(tmp_path, noise):
    few = noise(height=16, width=16) // 16 + 100
    assert Picture((few,)).write(tmp_path / "a.gif") == []
    assert np.array_equal(read(tmp_path / "a.gif"), few)
    assert len(Picture((noise(4, height=30, width=30),)).write(tmp_path / "a.gif")) == 2


@pytest.mark.parametrize("channels", [[1], [1, 3], [0, 1, 2], [0, 1, 2, 3]])
def test_a_large_avif_is_a_grid_with_all_its_metadata(tmp_path, blocks, monkeypatch, channels):
    monkeypatch.setattr(avif, "_WHOLE_PIXELS", 0)
    monkeypatch.setattr(avif_grid, "_CELL_SIDE", 100)
    frame = np.dstack([blocks, blocks[..., 0]]).repeat(5, 0).repeat(5, 1)[1:, 1:, channels]
    icc = profile_from(SRGB, 1.8, grey=0 not in channels)
    picture = Picture((frame,), Metadata(icc=icc, xmp=b"<x/>", dpi=(300, 300))).tagged(Origin("upscale"))
    picture.write(tmp_path / "a.avif")
    again = read(tmp_path / "a.avif")
    assert b"grid" in (tmp_path / "a.avif").read_bytes()
    assert np.abs(again.rgb().astype(int) - picture.rgb()).mean() < 1
    assert (again.metadata.xmp, again.metadata.dpi, again.metadata.software) == (b"<x/>", (300, 300), "SR Lab upscale")


def test_save_warns_of_losses(tmp_path, noise):
    with pytest.warns(UserWarning, match="a.jpg: JPEG holds no transparency"):
        Picture((noise(4),)).save(str(tmp_path / "a.jpg"))


def test_a_result_has_ordinary_permissions_in_a_new_folder(tmp_path, blocks):
    path = tmp_path / "new" / "deep" / ("a" * 250 + ".png")
    Picture((blocks,)).write(path)
    (tmp_path / "plain").touch()
    assert list(path.parent.iterdir()) == [path]
    assert path.stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
def test_a_disk_that_fills_at_the_last_byte_leaves_the_old_file_and_nothing_else(tmp_path, noise, format):
    resource = pytest.importorskip("resource")
    picture, path = Picture((noise(height=64, width=64),)), tmp_path / f"a{format.suffix}"
    picture.write(path)
    old, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(old) - 1, limits[1]))
    try:
        with pytest.raises(PictureError, match=rf"^{path.name}: cannot be written: file too large$"):
            picture.write(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [left.read_bytes() for left in tmp_path.iterdir()] == [old]


def test_what_cannot_be_written_is_refused_before_a_file_is_made(tmp_path, noise):
    with pytest.raises(SettingError, match=r"a\.heic"):
        Picture((noise(),)).write(tmp_path / "a.heic")
    with pytest.raises(PictureError, match="too large for WebP"):
        Picture((noise(height=1, width=16384),)).write(tmp_path / "a.webp")
    assert not list(tmp_path.iterdir())


def test_limits_count_all_frames_together():
    check_result("a", [(32768, 32768)], FORMATS["png"], LOCAL)
    check_result("a", [(8000, 4000)] * 2, None, SPACE)
    with pytest.raises(PictureError, match=r"^a: too large.* 96\.0 megapixels \(3 frames\).* 64\.0"):
        check_result("a", [(8000, 4000)] * 3, None, SPACE)
    with pytest.raises(PictureError, match=r"^a: too large for JPEG"):
        check_result("a", [(8, 8), (8, 65501)], FORMATS["jpeg"], LOCAL)


def test_formats_by_name_and_by_suffix():
    assert [format_named(text).name for text in ("jpg", "TIF", ".png", "jpeg")] == ["jpeg", "tiff", "png", "jpeg"]
    assert (format_of("a.JPG"), format_of("a.heic"), format_of("png")) == (FORMATS["jpeg"], None, None)
    with pytest.raises(SettingError, match="png, jpeg"):
        format_named("heic")
