import json
import os
import re
import subprocess
import sys
from importlib.metadata import version

import numpy as np
import pytest
from PIL import Image

import sr
from sr.cli import app


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, low, photo):
    monkeypatch.chdir(tmp_path)
    for name in ("in/a.png", "in/a.jpg", "in/deep/Größe [b] 写真.png", "in/.hidden.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(low).save(name)
    (tmp_path / "in/notes.txt").write_text("not a picture")
    (tmp_path / "truth").mkdir()
    Image.fromarray(photo).save("truth/a.png")
    return tmp_path


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_help_does_not_import_torch():
    result = subprocess.run([sys.executable, "-X", "importtime", "-m", "sr", "--help"], capture_output=True, text=True)
    assert "upscale" in result.stdout and not any(name in result.stderr for name in (" torch", " numpy", " gradio"))


def test_help_shows_no_python_types(cli):
    for command in app.registered_commands:
        status, text, _ = cli(command.callback.__name__, "--help")
        assert status == 0 and "sage: sr " in text and not re.search(r"<\w+|list\[|\bNone\b", text), text


def test_the_version_is_the_packages(cli):
    assert cli("--version") == (0, f"SR Lab {version('sr-lab')}\n", "")


def test_a_box_to_fit_is_in_the_results_name(cli):
    assert cli("upscale", "in/a.png", "--model", "bicubic", "--width", "200", "--height", "64")[0] == 0
    assert Image.open("in/a-200x64.png").size == (80, 64)


def test_upscale_writes_the_librarys_pixels_beside_the_input(cli, low):
    assert cli("upscale", "in/a.png", "--model", "schn-an", "--off", "3.1")[0] == 0
    assert np.array_equal(Image.open("in/a-x4.png"), sr.upscale(low, "schn-an", off="3.1"))


def test_a_bad_file_gets_one_line_and_does_not_stop_the_rest(cli, folder):
    (folder / "in/0.jpg").write_text("<html>")
    status, out, errors = cli("upscale", "in", "-o", "out", "--format", "png")
    assert status == 1 and "3 written, 1 failed: 0.jpg" in out
    assert len(errors.splitlines()) == 1 and "0.jpg: not a picture" in errors
    assert names(folder / "out") == ["a-jpg.png", "a-png.png", "deep/Größe [b] 写真.png"]


@pytest.mark.parametrize("again", [["in"], ["in/a-x4.png", "in/a.png"]])
def test_a_rerun_keeps_results_and_never_upscales_them(cli, folder, again):
    cli("upscale", "in")
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*.*")}
    status, out, _ = cli("upscale", *again)
    assert status == 0 and "already there" in out
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*.*")} == before


def test_a_file_added_later_is_not_taken_for_done(cli, folder):
    for name, colour in (("b.jpg", "red"), ("b.png", "blue")):
        Image.new("RGB", (8, 8), colour).save(folder / "truth" / name)
        cli("upscale", "truth", "-o", "out", "--format", "png", "--model", "bicubic")
    assert Image.open("out/b-png.png").getpixel((0, 0)) == (0, 0, 255)


def test_a_result_is_replaced_only_when_asked_and_an_input_never(cli, low):
    cli("upscale", "in/a.png", "-o", "big.png")
    cli("upscale", "in/a.png", "-o", "big.png", "--scale", "2")
    assert Image.open("big.png").width == 160
    cli("upscale", "in/a.png", "-o", "big.png", "--scale", "2", "--overwrite")
    assert Image.open("big.png").width == 80
    assert cli("upscale", "in/a.png", "-o", "in/a.png", "--overwrite")[0] == 2
    assert cli("merge", "in/a.png", "big.png", "-o", "in/a.png", "--overwrite")[0] == 2
    assert np.array_equal(Image.open("in/a.png"), low)


def test_a_result_past_a_limit_is_refused_from_the_header(cli, folder, monkeypatch):
    Image.new("1", (9000, 9000)).save("huge.png")
    Image.new("1", (5000, 1)).save("wide.png")
    monkeypatch.setattr("sr.files.reading.read", lambda path: pytest.fail("decoded"))
    assert "too large" in cli("upscale", "huge.png")[2]
    assert "too large for WebP" in cli("upscale", "wide.png", "--format", "webp")[2]


def test_what_a_format_cannot_hold_is_said(cli, low):
    Image.fromarray(low).save("moving.gif", save_all=True, append_images=[Image.fromarray(low[::-1])], duration=70)
    assert "only the first of 2" in cli("upscale", "moving.gif", "-o", "still.jpg")[2]
    cli("upscale", "moving.gif")
    with Image.open("moving-x4.gif") as result:
        assert (result.n_frames, result.info["duration"], result.size) == (2, 70, (160, 128))


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("upscale missing.png", 1),
        ("upscale in --scale 9", 2),
        ("upscale in --model nonesuch", 2),
        ("upscale in --format bmp", 2),
        ("upscale in -o one.png", 2),
        ("degrade in --noise 51", 2),
        ("inspect in/a.png -o figures --truth in/a.jpg", 1),
        ("evaluate truth --protocol table3", 2),
        ("evaluate truth --results in/deep", 1),
        ("serve --auth nobody", 2),
        ("space", 2),
        ("upscale in/a.png -o big.pdf", 2),
        ("upscale in --model ~nobody-at-all/x", 2),
        ("inspect in/a.png -o figures --model quick --warp 0", 2),
        ("evaluate truth --sweep blur=0:4", 2),
        ("evaluate truth -o table.xls", 2),
        ("figure truth/a.png -o a.pdf --crop 0,0,999,9", 2),
    ],
)
def test_mistakes_get_one_line_and_their_status(cli, arguments, status):
    code, _, errors = cli(*arguments.split())
    assert (code, len(errors.splitlines())) == (status, 1)


