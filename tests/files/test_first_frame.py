import tracemalloc

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from sr.errors import PictureError
from sr.files import FORMATS, Metadata, Picture, read


def peak_bytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
def test_the_result_is_a_still_of_the_first_frame(tmp_path, blocks, format, alpha):
    frame = np.dstack([blocks, (blocks[..., 0] > 100) * np.uint8(255)]) if alpha else blocks
    path = tmp_path / f"a{format.suffix}"
    Picture((frame, frame[::-1], frame[:, ::-1]), Metadata(durations=(50, 60, 70), xmp=b"<x/>")).write(path)
    whole, first = read(path), read(path, first_frame_only=True)
    assert np.array_equal(first.frames, whole.frames[:1])
    assert (first.metadata.durations, first.metadata.later_pages) == ((), ())
    assert first.metadata.xmp == whole.metadata.xmp
    assert first.write(tmp_path / "b.png") == []


def test_a_heic_gives_its_primary_picture(tmp_path, blocks):
    heif = pillow_heif.from_bytes("RGB", (48, 32), blocks.tobytes())
    heif.add_frombytes("RGB", (32, 48), blocks.tobytes())
    heif.save(tmp_path / "a.heic", primary_index=1)
    first = read(tmp_path / "a.heic", first_frame_only=True)
    assert (first.sizes, first.metadata.later_pages) == (((32, 48),), ())


@pytest.mark.parametrize("suffix", [".gif", ".png", ".webp", ".avif", ".tif", "deep.avif"])
def test_memory_does_not_grow_with_the_frames(tmp_path, suffix):
    frames = tuple(np.full((120, 160, 3), (level, 0, 255), np.uint8) for level in range(0, 240, 4))
    path = tmp_path / f"a{suffix}"
    if suffix == "deep.avif":
        path.write_bytes(imagecodecs.avif_encode(np.array(frames, np.uint16) * 4, 50, bitspersample=10, speed=10))
    else:
        Picture(frames).write(path)
    assert len(read(path).frames) == 60
    assert peak_bytes(lambda: read(path, first_frame_only=True)) < 20 * frames[0].nbytes


def test_a_deep_avif_animation_gives_its_first_frame(file, blocks):
    frames = np.stack([blocks, ~blocks, ~blocks]).astype(np.uint16) * 4
    path = file(imagecodecs.avif_encode(frames, bitspersample=10, speed=10))
    first = read(path, first_frame_only=True)
    assert (len(first.frames), first.metadata.durations) == (1, ())
    assert np.abs(first.rgb().astype(int) - blocks).max() <= 1
    assert np.array_equal(first.frames[0], read(path).frames[0])


def test_only_the_first_frame_counts_against_the_limit(tmp_path, blocks, monkeypatch):
    Image.fromarray(blocks).save(tmp_path / "a.gif", save_all=True, append_images=[Image.fromarray(~blocks)])
    monkeypatch.setattr("sr.files.reading.INPUT_PIXELS", 48 * 32)
    assert np.array_equal(read(tmp_path / "a.gif", first_frame_only=True), blocks)
    with pytest.raises(PictureError, match="too large"):
        read(tmp_path / "a.gif")
