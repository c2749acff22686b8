"""An AVIF's crop and colours, which are properties of one of the file's items."""

import struct
from io import BytesIO

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base as Tag

from sr.files import Metadata, Picture, read, read_header

FILLER = b"\0" * 28  # With the type "prof" before it, this profile takes just the room of a crop.


def with_crop(content, width, height, left, top, denominator=2):
    """Turn the `FILLER` profile of a 48 × 32 picture into a crop, so that no offset in the file moves."""
    across, down = 2 * left + width - 48, 2 * top + height - 32
    crop = struct.pack(">IIIIiIiI", width, 1, height, 1, across, denominator, down, denominator)
    assert b"colrprof" + FILLER in content
    return content.replace(b"colrprof" + FILLER, b"clap" + crop)


def essential(content):
    """Mark the primary item's crop as essential, as the standard demands."""
    properties = content[content.index(b"ipco") + 4 :]
    number = 1
    while properties[4:8] != b"clap":
        properties = properties[int.from_bytes(properties[:4]) :]
        number += 1
    place = content.index(bytes([number]), content.index(b"ipma") + 15)
    return content[:place] + bytes([number | 0x80]) + content[place + 1 :]


def saved(frames, **options):
    first, *later = map(Image.fromarray, frames)
    content = BytesIO()
    first.save(content, "AVIF", quality=100, subsampling="4:4:4", icc_profile=FILLER, append_images=later, **options)
    return content.getvalue()


# No animation is turned here, because libavif 1.4.2 crashes when it is asked to write one.
@pytest.mark.parametrize(("count", "orientation", "quarter_turns"), [(1, 1, 0), (1, 6, -1), (1, 3, 2), (2, 1, 0)])
def test_the_crop_is_applied_before_the_turn(file, noise, count, orientation, quarter_turns):
    frames = [noise(height=32, width=48) for _ in range(count)]
    exif = Image.Exif()
    exif[Tag.Orientation] = orientation
    path = file(essential(with_crop(saved(frames, exif=exif, duration=50), 21, 10, left=5, top=18)))
    expected = np.array([np.rot90(frame[18:28, 5:26], quarter_turns) for frame in frames], int)
    picture = read(path)
    assert read_header(path).sizes == picture.sizes
    assert np.abs(picture.frames - expected).max() <= 3


def test_a_deep_file_is_cropped(file, tmp_path, blocks):
    header = bytes(16) + b"RGB " + bytes(8)
    Picture((blocks.astype(np.uint16) * 257,), Metadata(icc=header)).write(tmp_path / "a.avif")
    content = (tmp_path / "a.avif").read_bytes().replace(header, FILLER)
    (frame,) = read(file(essential(with_crop(content, 32, 16, left=16, top=16)))).frames
    assert frame.dtype == np.uint16
    assert np.abs(frame / 257 - blocks[16:, 16:]).mean() < 1


@pytest.mark.parametrize("crop", [(48, 32, 0, 0), (40, 20, 10, 0), (10, 10, -2, 0), (0, 10, 0, 0), (10, 10, 0, 0, 0)])
def test_a_crop_that_is_no_part_of_the_picture_is_ignored(file, blocks, crop):
    assert read(file(essential(with_crop(saved([blocks]), *crop)))).size == (48, 32)


def test_a_crop_that_is_not_the_pictures_own_is_ignored(file, blocks):
    content = essential(with_crop(saved([blocks]), 16, 16, left=0, top=0))
    start = content.index(b"ipma") + 15
    numbers = content[start : start + content[start - 1]]
    codec = next(number for number in numbers if number & 0x80)
    # Only the codec stays essential. The crop's number becomes 0, which stands for no property.
    others = bytes(0 if number & 0x80 and number != codec else number for number in numbers)
    assert read(file(content[:start] + others + content[start + len(numbers) :])).size == (48, 32)


def test_regions_of_the_uncropped_picture_are_left_out_and_named(file, tmp_path, blocks):
    xmp = b'<d><mwg-rs:Regions><mwg-rs:Area stArea:x="0.1" stArea:y="0.1"/></mwg-rs:Regions></d>'
    picture = read(file(essential(with_crop(saved([blocks], xmp=xmp), 16, 16, left=0, top=0))))
    assert picture.metadata.xmp == b"<d></d>"
    assert "regions" in picture.write(tmp_path / "b.png")[0]


def test_a_deep_animation_keeps_its_depth(file, blocks):
    frames = np.stack([blocks, ~blocks]).astype(np.uint16) * 4
    picture = read(file(imagecodecs.avif_encode(frames, bitspersample=10, speed=10)))
    assert np.array_equal(np.rint(np.array(picture.frames) / 65535 * 1023), frames)
    assert len(picture.metadata.durations) == 2
