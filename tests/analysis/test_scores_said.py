"""A score is what a paper would report, or its row says how it differs."""

import math
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image
from pypdf import PdfReader

import sr
from sr.analysis.cost import make_counter
from sr.analysis.scores import psnr
from sr.nets.sampler import warp

SMOOTH = sr.Degradation(shrink="antialiased")


def save(pixels, name):
    sr.Picture((np.asarray(pixels),)).save(name)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, photo):
    monkeypatch.chdir(tmp_path)
    save(photo, "truths/a.png")
    save(photo[::-1, :, ::-1], "truths/b.png")


def test_a_figure_degrades_as_evaluate_does_by_default(cli, photo, raw):
    assert cli("figure", "truths/a.png", "-o", "f.pdf", "--model", "quick", "--crop", "0,0,160,128")[0] == 0
    text = PdfReader("f.pdf").pages[0].extract_text()
    assert "antialiased" in text and f"{psnr(raw(SMOOTH(photo), 'quick'), photo):.2f} /" in text


def test_a_model_of_another_scale_is_said_to_be_resampled():
    rows = sr.evaluate("truths", ["schn-nf-x2", "quick"], out="t.md")
    assert [row["notes"] for row in rows] == ["run at ×2 and stretched to ×4", ""]
    assert "run at ×2 and stretched to ×4" in Path("t.md").read_text(encoding="utf-8")


def test_a_large_picture_is_scored_in_one_pass_or_its_row_says_so(photo, monkeypatch):
    save(np.tile(photo, (7, 6, 1)), "large/a.png")
    sizes = []

    def watched(image):
        sizes.append(tuple(image.shape[2:]))
        return F.interpolate(image, scale_factor=2)

    monkeypatch.setattr("sr.analysis.sample.free_memory", lambda: 10**12)
    assert sr.evaluate("large", watched, scale=2, frm=False)[0]["notes"] == "" and sizes[-1] == (448, 480)
    monkeypatch.setattr("sr.analysis.sample.free_memory", lambda: 0)
    assert sr.evaluate("large", watched, scale=2, frm=False)[0]["notes"] == "1 picture run in tiles"


@pytest.mark.parametrize(
    ("spoil", "why"), [(lambda pixels: pixels[::-1, ::-1], "turned"), (lambda pixels: np.roll(pixels, 70, 1), "other")]
)
def test_a_result_that_is_not_of_its_truth_is_named_and_left_out(spoil, why):
    results = [np.asarray(sr.upscale(SMOOTH(f"truths/{name}.png"), "bicubic")) for name in "ab"]
    save(results[0], "tool/a.png")
    save(spoil(results[1]), "tool/b.png")
    with pytest.warns(UserWarning, match=rf"left out b\.png.*{why}"):
        ours, theirs = sr.evaluate("truths", "bicubic", results="tool")
    assert (theirs["pictures"], theirs["psnr"], theirs["notes"]) == (1, ours["psnr"], "without b.png (not matched)")


def test_a_flat_picture_is_named_and_leaves_the_means_finite():
    before = sr.evaluate("truths", ["bicubic", "lanczos"])
    save(np.full((64, 64, 3), 90, np.uint8), "truths/flat.png")
    after = sr.evaluate("truths", ["bicubic", "lanczos"])
    assert [row["psnr"] for row in after] == [row["psnr"] for row in before] and math.isfinite(after[1]["difference"])
    assert after[0]["notes"] == "without flat.png (restored exactly)"


def test_12_bit_data_scores_as_the_same_picture_in_8_bits_does(photo):
    save(photo.astype(np.uint16) * 16, "deep/a.png")
    save(photo, "plain/a.png")
    deep, plain = ([row["psnr"] for row in sr.evaluate(name, ["bicubic", "quick"])] for name in ("deep", "plain"))
    assert deep == pytest.approx(plain, abs=0.1) and deep[1] > deep[0] + 0.5