def test_degrade_upscale_and_evaluate_fit_together(cli, photo):
    cli("degrade", "truth", "-o", "low", "--shrink", "antialiased")
    cli("upscale", "low", "-o", "high")
    ours, folder = json.loads(cli("evaluate", "truth", "--model", "photo", "--results", "high", "--json")[1])
    assert 25 < ours["psnr"] == pytest.approx(folder["psnr"], abs=0.02)
    assert ours["degradation"] == folder["degradation"]
    cli("degrade", "truth/a.png", "--sigma-x", "2", "--angle", "30", "--noise", "5", "--jpeg", "70", "--seed", "3")
    assert np.array_equal(Image.open("truth/a-low.png"), sr.Degradation(2, 0, 30, 5, 70)(photo, seed=3))
    assert json.loads(cli("evaluate", "truth", "--model", "photo", "--json")[1])[0]["psnr"] == ours["psnr"]


def test_evaluate_prints_the_papers_figures_beside_ours(cli, folder):
    (folder / "truth").rename("Set5")
    assert "29.08" in cli("evaluate", "Set5", "--protocol", "table1")[1]


@pytest.mark.slow
def test_inspect_writes_figures_and_offsets(cli, folder, low):
    assert cli("inspect", "in/a.png", "-o", "seen", "--truth", "truth/a.png")[0] == 0
    assert {"maps.png", "warp.png", "heads.png", "ablation.png", "costs.png", "frozen.png", "mosaic.png"} < {
        *names(folder / "seen")
    }
    assert np.array_equal(np.load("seen/offsets.npy"), sr.inspect(low).offsets)
    assert cli("inspect", "in/a.png", "-o", "seen", "--warp", "0")[0] == 0
    assert not np.ptp(np.load("seen/offsets.npy"), axis=(3, 4)).any()
    assert "only an SCHN has hallucination maps" in cli("inspect", "in/a.png", "-o", "seen", "--model", "freqnet")[2]
    assert {"branches.png", "maps.png", "offsets.npy"} & {*names(folder / "seen")} == {"branches.png"}
    Image.fromarray(low).save("seen/result.png")
    assert cli("inspect", "in/a.png", "-o", "seen")[0] == 2
    assert np.array_equal(Image.open("seen/result.png"), low)


def test_inspect_takes_a_spot_and_a_layer_of_any_network(cli, folder, low):
    flags = "-o seen --model quick --spot 60,40 --layer blocks.2"
    assert cli("inspect", "in/a.png", *flags.split())[0] == 0
    assert {"attribution.png", "layers.csv", "layers.png", "features.png", "skipped.png"} < {*names(folder / "seen")}
    np.testing.assert_allclose(np.load("seen/attribution.npy"), sr.attribute(low, "quick", (60, 40)).map, atol=1e-6)


def test_inspect_copes_with_a_single_pixel(cli):
    Image.new("RGB", (1, 1), "red").save("dot.png")
    assert cli("inspect", "dot.png", "-o", "seen", "--model", "schn-nf", "--scale", "2")[0] == 0


def test_merge_writes_the_librarys_pixels(cli, low, photo):
    assert cli("merge", "in/a.png", "truth/a.png", "-o", "merged.png", "--rings", "1-2")[0] == 0
    assert np.array_equal(Image.open("merged.png"), sr.merge(low, photo, [1, 2]))


@pytest.mark.slow
def test_nothing_needs_a_utf8_locale(folder):
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for arguments in (["models"], ["upscale", "in/deep", "-o", "out"]):
        subprocess.run([sys.executable, "-m", "sr", *arguments], env=ascii_only, check=True, capture_output=True)
    assert names(folder / "out") == ["Größe [b] 写真.png"]


@pytest.mark.slow
def test_two_processes_share_a_folder_and_one_sums_up(folder):
    (folder / "in/0.jpg").write_text("<html>")
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    launch += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "-m", "sr", "upscale", "in", "-o", "out"]
    result = subprocess.run(launch, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1 and result.stdout.count("3 written, 1 failed: 0.jpg") == 1
    assert len(names(folder / "out")) == 3
