"""JPEG XL as libjxl writes it, with every way to state its colours."""

import ctypes
import importlib
import struct
from io import BytesIO

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from sr.errors import PictureError
from sr.files import Metadata, Picture, read, read_header
from sr.files.colour import profile_from
from sr.imaging.light import SRGB

P3 = Metadata().with_code_points(12, 13).icc
P3_TO_SRGB = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]])
SRGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
# libjxl stores a profile of a usual kind as a few numbers. It has to embed one whose curve is a table like this.
ODD_CURVE = np.linspace(0, 1, 256) ** 2 * 0.7 + np.linspace(0, 1, 256) * 0.3


def odd_profile(grey=False):
    """A profile with Display P3's primaries and `ODD_CURVE`."""
    options = {"whitepoint": [0.3127, 0.329, 1], "transferfunction": np.rint(ODD_CURVE * 65535).astype(np.uint16)}
    if grey:
        return imagecodecs.cms_profile("gray", **options)
    return imagecodecs.cms_profile("rgb", primaries=[0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1], **options)


def srgb_levels(light):
    light = np.clip(light, 0, 1)
    return 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def srgb_light(signal):
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def encode(frame, *, lossy=False, icc=None, primaries=1, transfer=13, gamma=0, orientation=1, premultiplied=False):
    """Encode with libjxl's own interface, which can state colours in every way."""
    library = ctypes.CDLL(importlib.import_module("imagecodecs._jpegxl").__file__)
    if not hasattr(library, "JxlEncoderCreate"):
        pytest.skip("libjxl cannot be called on this system")
    library.JxlEncoderCreate.restype = library.JxlEncoderFrameSettingsCreate.restype = ctypes.c_void_p
    encoder = ctypes.c_void_p(library.JxlEncoderCreate(None))
    height, width, channels = frame.shape
    bits, colours = 8 * frame.itemsize, 3 if channels > 2 else 1
    alphas = channels - colours

    info = (ctypes.c_uint32 * 128)()
    library.JxlEncoderInitBasicInfo(info)
    info[1:4] = width, height, bits
    info[9] = not lossy
    info[12:16] = orientation, colours, alphas, bits * alphas
    assert library.JxlEncoderSetBasicInfo(encoder, info) == 0
    if premultiplied:
        alpha_info = struct.pack("iIIIIi20x", 0, bits, 0, 0, 0, True)
        assert library.JxlEncoderSetExtraChannelInfo(encoder, ctypes.c_size_t(0), alpha_info) == 0
    if icc:
        assert library.JxlEncoderSetICCProfile(encoder, icc, ctypes.c_size_t(len(icc))) == 0
    else:
        code, points = (primaries, [0] * 6) if isinstance(primaries, int) else (2, primaries)
        stated = struct.pack("ii2di6didi4x", colours == 1, 1, 0, 0, code, *points, transfer, gamma, 1)
        assert library.JxlEncoderSetColorEncoding(encoder, stated) == 0

    settings = ctypes.c_void_p(library.JxlEncoderFrameSettingsCreate(encoder, None))
    library.JxlEncoderSetFrameDistance(settings, ctypes.c_float(0.1))
    library.JxlEncoderSetFrameLossless(settings, not lossy)
    layout = struct.pack("IiiN", channels, 1 + frame.itemsize, 0, 0)
    assert library.JxlEncoderAddImageFrame(settings, layout, frame.tobytes(), ctypes.c_size_t(frame.nbytes)) == 0
    library.JxlEncoderCloseInput(encoder)
    output = ctypes.create_string_buffer(2**16)
    position, room = ctypes.c_void_p(ctypes.addressof(output)), ctypes.c_size_t(len(output))
    assert library.JxlEncoderProcessOutput(encoder, ctypes.byref(position), ctypes.byref(room)) == 0
    library.JxlEncoderDestroy(encoder)
    return output.raw[: len(output) - room.value]


def centres(frame):
    """The middle pixel of each of the `blocks`, where a lossy codec does not ring."""
    return np.asarray(frame, float)[8::16, 8::16]


