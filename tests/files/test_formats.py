"""Files as other programs write them, which one library or another misreads."""

import struct
from io import BytesIO

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from sr.errors import PictureError
from sr.files import FORMATS, LOCAL, Metadata, Picture, check_result, read


def tiff_of(samples, bits):
    """One strip of grey, packed."""
    rows = np.unpackbits(samples.astype(">u2")[..., None].view(np.uint8), axis=2)[..., 16 - bits :]
    data = np.packbits(rows.reshape(len(samples), -1), axis=1).tobytes()
    tags = {
        256: samples.shape[1],
        257: len(samples),
        258: bits,
        259: 1,
        262: 1,
        273: 8,
        278: len(samples),
        279: len(data),
    }
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<I", 8 + len(data)) + data + struct.pack("<H", len(tags)) + entries + bytes(4)


@pytest.mark.parametrize("bits", range(2, 16))
def test_a_tiff_of_any_depth_is_scaled(file, noise, bits):
    samples = noise(1, np.uint16, 6, 9)[..., 0] >> 16 - bits
    frame = read(file(tiff_of(samples, bits))).frames[0][..., 0]
    np.testing.assert_allclose(
        frame / np.iinfo(frame.dtype).max, samples / (2**bits - 1), atol=0.5 / 255 if bits <= 8 else 1e-5
    )


def test_packbits_has_no_predictor_whatever_the_tag_says(tmp_path, noise):
    Image.fromarray(frame := noise()).save(tmp_path / "a.tif", compression="packbits", tiffinfo={317: 2})
    assert np.array_equal(read(tmp_path / "a.tif"), frame)


@pytest.mark.parametrize(
    "layout", [{"bigtiff": True, "byteorder": ">"}, {"compression": "webp", "compressionargs": {"lossless": True}}]
)
def test_tiffs_that_pillow_cannot_open(tmp_path, noise, layout):
    tifffile.imwrite(
        tmp_path / "a.tif", frame := noise(), resolution=(300, 300), extratags=[(315, "s", 0, "Ann")], **layout
    )
    picture = read(tmp_path / "a.tif")
    assert np.array_equal(picture, frame) and picture.metadata.dpi == (300, 300) and b"Ann" in picture.metadata.exif


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_colour_in_jpeg_2000(file, noise, bits):
    samples = noise(3, np.uint16) >> 16 - bits
    samples[0, 0] = 2**bits - 1
    frame = read(file(imagecodecs.jpeg2k_encode(samples, reversible=True, bitspersample=bits))).frames[0]
    assert np.array_equal(frame, np.rint(samples * (65535 / (2**bits - 1))))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_jpeg_2000_keeps_its_profile_and_its_numbers(file, noise, dtype):
    def box(name, content):
        return (8 + len(content)).to_bytes(4) + name + content

    frame, icc = noise(3, dtype), Metadata().with_code_points(12, 13).icc
    size = struct.pack(">IIHBBBB", 11, 13, 3, 8 * frame.itemsize - 1, 7, 0, 0)
    content = box(b"jP  ", b"\r\n\x87\n") + box(b"ftyp", b"jp2 \0\0\0\0jp2 ")
    content += box(b"jp2h", box(b"ihdr", size) + box(b"colr", b"\x02\0\0" + icc))
    content += box(b"jp2c", imagecodecs.jpeg2k_encode(frame, reversible=True, codecformat="j2k"))
    picture = read(file(content))
    assert picture.metadata.icc == icc
    assert np.array_equal(picture, frame)


def test_a_heif_animation_is_never_dropped_in_silence(file, tmp_path, blocks):
    pillow_heif.from_bytes("RGB", (48, 32), blocks.tobytes()).save(still := BytesIO())
    movie = b"\0\0\0\x10moov\0\0\0\x08free"
    with pytest.raises(PictureError, match="unsupported: an animation in HEIF"):
        read(file(b"\0\0\0\x14ftypmsf1\0\0\0\0hevc" + movie))
    (note,) = read(file(still.getvalue() + movie)).write(tmp_path / "b.png")
    assert "left out the animation" in note


def test_deep_colour_in_pnm(file, noise):
    frame = noise(3, np.uint16)
    assert np.array_equal(read(file(b"P6 13 11 65535 " + frame.astype(">u2").tobytes())), frame)


def test_a_bmp_with_unusual_bit_fields(file):
    header = struct.pack("<2sI4xIIiiHHI20x3I", b"BM", 74, 66, 40, 2, 1, 1, 32, 3, 0xFF000000, 0xFF0, 0xFF0000)
    frame = read(file(header + struct.pack("<2I", 0xFF000000, 0x00FF0800))).frames[0]
    assert frame.tolist() == [[[255, 0, 0], [0, 128, 255]]]