def test_another_tool_can_be_scored_on_rgb():
    for name in "ab":
        save(np.asarray(Image.open(f"truths/{name}.png")) // 2 * 2, f"tool/{name}.png")
    (row,) = sr.evaluate("truths", results="tool", protocol="table1")
    assert row["psnr"] == pytest.approx(10 * math.log10(255**2 / 0.5), abs=0.1)


def test_a_papers_table_has_a_row_for_each_method_and_a_column_for_each_set(photo):
    save(photo[:96], "other/a.png")
    rows = sr.evaluate(["truths", "other"], ["bilinear", "lanczos"], frm=False, out="t.md")
    cells = ["{psnr:.2f} / {ssim:.4f}".format_map(row) for row in rows]
    bold = [f"**{cell.replace(' / ', '** / **')}**" for cell in cells]
    lines = Path("t.md").read_text(encoding="utf-8").splitlines()
    assert lines[0] == "| Method | truths PSNR / SSIM | other PSNR / SSIM |"
    assert lines[2:4] == [f"| bilinear | {cells[0]} | {cells[2]} |", f"| lanczos | {bold[1]} | {bold[3]} |"]
    assert "\n".join(lines).count("antialiased shrinking by 4") == 1


def test_a_protocol_of_several_degradations_also_gives_their_mean():
    rows = sr.evaluate("truths", "bicubic", protocol="table1", out="t.md")
    assert f"| mean | bicubic | {np.mean([row['psnr'] for row in rows]):.2f} /" in Path("t.md").read_text("utf-8")


def test_any_function_is_a_metric_with_or_without_truths(low):
    def squared(result, truth):
        return (result - truth).square().mean()

    rows = sr.evaluate("truths", "bicubic", protocol="table1", metric={"mse": squared}, per_picture=True)
    assert [row["psnr"] for row in rows] == pytest.approx([-10 * math.log10(row["mse"]) for row in rows])
    assert "squared" in sr.evaluate("truths", "bicubic", metric=[squared])[0]

    save(low, "real/a.png")
    (row,) = sr.evaluate([], "nearest", inputs="real", metric={"light": lambda result: result.mean()})
    assert row["light"] == pytest.approx(low.mean() / 255, abs=1e-5) and "psnr" not in row
    with pytest.raises(sr.SettingError, match="takes a truth"):
        sr.evaluate([], "nearest", inputs="real", metric=squared)


def test_the_cost_is_for_a_result_of_1280_by_720():
    weights = sum(weight.numel() for weight in sr.load("quick").parameters() if weight.ndim == 4)
    (row,) = sr.evaluate("truths", "quick", metric="cost", out="t.tex")
    bicubic_skip = 48 * 3 * 5 * 5
    assert row["macs"] == 320 * 180 * (weights + bicubic_skip) and row["milliseconds"] > 0
    assert "1280 $\\times$ 720" in Path("t.tex").read_text(encoding="utf-8")


def test_the_count_includes_the_warp_which_torchs_own_misses():
    with make_counter() as counter:
        warp(torch.rand(1, 5, 6, 7), torch.rand(1, 4, 6, 7))
    assert counter.get_total_flops() // 2 == 2 * 4 * 5 * 6 * 7  # two maps, four corners


def test_a_16_bit_truth_and_an_8_bit_result_with_one_profile_are_compared_in_one_colour_space(photo):
    wide = sr.files.Metadata().with_code_points(9, 13)
    sr.Picture((photo.astype(np.uint16) * 257,), wide).save("wide/a.png")
    sr.Picture((photo // 2 * 2,), wide).save("tool/a.png")
    (row,) = sr.evaluate("wide", results="tool", protocol="table1")
    assert row["psnr"] > 44


def test_a_dark_picture_of_a_16_bit_set_is_not_taken_for_data_of_fewer_bits(photo):
    save(photo.astype(np.uint16) * 257, "deep/bright.png")
    save(photo.astype(np.uint16) * 16, "deep/dark.png")
    brightest = []

    def model(image):
        brightest.append(image.max().item())
        return F.interpolate(image, scale_factor=4)

    sr.evaluate("deep", model)
    assert brightest[-1] < 0.07
