"""Real pairs: which are refused, and that training sees the others as they are. OpenCV makes the inputs."""

import re

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from sr.models.checkpoint import read_info
from training.alignment import find_misalignment
from training.command import main
from training.folder import survey_pairs
from training.learner import Learner
from training.pairs import match_pairs
from training.pool import PairPool, TileStream
from training.recipes import RECIPES
from training.settings import override
from training.tiles import Source
from training.validation import draw_validation

pytestmark = pytest.mark.usefixtures("quick_reports")


def shrink(truth, sigma=1.0, noise=3, gain=1.0, scale=4):
    blurred = cv2.GaussianBlur(truth.astype(np.float32), (0, 0), sigma)
    low = gain * cv2.resize(blurred, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)
    return (low + np.random.default_rng(0).normal(0, noise, low.shape)).clip(0, 255).round().astype(np.uint8)


def move(truth, right=0, down=0, degrees=0):
    matrix = cv2.getRotationMatrix2D((truth.shape[1] / 2, truth.shape[0] / 2), degrees, 1)
    matrix[:, 2] += right, down
    return cv2.warpAffine(truth, matrix, truth.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


def save(pixels, path):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path)


@pytest.fixture(scope="module")
def truth(draw):
    return np.asarray(draw(0, 256, 256))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda truth: move(truth, degrees=4), "turned, zoomed or warped"),
        (lambda truth: cv2.flip(truth, 1), "flipped from left to right"),
        (lambda truth: cv2.flip(truth, 0), "flipped from top to bottom"),
        (lambda truth: cv2.rotate(truth, cv2.ROTATE_180), "turned by 180°"),
        (lambda truth: cv2.rotate(truth, cv2.ROTATE_90_CLOCKWISE), "turned by 90° clockwise"),
        (lambda truth: cv2.rotate(truth, cv2.ROTATE_90_COUNTERCLOCKWISE), "turned by 90° anticlockwise"),
        (cv2.transpose, "flipped about its diagonal"),
    ],
)
def test_a_misalignment_is_named(truth, change, words):
    assert words in find_misalignment(shrink(change(truth)), truth)


@pytest.mark.parametrize(("right", "down"), [(8, -4), (-2, 0), (0, 60)])
def test_a_shift_is_measured_in_pixels_of_the_input(truth, right, down):
    fault = find_misalignment(shrink(move(truth, right, down)), truth)
    x, horizontal, y, vertical = re.search(
        r"shifted by about (\S+) of its pixels (\w+) and (\S+) (\w+)", fault
    ).groups()
    signs = {"right": 1, "left": -1, "down": 1, "up": -1}
    assert (float(x) * signs[horizontal], float(y) * signs[vertical]) == pytest.approx((right / 4, down / 4), abs=0.15)


@pytest.mark.parametrize("damage", [{}, {"sigma": 8}, {"noise": 50}, {"gain": 0.2}, {"gain": 2.5}])
def test_blur_noise_and_brightness_are_no_misalignment(truth, photo, damage):
    noise = np.random.default_rng(1).normal(0, 8, truth.shape)
    stripes = np.broadcast_to(128 + 100 * np.sin(np.arange(256) / 5)[:, None], truth.shape)
    awkward = [128 + noise, 0 * noise, stripes, np.tile(truth[:32, :32], (8, 8, 1)), truth[:32, :32]]
    for picture in [truth, photo, *awkward]:
        picture = picture.astype(np.uint8)
        assert find_misalignment(shrink(picture, **damage), picture) is None


