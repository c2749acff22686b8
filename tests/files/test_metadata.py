import struct
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps, IptcImagePlugin, PngImagePlugin
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from sr.files import FORMATS, Metadata, Origin, Picture, as_picture, origin_of, read, read_header

WITH_EXIF = [".jpg", ".png", ".webp", ".avif", ".tif"]
XMP = b"""<x:xmpmeta xmlns:x="x" xmlns:tiff="t" xmlns:exif="e" xmlns:xmp="p" xmlns:dc="d" xmlns:hdrgm="h">
<d tiff:Orientation="6" tiff:ImageWidth="48"><exif:PixelYDimension>32</exif:PixelYDimension>
<dc:title>Cup</dc:title><xmp:Thumbnails><li>old</li></xmp:Thumbnails></d></x:xmpmeta>"""


def doubled(picture):
    return picture.with_frames(frame.repeat(2, 0).repeat(2, 1) for frame in picture.frames)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", [*WITH_EXIF, ".heic", "palette.tif"])
def test_a_picture_is_turned_once(tmp_path, blocks, kind, orientation):
    stored, path = Image.fromarray(blocks), tmp_path / f"a{kind}"
    stored.getexif()[Tag.Orientation] = orientation
    stored.info["exif"] = stored.getexif().tobytes()
    expected = np.array(ImageOps.exif_transpose(stored), int)
    if kind == ".heic":
        pillow_heif.from_bytes("RGB", stored.size, stored.tobytes()).save(path, exif=stored.info["exif"], quality=90)
    else:
        (stored.quantize(6) if kind == "palette.tif" else stored).save(path, exif=stored.info["exif"])
        with Image.open(BytesIO(path.read_bytes())) as image:
            assert np.abs(as_picture(image).rgb() - expected).mean() < 10
    picture = read(path)
    assert read_header(path).size == picture.size
    assert np.abs(picture.rgb() - expected).mean() < 10
    picture.write(tmp_path / "b.jpg")
    with Image.open(tmp_path / "b.jpg") as image:
        assert Tag.Orientation not in image.getexif()


@pytest.mark.parametrize("suffix", WITH_EXIF)
def test_exif_xmp_and_print_size_survive_every_format(tmp_path, blocks, suffix):
    exif = Image.Exif()
    exif.update({Tag.Artist: "Zoë ©".encode(), Tag.Orientation: 6, Tag.Software: "Camera"})
    exif[IFD.Exif] = {Tag.DateTimeOriginal: "2020:01:02 03:04:05", Tag.ExifImageWidth: 48, IFD.Interop: {1: "R98"}}
    exif[IFD.GPSInfo] = {1: "N", 2: (51.0, 30.0, 1.5)}
    Image.fromarray(blocks).save(tmp_path / "a.jpg", exif=exif, xmp=XMP, dpi=(300, 150))
    path = tmp_path / f"b{suffix}"
    assert doubled(read(tmp_path / "a.jpg")).write(path) == []
    read(path).write(tmp_path / "c.jpg")

    for written in (path, tmp_path / "c.jpg"):
        with Image.open(written) as image:
            exif, details = image.getexif(), image.getexif().get_ifd(IFD.Exif)
            assert exif[Tag.Artist].encode("latin-1").decode() == "Zoë ©"
            assert (exif[Tag.XResolution], exif[Tag.YResolution]) == pytest.approx((300, 600), abs=0.02)
            assert details[Tag.DateTimeOriginal] == "2020:01:02 03:04:05"
            assert (details[Tag.ExifImageWidth], details[Tag.ExifImageHeight]) == image.size == (64, 96)
            assert exif.get_ifd(IFD.GPSInfo)[2] == (51, 30, 1.5)
            assert exif.get_ifd(IFD.Interop) == {1: "R98"}
            (description,) = ElementTree.fromstring(image.info["xmp"])
            assert description.attrib == {"{t}ImageWidth": "64"}
            assert [element.text for element in description] == ["96", "Cup"]


