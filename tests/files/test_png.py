import struct
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

from sr.files import Picture, read, read_header

CHANNELS = {0: 1, 2: 3, 4: 2, 6: 4}
KINDS = [(0, bits) for bits in (1, 2, 4, 8, 16)] + [(kind, bits) for kind in (2, 4, 6) for bits in (8, 16)]


def decoded_by_libpng(path):
    frame = np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
    return frame[..., [2, 1, 0, 3][: frame.shape[2]]] if frame.shape[2] > 1 else frame


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(("kind", "bits"), KINDS)
def test_every_colour_type_and_depth_is_read_exactly(tmp_path, png, noise, kind, bits, interlaced):
    samples = noise(CHANNELS[kind], np.uint16) >> (16 - bits)
    path = tmp_path / "a.png"
    path.write_bytes(png.file((13, 11), bits, kind, [(b"IDAT", png.data(samples, bits, interlaced))], interlaced))
    (frame,) = read(path).frames
    assert frame.dtype == (np.uint16 if bits == 16 else np.uint8)
    assert np.array_equal(frame, samples * (np.iinfo(frame.dtype).max // (2**bits - 1)))


@pytest.mark.parametrize(("kind", "bits"), [(kind, bits) for kind, bits in KINDS if kind in (0, 2)])
def test_a_transparent_colour_becomes_alpha(tmp_path, png, noise, kind, bits):
    samples = noise(CHANNELS[kind], np.uint16) >> (16 - bits)
    samples[0, 1] = samples[0, 0] ^ 1
    chunks = [(b"tRNS", samples[0, 0].astype(">u2").tobytes()), (b"IDAT", png.data(samples, bits))]
    (tmp_path / "a.png").write_bytes(png.file((13, 11), bits, kind, chunks))
    alpha = read(tmp_path / "a.png").frames[0][..., -1]
    assert np.array_equal(alpha, np.where((samples == samples[0, 0]).all(axis=2), 0, np.iinfo(alpha.dtype).max))


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
@pytest.mark.parametrize("channels", [[0, 1, 2], [0, 1, 2, 3], [0], [0, 3]])
def test_palettes_are_looked_up(tmp_path, png, noise, bits, channels):
    palette, indices = noise(4, height=1, width=2**bits)[0], noise(1) >> (8 - bits)
    chunks = [(b"PLTE", palette[:, [0, 1, 2] if 1 in channels else [0, 0, 0]].tobytes())]
    chunks += [(b"tRNS", palette[:, 3].tobytes())] * (3 in channels) + [(b"IDAT", png.data(indices, bits, True))]
    (tmp_path / "a.png").write_bytes(png.file((13, 11), bits, 3, chunks, True))
    assert np.array_equal(read(tmp_path / "a.png").frames[0], palette[indices[..., 0]][..., channels])


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 4), st.sampled_from([np.uint8, np.uint16]))
def test_libpng_reads_what_is_written(height, width, channels, dtype):
    frame = np.random.default_rng(height).integers(0, 65536, (height, width, channels)).astype(dtype)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.png")
        assert Picture((frame,)).write(path) == []
        assert np.array_equal(decoded_by_libpng(path), frame[..., [0, 0, 0, 1]] if channels == 2 else frame)
        assert np.array_equal(read(path).frames[0], frame)


def test_the_bands_of_a_large_frame_join(tmp_path, noise):
    frame = noise(3, np.uint16, 700, 600)[::-1, ::-1]
    Picture((frame,)).write(tmp_path / "a.png")
    assert np.array_equal(decoded_by_libpng(tmp_path / "a.png"), frame)


def test_exif_after_the_pixels_turns_the_header_too(tmp_path, png, noise):
    exif = Image.Exif()
    exif[274] = 6
    chunks = [(b"IDAT", png.data(noise(), 8)), (b"eXIf", exif.tobytes()[6:])]
    (tmp_path / "a.png").write_bytes(png.file((13, 11), 8, 2, chunks))
    assert read_header(tmp_path / "a.png").size == read(tmp_path / "a.png").size == (11, 13)


def test_text_and_colour_chunks_pass_to_a_png(tmp_path, blocks):
    info = PngImagePlugin.PngInfo()
    info.add_text("Author", "Zoë 写真")
    info.add_text("Software", "Paint")
    info.add(b"sRGB", b"\0")
    Image.fromarray(blocks).save(tmp_path / "a.png", pnginfo=info)
    read(tmp_path / "a.png").write(tmp_path / "b.png")
    with Image.open(tmp_path / "b.png") as image:
        assert image.info == {"Software": "SR Lab", "Author": "Zoë 写真", "srgb": 0}


def test_16_bit_animation_is_composed_with_its_disposal_and_blending(tmp_path, png):
    red, half_blue = np.full((2, 2, 4), (60001, 0, 0, 65535)), np.full((1, 1, 4), (0, 0, 40002, 32768))
    steps = [(red, 0, 0, 0), (half_blue, 1, 2, 1), (half_blue, 0, 1, 0), (half_blue, 1, 0, 0)]
    chunks = [(b"acTL", struct.pack(">II", 4, 3)), (b"IDAT", png.data(red * 0, 16))]  # a stand-in, not a frame
    for index, (patch, left, disposal, blend) in enumerate(steps):
        control = struct.pack(">IIIIIHHBB", 2 * index, len(patch), len(patch), left, 0, 1, 30, disposal, blend)
        chunks += [(b"fcTL", control), (b"fdAT", (2 * index + 1).to_bytes(4) + png.data(patch, 16))]
    (tmp_path / "a.png").write_bytes(png.file((2, 2), 16, 6, chunks))
    picture = read(tmp_path / "a.png")
    r, b = red[0, 0].tolist(), half_blue[0, 0].tolist()
    expected = [[r, r], [r, [30000, 0, 20001, 65535]], [b, r], [[0, 0, 0, 0], b]]
    assert [frame[0].tolist() for frame in picture.frames] == expected

    picture.write(tmp_path / "b.png")
    again = read(tmp_path / "b.png")
    assert np.array_equal(again.frames, picture.frames)
    assert (again.metadata.durations, again.metadata.loop) == ((1000 / 30,) * 4, 3)
