import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence

from sr.files import Metadata, Picture, read, read_header

ANIMATED = [".gif", ".png", ".webp", ".avif", ".avifs"]


@pytest.fixture
def moving(blocks):
    """An opaque frame, then a clear patch that moves: each frame must replace the last, not cover it."""
    frames = [np.dstack([np.roll(blocks, 16 * step, 1), np.full((32, 48), 255, np.uint8)]) for step in range(3)]
    frames[1][:16, :16, 3] = frames[2][16:, 16:, 3] = 0
    return tuple(frames)


def seen(frame):
    return Picture((np.asarray(frame),)).rgb().astype(int)


@pytest.mark.parametrize("loop", [0, 1, 3])
@pytest.mark.parametrize("suffix", ANIMATED)
def test_frames_transparency_timing_and_loop_are_kept(tmp_path, moving, suffix, loop):
    path = tmp_path / f"a{suffix}"
    assert Picture(moving, Metadata(durations=(100, 20, 350), loop=loop)).write(path) == []
    picture = read(path)
    assert read_header(path).sizes == picture.sizes == ((48, 32),) * 3
    assert (picture.metadata.durations, picture.metadata.loop) == ((100, 20, 350), loop)
    with Image.open(path) as image:
        for ours, pillows, frame in zip(picture.frames, ImageSequence.Iterator(image), moving, strict=True):
            assert np.abs(seen(ours) - seen(frame)).mean() < 1
            assert np.abs(seen(pillows.convert("RGBA")) - seen(frame)).mean() < 1


@pytest.mark.parametrize("suffix", [".gif", ".png", ".webp"])
def test_opencv_plays_the_same(tmp_path, moving, suffix):
    Picture(moving, Metadata(durations=(100, 20, 350), loop=3)).write(tmp_path / f"a{suffix}")
    _, animation = cv2.imreadanimation(str(tmp_path / f"a{suffix}"))
    assert (list(animation.durations), animation.loop_count) == ([100, 20, 350], 3)
    assert np.array_equal([frame[..., 3] for frame in animation.frames], [frame[..., 3] for frame in moving])


@pytest.mark.parametrize("suffix", [".gif", ".png", ".webp"])
def test_frames_stored_as_changes_are_read_whole_and_opaque(tmp_path, blocks, suffix):
    frames = [blocks.copy() for _ in range(3)]
    frames[1][3:9, 4:7], frames[2][20:, 30:] = blocks[-1, -1], blocks[0, 0]
    first, *later = map(Image.fromarray, frames)
    first.save(tmp_path / f"a{suffix}", save_all=True, append_images=later, duration=50, lossless=True)
    assert np.array_equal(read(tmp_path / f"a{suffix}").frames, frames)


def test_rounding_to_hundredths_does_not_change_a_gifs_length(tmp_path, blocks):
    Picture((blocks,) * 30, Metadata(durations=(1000 / 30,) * 30)).write(tmp_path / "a.gif")
    assert sum(read(tmp_path / "a.gif").metadata.durations) == 1000


def test_a_phones_second_picture_is_not_a_frame(tmp_path, blocks):
    Image.fromarray(blocks).save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[Image.new("L", (8, 8))])
    assert read_header(tmp_path / "a.jpg").sizes == read(tmp_path / "a.jpg").sizes == ((48, 32),)
    assert read_header(tmp_path / "a.jpg").format.name == "jpeg"


def test_frames_are_never_lost_in_silence(tmp_path, blocks, noise):
    animation = Picture((blocks, ~blocks), Metadata(durations=(50, 50)))
    for picture, name, count, words in [
        (animation, "a.jpg", 1, "only the first of 2"),
        (animation, "a.tif", 2, "no timing"),
        (Picture((blocks, noise())), "a.png", 1, "only the first of 2"),
        (Picture((blocks, noise(2, np.uint16, 32, 48))), "b.png", 2, "now an animation"),
    ]:
        (note,) = picture.write(tmp_path / name)
        assert words in note
        assert len(read(tmp_path / name).frames) == count
