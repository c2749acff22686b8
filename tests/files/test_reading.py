import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from sr.errors import PictureError
from sr.files import FORMATS, Metadata, Picture, as_picture, origin_of, read, read_header


@pytest.mark.parametrize("format", ["PNG", "TIFF", "GIF", "BMP", "PPM", "QOI", "TGA", "JPEG2000"])
def test_files_are_read_by_content(tmp_path, blocks, format):
    Image.fromarray(blocks).save(tmp_path / "Größe 写真.JPG", format)
    assert np.array_equal(read(tmp_path / "Größe 写真.JPG"), blocks)
    assert read_header(tmp_path / "Größe 写真.JPG").format == FORMATS.get(format.lower(), FORMATS["png"])


@pytest.mark.parametrize("function", [read, read_header])
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "the file is empty"),
        (lambda path: path.mkdir(), "not a file"),
        (lambda path: getattr(os, "mkfifo", os.mkdir)(path), "not a file"),
        (lambda path: path.write_text("<html>404</html>"), "not a picture"),
        (lambda path: Image.new("RGB", (4, 4)).save(path, "EPS"), "not a picture"),
        (lambda path: path.write_bytes(b"P5 40000 40000 255 "), "too large"),
    ],
)
def test_a_bad_file_gets_one_line(tmp_path, function, make, cause):
    make(tmp_path / "a.png")
    with pytest.raises(PictureError, match=rf"^a\.png: {cause}[^\n]*$"):
        function(tmp_path / "a.png")
    assert not origin_of(tmp_path / "a.png")


def test_size_comes_from_the_header_alone(tmp_path, png):
    (tmp_path / "a.png").write_bytes(png.file((40000, 40000), 1, 0, [(b"IDAT", b"no pixels")]))
    assert read_header(tmp_path / "a.png").size == (40000, 40000)
    with pytest.raises(PictureError, match=r"too large.*40000 × 40000"):
        read(tmp_path / "a.png")


def test_our_limit_replaces_pillows_only_for_the_while(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 30000 30000 255 ")
    before = Image.MAX_IMAGE_PIXELS
    with ThreadPoolExecutor(4) as pool:
        assert {header.size for header in pool.map(read_header, [tmp_path / "a.pgm"] * 40)} == {(30000, 30000)}
    assert before == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize("suffix", [*(format.suffix for format in FORMATS.values()), ".heic"])
def test_damage_anywhere_gives_a_picture_or_a_picture_error(tmp_path, noise, suffix):
    path, frame = tmp_path / f"a{suffix}", noise(height=32, width=32)
    if suffix == ".heic":
        pillow_heif.from_bytes("RGB", (32, 32), frame.tobytes()).save(path)
    else:
        Picture((frame, ~frame)).write(path)
    whole = path.read_bytes()
    for length in (10, 40, len(whole) // 3, len(whole) * 3 // 4):
        path.write_bytes(whole[:length])
        with pytest.raises(PictureError):
            read(path)
    for place in np.random.default_rng(0).integers(len(whole), size=30):
        path.write_bytes(whole[:place] + b"\x07\x07" + whole[place + 2 :])
        with suppress(PictureError):
            assert read(path).sizes == read_header(path).sizes


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "PA", "RGB", "RGBA", "RGBX", "CMYK", "YCbCr", "HSV"])
def test_pillow_images_of_any_mode(blocks, mode):
    image = Image.fromarray(blocks).convert(mode)
    assert np.array_equal(as_picture(image).rgb(), image.convert("RGB"))


def test_arrays(noise):
    deep = noise(1, np.uint16)[..., 0]
    for source in (deep, deep.astype(">u2"), deep / 65535, Image.fromarray(deep), Image.fromarray(deep / 65535)):
        assert np.array_equal(as_picture(source), deep)
    assert np.asarray(as_picture(np.ones((2, 2, 4), np.float16))).min() == 65535


@pytest.mark.parametrize(
    "source",
    [
        *(np.full((2, 2), value) for value in (np.nan, np.inf, 255.0, -0.1, 3, True)),
        *(np.zeros(shape, np.uint8) for shape in [(), (5,), (0, 5), (3, 8, 8), (1, 8, 8, 3)]),
        Image.new("RGB", (0, 0)),
        None,
    ],
)
def test_what_is_no_picture_is_refused(source):
    with pytest.raises(PictureError):
        as_picture(source)


def test_a_picture_pickles_shows_itself_and_converts(noise):
    frame = noise(4, np.uint16)
    picture = pickle.loads(pickle.dumps(Picture((frame, frame), Metadata(dpi=(300, 300), format=FORMATS["png"]))))
    assert repr(picture) == "<Picture 13 × 11, 16-bit RGBA, 2 frames>"
    assert Image.open(BytesIO(picture._repr_png_())).size == (13, 11)
    assert np.array_equal(picture.to_pil(), np.rint(frame / 257))
    assert as_picture(picture.to_pil()).metadata.dpi == (300, 300)
    alpha = frame[..., 3:] / 65535
    assert np.abs(picture.rgb() - (frame[..., :3] / 257 * alpha + 255 * (1 - alpha))).max() < 1.5