def test_the_thumbnail_is_left_behind(tmp_path, blocks):
    first = struct.pack("<HHHI4sI", 1, Tag.Artist, 2, 4, b"Ann\0", 26)
    second = struct.pack("<HHHIIHHIII", 2, 0x201, 4, 1, 56, 0x202, 4, 1, 9, 0)
    Image.fromarray(blocks).save(tmp_path / "a.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0" + first + second + b"THUMBNAIL")
    read(tmp_path / "a.jpg").write(tmp_path / "b.jpg")
    assert b"Ann" in (tmp_path / "b.jpg").read_bytes()
    assert b"THUMBNAIL" not in (tmp_path / "b.jpg").read_bytes()


@pytest.mark.parametrize("exif", [b"Exif\0\0nonsense", b"Exif\0\0II*\0\x08\0\0\0\x09\0\x12\x01"])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_damaged_exif_does_not_cost_the_picture(tmp_path, blocks, exif, format):
    Image.fromarray(blocks).save(tmp_path / "a", format, exif=exif)
    picture = read(tmp_path / "a")
    assert (picture.size, picture.metadata.dpi) == ((48, 32), None)


def test_metadata_too_long_for_jpeg_is_left_out_and_named(tmp_path, blocks):
    exif = Image.Exif()
    exif.update({Tag.Artist: "Ann", IFD.Exif: {Tag.MakerNote: bytes(70000)}})
    notes = Picture((blocks,), Metadata(exif=exif.tobytes(), xmp=b" " * 70000)).write(tmp_path / "a.jpg")
    assert len(notes) == 2
    assert b"Ann" in read(tmp_path / "a.jpg").metadata.exif


@pytest.mark.parametrize("frames", [1, 2])
@pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
def test_every_format_carries_the_software_tag(tmp_path, blocks, format, frames):
    picture, path = Picture((blocks, ~blocks)[:frames]), tmp_path / f"a{format.suffix}"
    foreign = BytesIO()
    picture.to_pil().save(foreign, "png" if format.name == "jxl" else format.name)
    path.write_bytes(foreign.getvalue())
    assert not origin_of(path)
    picture.write(path)
    assert not origin_of(path)  # a picture that is merely saved is nobody's result
    picture.tagged(origin := Origin("degrade", "abc", "def", "1,2")).write(path)
    assert origin_of(path) == origin
    assert read_header(path).format == format


IPTC = b"\x1c\x02\x05\x00\x04Pier\x1c\x02\x19\x00\x05coast\x1c\x02\x74\x00\x07Example"


@pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
def test_iptc_and_comments_are_kept_or_named(tmp_path, blocks, format):
    resource = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + len(IPTC).to_bytes(4) + IPTC + b"\0"
    segment = b"\xff\xed" + (len(resource) + 2).to_bytes(2) + resource
    Image.fromarray(blocks).save(tmp_path / "a.jpg", extra=segment, comment="café 灯台")
    notes = " ".join(doubled(read(tmp_path / "a.jpg")).write(path := tmp_path / f"b{format.suffix}"))
    again = read(path).metadata
    assert (again.iptc == IPTC) == (format.name in ("jpeg", "tiff")) == ("IPTC" not in notes)
    assert (
        (again.comment == "café 灯台".encode()) == (format.name in ("jpeg", "png", "gif")) == ("comment" not in notes)
    )
    if again.iptc:
        with Image.open(path) as image:
            assert IptcImagePlugin.getiptcinfo(image) == {(2, 5): b"Pier", (2, 25): b"coast", (2, 116): b"Example"}


