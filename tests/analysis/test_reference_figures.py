"""The papers' figures, and the shipped weights' own, on the benchmark sets: `make test-scores`."""

import json

import pytest

import sr
from benchmarks.scores import SCORES, ablation_figures, merging_figures, warp_figures
from sr.analysis.evaluation import Setup, evaluate_task
from sr.analysis.protocols import protocol_named
from sr.analysis.rows import mean_rows
from sr.inference.progress import finish
from sr.options import Options

pytestmark = pytest.mark.scores
RECORDED = json.loads(SCORES.read_text(encoding="utf-8"))


def evaluate(data, protocol, scale, model, name):
    return sr.evaluate(data / "bench" / name, model, protocol=protocol, scale=scale)


@pytest.mark.parametrize(
    ("protocol", "scale", "name", "tolerance"),
    [*(("table1", scale, name, 0.02) for scale in (2, 4) for name in ("Set5", "Set14")), ("table2", 4, "Set5", 0.06)],
)
def test_bilinear_gives_the_papers_bicubic_rows(data, protocol, scale, name, tolerance):
    rows = evaluate(data, protocol, scale, "bilinear", name)
    assert [row["psnr"] for row in rows] == pytest.approx([row["paper_psnr"] for row in rows], abs=tolerance)


def test_bicubic_gives_the_fields_figure(data):
    (row,) = evaluate(data, "bicubic", 4, "bicubic", "Set5")
    assert (row["psnr"], row["frm"]) == pytest.approx((28.43, 5.44), abs=0.01)


@pytest.mark.parametrize("key", [key for key in RECORDED["psnr"] if key.endswith("Set5")])
def test_the_shipped_models_give_their_published_scores(data, key):
    protocol, scale, model, name = key.split()
    rows = evaluate(data, protocol, int(scale), model, name)
    assert [row["psnr"] for row in rows] == pytest.approx(RECORDED["psnr"][key], abs=0.03)


def test_the_published_ablation(data):
    for name, figures in ablation_figures(data, "auto").items():
        assert figures == pytest.approx(RECORDED["ablation"][name], abs=0.1)


def test_the_published_merging(data):
    for name, figures in merging_figures(data, "auto").items():
        assert figures == pytest.approx(RECORDED["merging"][name], abs=0.05)
        assert figures == sorted(figures)


def test_the_strength_of_the_warp(data):
    assert warp_figures(data, "auto")["schn-nf"] == pytest.approx(RECORDED["warp"]["schn-nf"], abs=0.05)


def test_both_of_freqnets_branches_work(data):
    def score(off):
        setup = Setup(protocol_named("bicubic", 4), {"it": Options("freqnet", off=off, precision="fp32")})
        return mean_rows(finish(evaluate_task(data / "bench/Set5", setup)))[0]["psnr"]

    assert score("spatial") > score("all") + 0.8
    assert score("") > score("frequency") - 0.03 > 31.99


def test_quick_is_closer_to_the_truth_than_real_esrgan(data):
    quick, theirs = sr.evaluate(data / "bench/Set14", "quick", results=data / "peer/real-esrgan-general-x4v3")
    assert theirs["psnr"] == pytest.approx(25.20, abs=0.01)
    assert quick["psnr"] > theirs["psnr"] + 2