def test_a_valid_file_that_cannot_be_read_is_called_unsupported(file, blocks):
    deep_jpeg = imagecodecs.jpeg8_encode(blocks.astype(np.uint16) * 16, 90, bitspersample=12)
    unknown = tiff_of(blocks[..., 0], 8).replace(
        struct.pack("<HHII", 259, 4, 1, 1), struct.pack("<HHII", 259, 4, 1, 32809)
    )
    for content in (deep_jpeg, unknown, imagecodecs.jpegxl_encode(np.stack([blocks, ~blocks]))):
        with pytest.raises(PictureError, match=r"^a: unsupported: \S"):
            read(file(content))


def test_a_gif_is_clear_outside_its_frames(file):
    def frame(corner):  # one black pixel, cleared after it is shown
        return b"!\xf9\x04\x08\x0a\0\0\0," + struct.pack("<4HB", corner, corner, 1, 1, 0) + b"\x02\x02\x44\x01\0"

    screen = b"GIF89a" + struct.pack("<HHBBB", 2, 2, 0x80, 1, 0) + bytes([0, 0, 0, 0, 0, 255])
    first, second = read(file(screen + frame(0) + frame(1) + b";")).frames
    assert (first[..., -1].tolist(), second[..., -1].tolist()) == ([[255, 0], [0, 0]], [[0, 0], [0, 255]])


def test_a_deep_avif_keeps_its_levels_both_ways(file, tmp_path):
    ramp = np.tile(np.arange(400, 461, dtype=np.uint16)[None, :, None], (8, 1, 3))
    picture = read(file(imagecodecs.avif_encode(ramp, bitspersample=10)))
    assert np.array_equal(np.rint(picture.frames[0] / 65535 * 1023), ramp)
    picture.write(tmp_path / "b.avif")
    assert len(np.unique(read(tmp_path / "b.avif").frames[0])) > 45


def pq(nits):
    power = (np.asarray(nits) / 10000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


@pytest.fixture
def hdr(tmp_path, blocks):
    """`blocks`, dimmed to lie under the highlights, as BT.2408 puts SDR into PQ."""
    to_2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    light = ((blocks * 0.9 / 255 + 0.055) / 1.055) ** 2.4 @ np.transpose(to_2020)
    colours = {"color_primaries": 9, "transfer_characteristics": 16, "matrix_coefficients": 9, "full_range_flag": 1}
    deep = np.rint(pq(203 * light) * 65535).astype(np.uint16)
    pillow_heif.from_bytes("RGB;16", (48, 32), deep.tobytes()).save(
        tmp_path / "hdr.heic", chroma=444, quality=95, **colours
    )
    return read(tmp_path / "hdr.heic")


@pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
def test_an_hdr_picture_looks_right_in_every_format(tmp_path, hdr, blocks, format):
    notes, kept = hdr.write(path := tmp_path / f"b{format.suffix}"), format.name in ("png", "avif")
    assert read(path).metadata.hdr == ((9, 16) if kept else None)
    assert any("converted to SDR" in note for note in notes) != kept
    assert np.abs(read(path).rgb() - 0.9 * blocks).mean() < (
        4 if format.name == "webp" else 2.5
    )  # which halves the chroma


def test_highlights_roll_off_and_hlg_has_the_same_white():
    levels = np.rint(pq([0, 100, 203, 600, 10000]) * 65535).astype(np.uint16).reshape(1, -1, 1)
    shown = Picture((levels,), Metadata(hdr=(9, 16))).rgb()[0, :, 0]
    assert shown[:2].tolist() == [0, 186] and 240 < shown[2] < shown[3] < shown[4] == 255
    assert (
        abs(Picture((np.full((1, 1, 1), 49151, np.uint16),), Metadata(hdr=(9, 18))).rgb()[0, 0, 0] - int(shown[2])) <= 1
    )


def test_a_stream_takes_a_picture(blocks):
    for format, kind in ((None, "PNG"), ("jpeg", "JPEG"), ("tiff", "TIFF")):
        Picture((blocks,)).save(stream := BytesIO(), format)
        assert np.abs(np.asarray(image := Image.open(stream), int) - blocks).mean() < 1 and image.format == kind


@pytest.mark.parametrize("suffix", [".jpg", ".webp", ".avif", ".jxl"])
def test_quality_sets_the_size_of_a_lossy_file(tmp_path, photo, suffix):
    for quality in (30, 90):
        Picture((photo,)).save(tmp_path / f"{quality}{suffix}", quality=quality)
    assert (tmp_path / f"30{suffix}").stat().st_size < 0.6 * (tmp_path / f"90{suffix}").stat().st_size


def test_what_would_not_fit_the_memory_is_refused_from_its_size(monkeypatch):
    monkeypatch.setattr("sr.files.limits.free_memory", lambda: 2 * 10**9)
    large = [(10_000, 10_000)]
    for name, sizes in (("webp", large), ("avif", large * 2)):
        with pytest.raises(PictureError, match=r"needs \d.\d GB of memory, and 2.0 GB are free; choose PNG"):
            check_result("a", sizes, FORMATS[name], LOCAL)
    check_result("a", large, FORMATS["webp"], LOCAL, lossless=False)
    for name in ("avif", "png"):
        check_result("a", large, FORMATS[name], LOCAL)