def test_a_panoramas_sizes_follow_the_scale(tmp_path, blocks):
    tags = {
        "CroppedAreaImageWidth": 48,
        "CroppedAreaImageHeight": 32,
        "FullPanoWidth": 96,
        "FullPanoHeight": 48,
        "CroppedAreaLeft": 5,
    }
    attributes = " ".join(f'GPano:{name}Pixels="{value}"' for name, value in tags.items())
    xmp = f'<d xmlns:GPano="g" {attributes}><GPano:CroppedAreaTopPixels>8</GPano:CroppedAreaTopPixels></d>'
    Image.fromarray(blocks).save(tmp_path / "a.jpg", xmp=xmp.encode())
    found = ElementTree.fromstring(doubled(read(tmp_path / "a.jpg")).metadata.xmp)
    assert [*map(int, found.attrib.values()), int(found[0].text)] == [96, 64, 192, 96, 10, 16]


def test_whatever_is_left_out_gets_its_line(tmp_path, blocks):
    image, texts = Image.fromarray(blocks), PngImagePlugin.PngInfo()
    texts.add_text("parameters", "a lighthouse")
    image.save(tmp_path / "text.png", pnginfo=texts)
    image.save(tmp_path / "motion.jpg", xmp=b'<d hdrgm:Version="1.0" GCamera:MotionPhoto="1"/>')
    image.save(tmp_path / "two.jpg", "MPO", save_all=True, append_images=[image])
    for name, words in (
        ("text.png", ["parameters"]),
        ("motion.jpg", ["gain map", "video"]),
        ("two.jpg", ["second picture"]),
    ):
        notes = read(tmp_path / name).write(tmp_path / "b.jpg")
        assert len(notes) == len(words) and all(map(str.__contains__, notes, words))


def test_xmp_scales_pixels_and_leaves_inches(blocks):
    xmp = b'<xmpTPg:MaxPageSize stDim:w="8.5" stDim:h="11"/><mwg-rs:AppliedToDimensions stDim:w="48"/>'
    assert doubled(Picture((blocks,), Metadata(xmp=xmp))).metadata.xmp == xmp.replace(b"48", b"96")


@pytest.mark.parametrize("suffix", [*WITH_EXIF, ".jxl"])
def test_a_maker_note_that_depends_on_its_place_is_left_out_and_named(tmp_path, blocks, suffix):
    exif = Image.Exif()
    canon = struct.pack("<HHHII4x", 1, 7, 2, 9, 318) + b"Firmware\0"  # 318 is counted from the start of the EXIF
    exif.update({Tag.Make: "Canon", IFD.Exif: {Tag.MakerNote: canon, Tag.LensModel: "50 mm"}})
    Image.fromarray(blocks).save(tmp_path / "a.jpg", exif=exif)
    (note,) = doubled(read(tmp_path / "a.jpg")).write(tmp_path / f"b{suffix}")
    assert "maker's notes" in note
    assert b"Firmware" not in (tmp_path / f"b{suffix}").read_bytes()
    assert b"50 mm" in read(tmp_path / f"b{suffix}").metadata.exif


@pytest.mark.parametrize("suffix", WITH_EXIF)
@pytest.mark.parametrize("start", [b"Nikon\0\x02\x10\0\0II*\0", b"FUJIFILM\x0c\0\0\0", b"Apple iOS\0\0\x01MM"])
def test_a_self_contained_maker_note_is_kept_whole(tmp_path, blocks, suffix, start):
    exif = Image.Exif()
    exif[IFD.Exif] = {Tag.MakerNote: start + bytes(range(256))}
    Image.fromarray(blocks).save(tmp_path / "a.jpg", exif=exif)
    assert doubled(read(tmp_path / "a.jpg")).write(tmp_path / f"b{suffix}") == []
    with Image.open(tmp_path / f"b{suffix}") as image:
        assert image.getexif().get_ifd(IFD.Exif)[Tag.MakerNote] == start + bytes(range(256))


REGIONS = """<d xmlns:{0}="http://www.metadataworkinggroup.com/schemas/regions/" xmlns:stDim="d" xmlns:stArea="a">
<{0}:Regions><{0}:AppliedToDimensions stDim:w="48" stDim:h="32" stDim:unit="pixel"/>
<li {0}:Name="Ann" {0}:Rotation="1.57">
<{0}:Area stArea:y="0.25" stArea:x='0.125' stArea:w="0.125" stArea:h="0.25"/></li>
<li><{0}:Area><stArea:x>0.125</stArea:x><stArea:y>0.25</stArea:y><stArea:w>0.125</stArea:w><stArea:h>0.25</stArea:h>
</{0}:Area></li></{0}:Regions></d>"""