@pytest.mark.parametrize("size", [(13, 11), (64, 48), (600, 8), (16, 9000)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_every_kind_is_kept_exactly(tmp_path, noise, size, channels, dtype):
    frame, path = noise(channels, dtype, *size[::-1]), tmp_path / "a.jxl"
    assert Picture((frame,), Metadata(xmp=b"<x/>", dpi=(300, 300))).write(path) == []
    assert np.array_equal(np.atleast_3d(imagecodecs.jpegxl_decode(path.read_bytes())), frame)
    picture = read(path)
    assert read_header(path).size == size
    assert np.array_equal(picture.frames[0], frame)
    assert (picture.metadata.icc, picture.metadata.xmp, picture.metadata.dpi) == (None, b"<x/>", (300, 300))


def test_a_file_larger_than_the_encoders_buffer_is_whole(tmp_path, noise):
    frame = noise(3, np.uint16, 500, 500)
    Picture((frame,)).write(tmp_path / "a.jxl")
    assert np.abs(read(tmp_path / "a.jxl").rgb() - frame / 257).max() < 1


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_lossless_file_keeps_its_profile_and_its_numbers(file, noise, channels, dtype):
    frame, icc = noise(channels, dtype), odd_profile(grey=channels < 3)
    picture = read(file(encode(frame, icc=icc)))
    assert np.array_equal(picture.frames[0], frame)
    assert (picture.metadata.icc, picture.metadata.left_out) == (icc, ())


@pytest.mark.parametrize("suffix", [".jxl", ".png"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("lossy", [False, True])
def test_a_file_with_a_profile_and_its_result_show_the_right_colours(file, tmp_path, blocks, lossy, dtype, suffix):
    muted = blocks // 2 + 60  # inside sRGB, where small errors stay small
    frame = muted.astype(dtype) * (np.iinfo(dtype).max // 255)
    expected = srgb_levels(ODD_CURVE[muted] @ P3_TO_SRGB.T)
    picture = read(file(encode(frame, lossy=lossy, icc=odd_profile())))
    assert picture.frames[0].dtype == dtype
    assert np.abs(centres(picture.rgb()) - centres(expected)).max() < 3
    picture.write(tmp_path / f"b{suffix}")
    assert np.abs(centres(read(tmp_path / f"b{suffix}").rgb()) - centres(expected)).max() < 5


def test_a_lossy_file_with_a_profile_keeps_colours_beyond_srgb(file):
    picture = read(file(encode(np.full((16, 16, 3), (0, 255, 0), np.uint8), lossy=True, icc=odd_profile())))
    assert picture.metadata.icc == P3
    assert np.abs(centres(picture.frames[0]) - (0, 255, 0)).max() < 20  # sRGB's green would be (117, 251, 76)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_lossy_file_with_a_profile_keeps_its_shadows(file, channels):
    ramp = np.tile(np.arange(64, dtype=np.uint8).repeat(4)[:, None], (16, 1, channels))
    if channels in (2, 4):
        ramp[..., -1] = 255
        ramp[0, 0, -1] = 0  # The encoder may drop an alpha channel that is opaque throughout.
    picture = read(file(encode(ramp, lossy=True, icc=profile_from(SRGB, 2.0, grey=channels < 3))))
    assert picture.frames[0].shape == ramp.shape
    assert np.abs(picture.rgb() - srgb_levels((ramp[..., :1] / 255) ** 2)).mean() < 0.6
    assert len(np.unique(picture.rgb())) >= 60  # in linear bytes there would be 17


@pytest.mark.parametrize("lossy", [False, True])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("stated", "to_light"),
    [
        ({"transfer": 1}, lambda signal: np.where(signal < 0.081, signal / 4.5, ((signal + 0.099) / 1.099) ** 2.222)),
        ({"transfer": 8}, lambda signal: signal),
        ({"transfer": 13}, srgb_light),
        ({"transfer": 17}, lambda signal: signal**2.6),
        ({"transfer": 65535, "gamma": 1 / 1.8}, lambda signal: signal**1.8),
    ],
    ids=["Rec. 709", "linear", "sRGB", "cinema", "gamma"],
)
def test_a_stated_curve_is_applied(file, stated, to_light, channels, lossy):
    steps = np.tile(np.arange(24, 256, 32, dtype=np.uint8).repeat(16)[:, None], (16, 1, channels))
    shown = read(file(encode(steps, lossy=lossy, **stated))).rgb()
    assert np.abs(centres(shown) - centres(srgb_levels(to_light(steps / 255)))).max() < 2


def test_stated_primaries_are_applied(file, blocks):
    muted = blocks // 2 + 60
    light = srgb_light(muted / 255)
    assert np.abs(read(file(encode(muted, primaries=11))).rgb() - srgb_levels(light @ P3_TO_SRGB.T)).max() < 2

    points = np.array([(0.7, 0.3), (0.2, 0.75), (0.1, -0.02)])
    xyz = np.vstack([points.T, 1 - points.sum(axis=1)])
    to_srgb = np.linalg.solve(SRGB_TO_XYZ, xyz * np.linalg.solve(xyz, SRGB_TO_XYZ.sum(axis=1)))
    assert np.abs(read(file(encode(muted, primaries=points.ravel()))).rgb() - srgb_levels(light @ to_srgb.T)).max() < 2


@pytest.mark.parametrize(("primaries", "transfer", "hdr"), [(9, 16, (9, 16)), (11, 18, (12, 18))])
def test_hdr_is_recognised(file, noise, primaries, transfer, hdr):
    metadata = read(file(encode(noise(3, np.uint16), primaries=primaries, transfer=transfer))).metadata
    assert (metadata.hdr, metadata.icc) == (hdr, None)


@pytest.mark.parametrize("options", [{}, {"lossy": True, "icc": P3}], ids=["lossless", "lossy with a profile"])
def test_the_picture_is_turned_once(file, blocks, options):
    path = file(encode(blocks, orientation=6, **options))
    assert read_header(path).size == (32, 48)
    assert np.abs(centres(read(path).frames[0]) - centres(np.rot90(blocks, -1))).max() < 4


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("size", [(8, 8), (8, 40), (13, 700)])
def test_premultiplied_alpha_is_made_straight(file, size, orientation):
    frame = np.full((*size, 4), (20, 10, 0, 51), np.uint8)
    picture = read(file(encode(frame, premultiplied=True, orientation=orientation)))
    assert picture.frames[0][0, 0].tolist() == [100, 50, 0, 51]


def test_a_file_of_10_bits_is_scaled(file, noise):
    samples = noise(3, np.uint16) >> 6
    picture = read(file(imagecodecs.jpegxl_encode(samples, lossless=True, bitspersample=10)))
    assert np.array_equal(picture, np.rint(samples * (65535 / 1023)))


def test_a_codestream_in_parts_and_compressed_metadata_are_read(file, blocks):
    def box(name, content):
        return (8 + len(content)).to_bytes(4) + name + content

    codestream = encode(blocks, orientation=6)
    content = box(b"JXL ", b"\r\n\x87\n") + box(b"ftyp", b"jxl \0\0\0\0jxl ") + box(b"jxlp", bytes(4) + codestream[:3])
    content += box(b"brob", b"xml " + imagecodecs.brotli_encode(b"<x/>")) + box(
        b"jxlp", b"\x80\0\0\x01" + codestream[3:]
    )
    picture = read(file(content))
    assert picture.metadata.xmp == b"<x/>"
    assert np.array_equal(picture, np.rot90(blocks, -1))


def test_a_packed_jpeg_keeps_its_profile(file, blocks):
    jpeg = BytesIO()
    Image.fromarray(blocks).save(jpeg, "JPEG", icc_profile=P3)
    picture = read(file(imagecodecs.jpegxl_encode_jpeg(jpeg.getvalue())))
    assert np.array_equal(picture, Image.open(jpeg))
    assert (picture.metadata.icc, picture.metadata.format.name) == (P3, "jxl")


@pytest.mark.parametrize("lossy", [False, True])
def test_a_truncated_file_with_a_profile_is_refused(file, noise, lossy):
    whole = encode(noise(height=32, width=32), lossy=lossy, icc=odd_profile())
    for length in (12, 100, len(whole) - 100):
        with pytest.raises(PictureError, match="truncated"):
            read(file(whole[:length]))
