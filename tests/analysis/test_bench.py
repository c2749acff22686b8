"""`sr evaluate` and `sr figure`: what is scored, and what is said of it."""

import csv
import json
import shutil
import subprocess
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import torch.nn.functional as F
from PIL import Image
from pypdf import PdfReader
from scipy import stats

import sr
from sr.analysis.scores import confidence_interval, psnr
from sr.analysis.sets import partners

SMOOTH = sr.Degradation(shrink="antialiased")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, photo):
    monkeypatch.chdir(tmp_path)
    for number, pixels in enumerate((photo, photo[::-1, :, ::-1], photo[:100, 50:])):
        save(pixels, f"truths/080{number}.png")


def save(pixels, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.asarray(pixels)).save(name)


def rows_of(cli, words):
    status, out, errors = cli("evaluate", *words.split(), "--json")
    assert status == 0, errors
    return json.loads(out), errors


@pytest.mark.parametrize(
    ("truth", "small"),
    [
        ("HR/{}.png", "LR/X4/{}x4.png"),
        ("DIV2K_valid_HR/{}.png", "DIV2K_valid_LR_bicubic/X4/{}x4.png"),
        ("GTmod12/{}.png", "LRbicx4/{}.png"),
        ("img_{}_SRF_4_HR.png", "img_{}_SRF_4_LR.png"),
        ("4/Canon_{}_HR.png", "4/Canon_{}_LR4.png"),
        ("big/{}.png", "tiny/{}.png"),
        ("{}.png", "{}x4.png"),
    ],
)
def test_small_copies_are_never_truths_and_serve_as_inputs(cli, truth, small):
    for path in Path("truths").iterdir():
        save(Image.open(path), f"set/{truth.format(path.stem)}")
        save(SMOOTH(path), f"set/{small.format(path.stem)}")
    (alone,), _ = rows_of(cli, "truths --model bicubic")
    (found,), said = rows_of(cli, "set --model bicubic")
    assert (found["psnr"], found["pictures"]) == (alone["psnr"], 3) and "passed over 3, small" in said
    (given,), _ = rows_of(cli, "set --model bicubic --inputs set")
    assert (given["psnr"], given["degradation"], given["noise"]) == (alone["psnr"], "not checked", None)


def test_pictures_that_were_merely_saved_are_truths_and_the_count_is_printed(cli, photo):
    sr.Picture((photo,)).save("truths/saved.png")
    sr.upscale(photo, "nearest", 1).save("truths/result.png")
    _, out, errors = cli("evaluate", "truths", "--model", "bicubic")
    assert out.split("bicubic")[-1].split()[0] == "4" and "passed over 1, SR Lab's own results: result.png" in errors


def test_a_row_claims_no_degradation_that_was_not_checked(cli):
    cli("degrade", "truths", "-o", "low")
    cli("upscale", "low", "-o", "ours", "--model", "bicubic")
    for path in Path("ours").iterdir():
        save(Image.open(path), f"theirs/{path.stem}_out.png")
    rows, said = rows_of(cli, "truths --model bicubic --results ours --results theirs")
    assert [row["degradation"] for row in rows] == ["antialiased shrinking by 4", "plain shrinking by 4", "not checked"]
    assert "ours/ is of inputs with plain shrinking" in said and [row["difference"] for row in rows] == [None] * 3


def test_a_truth_is_cut_to_fit_a_result_of_its_cut_copy(cli, photo):
    save(photo, "original/a.png")
    save(result := np.asarray(sr.upscale(SMOOTH(photo[:120, :156]), "bicubic")), "results/a.png")
    save(photo[:120, :156], "cut/a.png")
    (row,), said = rows_of(cli, "original --results results")
    assert row["psnr"] == rows_of(cli, "cut --model bicubic")[0][0]["psnr"] and "cut 1 to the size" in said
    save(result[:110], "results/a.png")
    assert "is 156 × 110, but its truth is 160 × 128" in cli("evaluate", "original", "--results", "results")[2]


