import tracemalloc

import numpy as np
import pytest
import torch
from PIL import Image

from sr.errors import SettingError
from training.batches import random_crops
from training.folder import Source, survey
from training.pool import READ_AHEAD, Pool

CPU = torch.device("cpu")


def flat_pictures(folder, count, width=64):
    """Picture n is all n, so a tile says where it came from."""
    for number in range(count):
        Image.new("L", (width, 32), number).save(folder / f"{number:03}.png")


def levels(pool):
    return pool.tiles[:, 0, 0, 0].tolist()


def test_tiles_cover_a_picture(draw, tmp_path):
    draw(0, 150, 70).save(tmp_path / "a.png")
    source, canvas = Source(tmp_path / "a.png", 150, 70), np.zeros((70, 150, 3), np.uint8)
    for (top, left), tile in zip(source.corners(64), source.tiles(64), strict=True):
        canvas[top : top + 64, left : left + 64] = tile
    assert np.array_equal(canvas, draw(0, 150, 70))


def test_odd_pictures_are_used_or_reported(draw, tmp_path, capsys):
    draw(0).save(tmp_path / "0-held-out.png")
    draw(1).convert("L").save(tmp_path / "grey.jpg")
    draw(2).convert("RGBA").save(tmp_path / "alpha.png")
    draw(3, 40, 33).save(tmp_path / "small.png")
    Image.fromarray(np.full((40, 40), 257 * 7, np.uint16)).save(tmp_path / "deep.png")
    draw(4, 8, 300).save(tmp_path / "sliver.png")
    (tmp_path / "text.png").write_text("not a picture")
    (tmp_path / "notes.txt").write_text("not even by name")
    for name in ("0-cut.jpg", "cut.jpg"):
        (tmp_path / name).write_bytes((tmp_path / "grey.jpg").read_bytes()[:1500])

    folder = survey(tmp_path, 48, 128)
    pool = Pool(folder.sources, 128, 100, (0,), CPU)
    pool.advance(0)
    assert np.array_equal(folder.held_out, [draw(0)])
    reported = {line.split()[1] for line in capsys.readouterr().err.splitlines()}
    assert reported == {"0-cut.jpg:", "cut.jpg:", "sliver.png:", "text.png:"}
    assert len(pool.tiles.unique(dim=0)) == 4
    assert any((tile == 7).all() for tile in pool.tiles)
    assert any(np.array_equal(tile[:33, 40:80], np.fliplr(draw(3, 40, 33))) for tile in pool.tiles)


def test_no_readable_picture(tmp_path):
    with pytest.raises(SettingError, match="none of the pictures"):
        Pool((Source(tmp_path / "gone.png", 64, 64),), 32, 10, (0,), CPU).advance(0)


def test_a_sliding_pool_meets_all_but_the_held_out_and_can_start_anywhere(tmp_path):
    flat_pictures(tmp_path, 30)
    folder = survey(tmp_path, 48, 32)
    slid, seen = Pool(folder.sources, 32, 5, (0,), CPU), set()
    for tiles in range(0, 130, 3):
        slid.advance(tiles * Pool.patches_a_tile)
        seen.update(levels(slid))
        if tiles % 21 == 0:
            jumped = Pool(folder.sources, 32, 5, (0,), CPU)
            for pool_tiles in (tiles + 50, tiles):
                jumped.advance(pool_tiles * Pool.patches_a_tile)
            assert levels(jumped) == levels(slid)
    assert folder.held_out[:, 0, 0, 0].tolist() == [0, 1, 2]
    assert seen == set(range(3, 30))


def test_memory_does_not_grow_with_the_folder(tmp_path, monkeypatch):
    side, sources = 128, tuple(Source(tmp_path, 512, 384) for _ in range(3450))
    monkeypatch.setattr(Source, "tiles", lambda source, side: np.ones((12, side, side, 3), np.uint8))
    pool = Pool(sources, side, 64, (0,), CPU)
    tracemalloc.start()
    for tiles in range(0, 3000, 50):
        pool.advance(tiles * Pool.patches_a_tile)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(pool.tiles) == 64
    assert peak < 3 * READ_AHEAD * side * side * 3


def test_crops_are_the_eight_flips_and_turns_of_any_window():
    torch.manual_seed(0)
    tile = torch.arange(9, dtype=torch.uint8).view(3, 3)
    crops = random_crops(tile.view(1, 3, 3, 1).expand(1, 3, 3, 3), torch.zeros(1000, dtype=torch.long), 2)
    windows = [tile[y : y + 2, x : x + 2] for y in range(2) for x in range(2)]
    expected = torch.stack([side.rot90(k) for window in windows for side in (window, window.T) for k in range(4)])
    assert torch.equal(crops[:, 0].unique(dim=0), expected.unique(dim=0))
