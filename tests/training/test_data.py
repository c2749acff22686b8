import tracemalloc

import numpy as np
import pytest
import torch
from PIL import Image

from sr.errors import SettingError
from training.batches import random_crops
from training.cpu import DegradedPool
from training.folder import Folder, survey
from training.pool import READ_AHEAD, Pool, TileStream, TruthPool
from training.recipes import CLEAN, RECIPES, Recipe
from training.tiles import Source, Tile
from training.validation import draw_validation

CPU = torch.device("cpu")


def flat_pictures(folder, count, width=64):
    """Picture n is all n, so a tile says where it came from."""
    for number in range(count):
        Image.new("L", (width, 32), number).save(folder / f"{number:03}.png")


def pool_of(folder, capacity):
    return TruthPool(TileStream(folder, (0,)), capacity, CPU)


def folder_of(sources, side):
    return Folder(sources, side, np.zeros((1, side, side, 3), np.uint8), None, "")


def levels(pool):
    return pool.tiles[:, 0, 0, 0].tolist()


def test_tiles_cover_a_picture(draw, tmp_path):
    draw(0, 150, 70).save(tmp_path / "a.png")
    source, canvas = Source(tmp_path / "a.png", 150, 70), np.zeros((70, 150, 3), np.uint8)
    for (top, left), tile in zip(source.corners(64), source.read_tiles(64), strict=True):
        canvas[top : top + 64, left : left + 64] = tile.truth
    assert np.array_equal(canvas, draw(0, 150, 70))


def test_odd_pictures_are_used_or_reported(draw, tmp_path, capsys):
    draw(0).save(tmp_path / "0-held-out.png")
    draw(1).convert("L").save(tmp_path / "grey.jpg")
    draw(2).convert("RGBA").save(tmp_path / "alpha.png")
    draw(3, 40, 33).save(tmp_path / "small.png")
    Image.fromarray(np.full((40, 40), 257 * 200, np.uint16)).save(tmp_path / "deep.png")
    draw(4, 8, 300).save(tmp_path / "sliver.png")
    (tmp_path / "text.png").write_text("not a picture")
    (tmp_path / "notes.txt").write_text("not even by name")
    for name in ("0-cut.jpg", "cut.jpg"):
        (tmp_path / name).write_bytes((tmp_path / "grey.jpg").read_bytes()[:1500])

    folder = survey(tmp_path, 4, 48, 128)
    pool = pool_of(folder, 100)
    pool.advance(0)
    assert np.array_equal(folder.held_out, [draw(0)])
    reported = {line.split()[1] for line in capsys.readouterr().err.splitlines()}
    assert reported == {"0-cut.jpg:", "cut.jpg:", "sliver.png:", "text.png:"}
    assert len(pool.tiles.unique(dim=0)) == 4
    assert any((tile == 200).all() for tile in pool.tiles)
    assert any(np.array_equal(tile[:33, 40:80], np.fliplr(draw(3, 40, 33))) for tile in pool.tiles)


def used_names(root):
    """The names of the truths, without the first, which is held out."""
    return [source.path.relative_to(root).with_suffix("").as_posix() for source in survey(root, 4, 1, 64).sources]


def save(image, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


@pytest.mark.parametrize(("truth", "small"), [("HR/{}", "LR/X4/{}x4"), ("big/{}", "tiny/{}"), ("{}", "{}x4")])
def test_small_copies_are_passed_over_and_said(draw, tmp_path, capsys, truth, small):
    for seed in range(3):
        save(draw(seed), tmp_path / f"{truth.format(seed)}.png")
        save(draw(seed).reduce(4), tmp_path / f"{small.format(seed)}.png")
    assert used_names(tmp_path) == [truth.format(1), truth.format(2)]
    assert f"passed over 3, small or other copies: {small.format(0)}.png" in capsys.readouterr().err


@pytest.mark.parametrize("root", ["photos", "exports_LR"])
def test_an_ordinary_folder_loses_no_picture_for_its_name(draw, tmp_path, root):
    sides = {"0": 64, "2019/IMG": 128, "2020/IMG": 64, "Fiat/a": 64, "Ford GT/a": 64, "b-LR": 64}
    sides |= {"cell": 64, "cell_x4": 64, "low/tide": 64, "x4/slide": 64}
    for seed, (name, side) in enumerate(sides.items()):
        save(draw(seed, side, side), tmp_path / root / f"{name}.png")
    assert used_names(tmp_path / root) == list(sides)[1:]


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_pictures_keep_their_depth_in_batches_and_scores(tmp_path, bits):
    white = 2**bits - 1
    ramp = np.rint(np.linspace(0.5, 0.52, 160) * white).astype(np.uint16)  # five grey levels of a byte
    for name in "ab":
        Image.fromarray(np.tile(ramp, (160, 1))).save(tmp_path / f"{name}.png")
    folder, recipe = survey(tmp_path, 4, 1, 160), Recipe(RECIPES["quick-x4"].net, CLEAN, batch=2, size=32)
    validation = draw_validation(folder, recipe)
    batches = [(validation.low, validation.truth)]
    for pool in (pool_of(folder, 1), DegradedPool(TileStream(folder, (0,)), recipe)):
        pool.advance(0)
        batches.append(pool.draw(recipe))
    for low, truth in batches:
        np.testing.assert_allclose(truth.unique(), np.unique(ramp[16:-16]) / white, atol=2**-14)
        assert len(low.unique()) >= 32


def test_a_12_bit_picture_among_8_bit_ones_has_their_range(draw, tmp_path):
    draw(0).save(tmp_path / "a.png")
    grey = np.asarray(draw(1).convert("L"))
    Image.fromarray(np.rint(grey / 255 * 4095).astype(np.uint16)).save(tmp_path / "b.png")
    pool = pool_of(survey(tmp_path, 4, 1, 128), 1)
    pool.advance(0)
    assert np.array_equal(pool.tiles[0, ..., 0], grey)


def test_no_readable_picture(tmp_path):
    with pytest.raises(SettingError, match="none of the pictures"):
        pool_of(folder_of((Source(tmp_path / "gone.png", 64, 64),), 32), 10).advance(0)


def test_a_sliding_pool_meets_all_but_the_held_out_and_can_start_anywhere(tmp_path):
    flat_pictures(tmp_path, 30)
    folder = survey(tmp_path, 4, 48, 32)
    slid, seen = pool_of(folder, 5), set()
    for tiles in range(0, 130, 3):
        slid.advance(tiles * Pool.patches_per_tile)
        seen.update(levels(slid))
        if tiles % 21 == 0:
            jumped = pool_of(folder, 5)
            for pool_tiles in (tiles + 50, tiles):
                jumped.advance(pool_tiles * Pool.patches_per_tile)
            assert levels(jumped) == levels(slid)
    assert folder.held_out[:, 0, 0, 0].tolist() == [0, 1, 2]
    assert seen == set(range(3, 30))


def test_memory_does_not_grow_with_the_folder(tmp_path, monkeypatch):
    side, sources = 128, tuple(Source(tmp_path, 512, 384) for _ in range(3450))
    monkeypatch.setattr(Source, "read_tiles", lambda source, side: [*map(Tile, np.ones((12, side, side, 3), np.uint8))])
    pool = pool_of(folder_of(sources, side), 64)
    tracemalloc.start()
    for tiles in range(0, 3000, 50):
        pool.advance(tiles * Pool.patches_per_tile)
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