def save_turned(path, pixels, orientation, xmp):
    exif = Image.Exif()
    exif[Tag.Orientation] = orientation
    Image.fromarray(pixels).save(path, exif=exif, xmp=xmp.encode(), quality=100)


@pytest.mark.parametrize("prefix", ["mwg-rs", "ns1"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_face_region_stays_on_its_face(tmp_path, orientation, prefix):
    stored = np.zeros((32, 48), np.uint8)
    stored[4:12, 3:9] = 255
    save_turned(tmp_path / "a.jpg", stored, orientation, REGIONS.format(prefix))
    assert doubled(read(tmp_path / "a.jpg")).write(tmp_path / "b.png") == []

    with Image.open(tmp_path / "b.png") as image:
        left, top, right, bottom = image.point(lambda level: level // 128).getbbox()
        ((dimensions, first, second),) = ElementTree.fromstring(image.info["xmp"])
        width, height = image.size
    face = {
        "{a}x": (left + right) / 2 / width,
        "{a}y": (top + bottom) / 2 / height,
        "{a}w": (right - left) / width,
        "{a}h": (bottom - top) / height,
    }
    assert {name: float(value) for name, value in first[0].attrib.items()} == pytest.approx(face)
    assert {element.tag: float(element.text) for element in second[0]} == pytest.approx(face)
    assert (int(dimensions.get("{d}w")), int(dimensions.get("{d}h"))) == (width, height)
    assert list(first.attrib.values()) == (["Ann", "1.57"] if orientation == 1 else ["Ann"])


@pytest.mark.parametrize(
    "regions",
    [
        '<MP:RegionInfo><li MPReg:Rectangle="0.1, 0.1, 0.2, 0.2"/></MP:RegionInfo>',
        '<acdsee-rs:Regions><acdsee-rs:DLYArea acdsee-stArea:x="0.1"/></acdsee-rs:Regions>',
        '<Iptc4xmpExt:ImageRegion><li Iptc4xmpExt:rbUnit="relative" Iptc4xmpExt:rbX="0.1"/></Iptc4xmpExt:ImageRegion>',
        '<mwg-rs:Regions><mwg-rs:Area stArea:x="left" stArea:y="0.1"/></mwg-rs:Regions>',
    ],
)
def test_regions_that_cannot_be_turned_are_left_out_and_named(tmp_path, blocks, regions):
    save_turned(tmp_path / "upright.jpg", blocks, 1, f"<d>{regions}</d>")
    assert doubled(read(tmp_path / "upright.jpg")).metadata.xmp == f"<d>{regions}</d>".encode()
    save_turned(tmp_path / "turned.jpg", blocks, 6, f"<d>{regions}</d>")
    (note,) = read(tmp_path / "turned.jpg").write(tmp_path / "b.jpg")
    assert "regions" in note
    assert read(tmp_path / "b.jpg").metadata.xmp == b"<d></d>"


@pytest.mark.parametrize(
    "regions",
    [
        '<Iptc4xmpExt:ImageRegion><li Iptc4xmpExt:rbUnit="pixel" Iptc4xmpExt:rbX="5"/></Iptc4xmpExt:ImageRegion>',
        '<mwg-rs:Regions><mwg-rs:Area stArea:x="5" stArea:y="5" stArea:unit="pixel"/></mwg-rs:Regions>',
    ],
)
def test_regions_in_pixels_do_not_outlive_a_new_size(tmp_path, blocks, regions):
    picture = doubled(Picture((blocks,), Metadata(xmp=f"<d>{regions}</d>".encode())))
    assert picture.metadata.xmp == b"<d></d>"
    assert "regions" in picture.write(tmp_path / "b.jpg")[0]