@pytest.mark.parametrize(
    ("sweep", "field", "values"),
    [("sigma=0:2:3", "sigma_x", [0, 1, 2]), ("noise=0:20:2", "noise", [0, 20]), ("jpeg=40:100:2", "jpeg", [40, None])],
)
def test_a_sweep_agrees_with_single_runs(sweep, field, values):
    rows = sr.evaluate("truths", "quick", protocol="table1", sweep=sweep, per_picture=True)
    assert [row[field] for row in rows] == [value for value in values for _ in range(3)]
    for row in rows:
        damage = sr.Degradation(row["sigma_x"], row["sigma_y"], noise=row["noise"], jpeg=row["jpeg"])
        truth = damage.crop(np.asarray(Image.open(f"truths/{row['picture']}")))
        result = sr.upscale(damage(truth, seed=int(row["picture"][3])), "quick")
        assert row["psnr"] == pytest.approx(psnr(np.asarray(result), truth), abs=0.05)


@pytest.mark.parametrize("count", [2, 5, 100])
def test_the_interval_is_students(count):
    differences = np.random.default_rng(0).normal(1, 2, count)
    assert confidence_interval(differences) == pytest.approx(
        stats.ttest_1samp(differences, 0).confidence_interval(), rel=1e-4
    )


def test_a_difference_is_paired_over_the_pictures():
    models = ["bilinear", "lanczos"]
    each = np.reshape([row["psnr"] for row in sr.evaluate("truths", models, per_picture=True)], (2, 3))
    _, row = sr.evaluate("truths", models)
    assert (row["against"], row["difference"]) == ("bilinear", pytest.approx((each[1] - each[0]).mean()))
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(
        stats.ttest_rel(*each[::-1]).confidence_interval(), rel=1e-4
    )


def test_each_input_is_made_once_and_memory_does_not_grow(monkeypatch):
    made, real, peaks = [], sr.Degradation.degrade_part, []
    monkeypatch.setattr(sr.Degradation, "degrade_part", lambda *given, seed: made.append(1) or real(*given, seed))
    for copies in (0, 30):
        for number in range(copies):
            shutil.copy("truths/0800.png", f"truths/copy{number}.png")
        tracemalloc.start()
        sr.evaluate("truths", ["bicubic", "lanczos"])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert len(made) == 3 + 33 and peaks[1] < peaks[0] + 5 * 160 * 128 * 3


NAMES = "=cmd|' /c calc'!A1", r"\input{x}_50% & $#~^ [b]*", "写真 <i>"


@pytest.fixture
def tables():
    models = dict(zip(NAMES, ("bicubic", "lanczos", lambda image: F.interpolate(image, scale_factor=4)), strict=True))
    return sr.evaluate(
        "truths", models, sweep="sigma=0:1:2", out=[f"t.{kind}" for kind in ("csv", "json", "md", "tex")]
    )


def test_names_stay_text_in_every_table_and_the_best_is_bold(tables):
    assert json.loads(Path("t.json").read_text(encoding="utf-8")) == tables
    rows = list(csv.DictReader(Path("t.csv").read_text(encoding="utf-8").splitlines()))
    assert [row["method"] for row in rows[::2]] == [f"'{NAMES[0]}", *NAMES[1:]]
    assert [float(row["psnr"]) for row in rows] == [row["psnr"] for row in tables]
    markdown, latex = (Path(name).read_text(encoding="utf-8") for name in ("t.md", "t.tex"))
    best, worst = (f"{tables[index]['psnr']:.2f}" for index in (2, 4))
    assert f"**{best}**" in markdown and rf"\textbf{{{best}}}" in latex and f" {worst} " in markdown
    assert (
        len({line.replace(r"\|", "").count("|") for line in markdown.split("\n\n")[0].splitlines()}) == 1
        and "<i>" not in markdown
    )
    assert r"\input" not in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no LaTeX")
def test_the_latex_compiles(tables):
    Path("paper.tex").write_text(
        r"\documentclass{article}\pdfpagewidth=90cm\begin{document}\input{t.tex}\end{document}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"], check=True, capture_output=True)
    assert f"{tables[0]['psnr']:.2f}" in PdfReader("paper.pdf").pages[0].extract_text()


@pytest.mark.parametrize(
    "flags",
    [
        "evaluate truths --model bicubic -o mine.tex",
        "evaluate truths --model bicubic --plot mine.pdf",
        "figure truths/0800.png --model bicubic -o mine.png",
    ],
)
def test_an_output_replaces_an_earlier_one_but_not_the_users_own_file(cli, flags):
    (mine := Path(flags.split()[-1])).write_text("my paper")
    assert (cli(*flags.split())[0], mine.read_text()) == (1, "my paper")
    assert [cli(*flags.split(), *more)[0] for more in (["--overwrite"], [])] == [0, mine.suffix == ".tex"]