def test_a_refusal_names_every_faulty_pair_and_its_cause(train, draw, tmp_path, capsys):
    truths = [np.asarray(draw(seed, 160, 128)) for seed in range(6)]
    inputs = {
        None: shrink(truths[0]),
        "a scale of 2, but the recipe's scale is 4": shrink(truths[1], scale=2),
        "the input is 37 × 32 and the truth 160 × 128": shrink(truths[2])[:, :37],
        "turned by 90°": shrink(np.rot90(truths[3])),
        "is shifted by": shrink(move(truths[4], right=4)),
        "another picture": shrink(truths[0]),
    }
    for number, low in enumerate(inputs.values()):
        save(truths[number], tmp_path / f"big/{number}.png")
        save(low, tmp_path / f"small/{number}.png")
    assert train("quick-x4", tmp_path / "run", "--inputs", tmp_path / "small", data=tmp_path / "big") == 2
    *lines, last = capsys.readouterr().err.splitlines()
    for number, (line, cause) in enumerate(zip(lines, list(inputs)[1:], strict=True), 1):
        assert line.count(f"{number}.png") == 2 and cause in line
    assert "5 of 6 pairs are not aligned" in last and not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("width", "height", "scale", "kind"), [(203, 150, 4, "RGB"), (36, 41, 4, "grey"), (100, 130, 3, "12-bit")]
)
def test_batches_and_scores_have_the_real_inputs_over_their_truths(draw, tmp_path, width, height, scale, kind):
    """Each input pixel is three quarters of the mean of those that it covers, which no recipe's degradation gives."""
    for seed in range(3):
        truth = np.asarray(draw(seed, width, height).convert("RGB" if kind == "RGB" else "L"))
        if kind == "12-bit":  # so dim that the input alone would pass for 10 bits
            truth = np.rint(truth * (1100 / truth.max())).astype(np.uint16)
        cut = truth[: height // scale * scale, : width // scale * scale].astype(np.float32)
        low = 0.75 * cv2.resize(cut, (width // scale, height // scale), interpolation=cv2.INTER_AREA)
        save(truth, tmp_path / f"HR/{seed}.png")
        save(low.round().astype(truth.dtype), tmp_path / f"LR/{seed}x{scale}.png")
    recipe = override(RECIPES["quick-x4"], [f"scale={scale}", "size=16"])
    folder = survey_pairs(tmp_path, tmp_path, scale, 1, 96)
    pool = PairPool(TileStream(folder, (0,)), 100, scale, torch.device("cpu"))
    pool.advance(0)
    validation = draw_validation(folder, recipe)
    for low, truth in (pool.draw(recipe), (validation.low, validation.truth)):
        level = 1 / 4095 if kind == "12-bit" else 1 / 255
        torch.testing.assert_close(low, 0.75 * torch.nn.functional.avg_pool2d(truth, scale), atol=0.7 * level, rtol=0)
        assert truth.max() > 0.2


@pytest.mark.parametrize("settings", [[], ["--set=batch=2", "--set=size=8", "--set=pool=1"]], ids=["cpu", "gpu"])
def test_a_run_on_pairs_resumes_to_the_same_weights_and_says_what_it_saw(draw, tmp_path, monkeypatch, capsys, settings):
    for seed in range(3):
        save(np.asarray(draw(seed)), tmp_path / f"big/{seed}.png")
        save(shrink(np.asarray(draw(seed)), gain=0.5), tmp_path / f"small/{seed}.png")

    def train(out, inputs=("--inputs", tmp_path / "small")):
        words = ["--data", tmp_path / "big", *inputs, "--out", tmp_path / out, "--steps", 12, *settings]
        return main(["quick-x4", *map(str, words), "--set=width=2", "--set=blocks=1", "--set=device=cpu"])

    def interrupted(learner, rates, real=Learner.take_round):
        if (tmp_path / "broken/state.safetensors").exists():
            raise KeyboardInterrupt
        return real(learner, rates)

    assert train("whole") == 0
    assert "0.50 times as bright" in capsys.readouterr().err
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "take_round", interrupted)
        assert train("broken") == 130
    assert train("broken", inputs=()) == 2
    assert "kind of input is real (--inputs), not synthetic" in capsys.readouterr().err
    assert train("broken") == 0
    states = [load_file(tmp_path / out / "state.safetensors") for out in ("whole", "broken")]
    torch.testing.assert_close(*states, rtol=0, atol=0)
    card = read_info(tmp_path / "broken/model.safetensors")
    assert card.provenance["data"] == "2 real pairs, with no synthetic degradation"
    assert (card.trained_on.sigma, card.trained_on.jpeg, card.trained_on.resamplers) == (0, None, ())


def test_all_16_bit_pairs_teach_the_same_brightness(draw, tmp_path):
    """The truths' brightest values lie on both sides of 12 bits, and each input is a quarter as bright."""
    for seed, brightest in enumerate([4000, 4000, 4200, 4200]):
        grey = np.asarray(draw(seed).convert("L"), np.float32)
        truth = grey * brightest / grey.max()
        low = cv2.resize(truth, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA) / 4.2
        save(truth.round().astype(np.uint16), tmp_path / f"HR/{seed}.png")
        save(low.round().astype(np.uint16), tmp_path / f"LR/{seed}x4.png")
    truths = sorted((tmp_path / "HR").iterdir())
    sources = [Source(path, *Image.open(path).size) for path in truths]
    tiles = [pair.read_tiles(96)[0] for pair in match_pairs(truths, sources, tmp_path / "HR", tmp_path / "LR", 4)]
    gains = [tile.truth.mean() / tile.low.mean() for tile in tiles]
    assert gains == pytest.approx([gains[0]] * 4, rel=0.02)