def test_a_figure_replaces_no_upscale_and_no_truth(cli):
    cli("upscale", "truths/0800.png", "-o", "large.png", "--model", "nearest")
    before = [Path(name).read_bytes() for name in ("large.png", "truths/0800.png")]
    assert cli("figure", "truths/0800.png", "--model", "bicubic", "-o", "large.png")[0] == 1
    assert "never overwritten" in cli("evaluate", "truths", "--plot", "truths/0800.png", "--overwrite")[2]
    assert [Path(name).read_bytes() for name in ("large.png", "truths/0800.png")] == before


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ("cat_out cat_2_out", "cat_out cat_2_out"),
        ("cat_out cat_gt cat_LR cat_2 cat_2_old", "cat_out cat_2"),
        ("cat_2_out", "no picture for cat.png"),
        ("cat_gt cat_2", "no picture for cat.png"),
        ("cat_SwinIR cat_bicubic cat_2", "several pictures"),
    ],
)
def test_a_result_is_never_taken_for_another_pictures(low, files, found):
    for name in files.split():
        save(low, f"tool/{name}.png")
    try:
        paths = partners([Path("a/cat.png"), Path("a/cat_2.png")], Path("a"), Path("tool"), 4, small=False)
    except sr.PictureError as error:
        assert found in str(error)
    else:
        assert [path.stem for path in paths] == found.split()


def test_sets_are_told_apart_and_copies_are_not_scored(low):
    for name in ("Set5/HR/a", "Set5/HR/a_bicubic", "Set14/HR/a", "more/Set14/a", "Set5/LR_bicubic/X4/a"):
        save(low, f"{name}.png")
    rows = sr.evaluate(["Set5/HR", "Set14/HR", "more/Set14"], "bicubic")
    assert [(row["set"], row["pictures"]) for row in rows[:2]] == [("Set5", 1), ("Set14", 1)]
    assert len({row["set"] for row in rows}) == 3
    with pytest.raises(sr.PictureError, match="small copies"):
        sr.evaluate("Set5/LR_bicubic/X4", "bicubic")


def test_an_input_with_more_damage_than_its_tag_tells_is_not_checked():
    for path in Path("truths").iterdir():
        SMOOTH(path).save(f"lossy/{path.stem}.jpg", quality=10)
        SMOOTH(sr.Degradation(noise=30, scale=1)(path)).save(f"twice/{path.name}")
    labels = [sr.evaluate("truths", "bicubic", inputs=name)[0]["degradation"] for name in ("lossy", "twice")]
    assert labels == ["not checked"] * 2


def test_a_plot_has_the_curves_and_the_rings():
    sr.evaluate("truths", ["bicubic", "quick"], sweep="noise=0:20:3", plot="curves.pdf")
    text = PdfReader("curves.pdf").pages[0].extract_text()
    assert text.count("quick") == 2 and "Noise, in grey levels" in text and "Mean gain over bicubic" in text


def test_a_figure_scores_each_crop_of_each_model_and_result(cli, photo, raw):
    save(other := photo // 2, "other.png")
    flags = "--model quick --result other.png --crop 8,16,40,32 --crop 100,60,20,20 --sigma-x 1 --shrink plain"
    assert cli("figure", "truths/0800.png", "-o", "f.pdf", *flags.split())[0] == 0
    text, ours = PdfReader("f.pdf").pages[0].extract_text(), raw(sr.Degradation(1)(photo), "quick")
    for window in (np.s_[16:48, 8:48], np.s_[60:80, 100:120]):
        assert all(f"{psnr(result[window], photo[window]):.2f} /" in text for result in (ours, other))
    assert "The input of other was not checked" in text


def test_without_the_extra_lpips_says_how_to_get_it(cli, monkeypatch):
    monkeypatch.setattr("sr.analysis.scores.find_spec", lambda name: None)
    status, _, errors = cli("evaluate", "truths", "--metric", "lpips")
    assert status == 2 and "pip install '.[research]'" in errors
