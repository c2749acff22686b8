"""A result knows where it came from, and nothing else is taken for one or replaced."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, PngImagePlugin

import sr
from sr.files import origin_of, plan
from sr.inference.jobs import run_jobs
from sr.inference.upscale import upscale_task
from sr.options import Options


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def upscale(cli):
    return lambda words: cli("upscale", "--model", "nearest", *words.split())


def paint(name, colour):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (4, 4), colour).save(name)


def colour(name):
    return Image.open(name).getpixel((0, 0))


def test_another_sources_result_is_a_failure_until_it_is_overwritten(upscale):
    paint("day1/a.png", "red")
    paint("day2/a.png", "blue")
    upscale("day1 -o out")
    status, _, errors = upscale("day2 -o out")
    assert (status, colour("out/a.png")) == (1, (255, 0, 0)) and "another source's result" in errors
    assert (upscale("day2 -o out --overwrite")[0], colour("out/a.png")) == (0, (0, 0, 255))


def test_a_new_input_of_the_same_name_is_not_taken_for_done(upscale):
    paint("x/a.png", "red")
    paint("y/a.png", "blue")
    upscale("y/a.png -o out")
    status, _, errors = upscale("x/a.png y/a.png -o out")
    assert status == 1 and errors.startswith("x/a.png: out/a.png is in the way")


@pytest.mark.parametrize(
    "change", ["--scale 2", "--model bicubic", "--wrap", "--denoise 0", "--quality 50", "--ensemble"]
)
def test_other_settings_are_a_failure(upscale, change):
    paint("a.png", "red")
    upscale("a.png -o big.png")
    status, _, errors = upscale(f"a.png -o big.png {change}")
    assert status == 1 and "other settings" in errors


def test_the_content_counts_and_not_the_path_or_the_interface(upscale, tmp_path):
    paint("a.png", "red")
    sr.upscale("a.png", "nearest", 4.0).save("big.png")
    shutil.copy("a.png", "moved.png")
    assert upscale("moved.png -o big.png")[:2] == (0, "big.png: already there\n")
    assert b"a.png" not in Path("big.png").read_bytes()
    paint("moved.png", "blue")
    assert "another source's" in upscale("moved.png -o big.png")[2]


def test_new_weights_under_the_old_name_are_other_settings(cli):
    paint("a.png", "red")
    for model, status in (("schn-nf-x2", 0), ("schn-an-x2", 1)):
        shutil.copy(sr.resources.shipped_folder("checkpoints") / f"{model}.safetensors", "mine.safetensors")
        assert cli("upscale", "a.png", "--model", "mine.safetensors")[0] == status


@pytest.mark.parametrize(
    "make", [Path.mkdir, Path.touch, lambda path: path.symlink_to("nowhere"), lambda path: paint(path, "green")]
)
@pytest.mark.parametrize("flag", ["", "--overwrite"])
def test_what_is_not_ours_in_a_folder_is_neither_done_nor_replaced(upscale, make, flag):
    paint("ph/sub/a.png", "red")
    make(Path("ph/a.png"))
    before = Path("ph/a.png").lstat().st_ino
    status, _, errors = upscale(f"ph/sub -o ph {flag}")
    assert (status, Path("ph/a.png").lstat().st_ino) == (1, before) and "not a result of SR Lab's" in errors


def test_a_file_that_is_named_outright_is_replaced_only_on_request(upscale):
    paint("a.png", "red")
    paint("big.png", "green")
    assert (upscale("a.png -o big.png")[0], colour("big.png")) == (1, (0, 128, 0))
    assert (upscale("a.png -o big.png --overwrite")[0], colour("big.png")) == (0, (255, 0, 0))


def test_a_missing_input_is_not_done(upscale):
    paint("a.png", "red")
    upscale("a.png -o big.png")
    assert upscale("gone.png -o big.png")[::2] == (1, "gone.png: no such file\n")


def test_a_result_of_the_first_release_is_ours_but_unchecked(upscale):
    paint("in/a.png", "red")
    (tag := PngImagePlugin.PngInfo()).add_text("Software", "SR Lab upscale")
    Image.new("RGB", (16, 16)).save("in/a-x4.png", pnginfo=tag)
    assert "does not say where it came from" in upscale("in")[2]
    assert upscale("in --overwrite")[0] == 0 and origin_of("in/a-x4.png").source


def test_a_file_that_comes_during_the_work_is_not_replaced(upscale, monkeypatch):
    paint("a.png", "red")
    real = sr.Picture.tagged
    monkeypatch.setattr(sr.Picture, "tagged", lambda *arguments: paint("a-x4.png", "green") or real(*arguments))
    assert (upscale("a.png")[0], colour("a-x4.png")) == (1, (0, 128, 0))


def test_degrade_and_merge_know_their_results_too(cli, photo, low):
    Image.fromarray(photo).save("a.png")
    Image.fromarray(low).save("low.png")
    for command, change in (("degrade a.png --noise 5", "--seed 1"), ("merge low.png a.png -o m.png", "--keep 4")):
        assert [cli(*words.split())[0] for words in (command, command, f"{command} {change}")] == [0, 0, 1]


def test_a_folder_names_the_pictures_that_it_cannot_read_and_reads_jpeg_xl(upscale):
    sr.Picture((np.zeros((4, 4, 3), np.uint8),)).save("in/a.jxl")
    Path("in/b.CR2").write_text("raw")
    assert upscale("in -o out") == (
        0,
        "out/a.jxl: written\n",
        "in: passed over 1 in unreadable formats: .cr2\n",
    )


def test_small_files_side_by_side_give_what_each_gives_alone(cli, photo):
    threads = torch.get_num_threads()
    for n in range(9):
        sr.Picture((np.tile(photo, (2, 1, 1)) if n == 4 else photo[n : 20 + 2 * n, :30],)).save(f"in/{n}.png")
    assert cli("upscale", "in", "-o", "out", "--fast", "--precision", "fp32")[:2] == (0, "9 written\n")
    for n in range(9):
        assert (
            np.abs(
                np.asarray(Image.open(f"out/{n}.png"), int) - sr.upscale(f"in/{n}.png", "quick", precision="fp32")
            ).max()
            <= 1
        )
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == threads


@pytest.mark.parametrize("same_picture", [False, True])
def test_two_commands_at_once_never_replace_each_others_result(monkeypatch, same_picture):
    """Both have found the place empty, and both have a result, before either takes the lock."""
    paint("one/a.png", "red")
    paint("two/a.png", "red" if same_picture else "blue")
    both_ready, write = threading.Barrier(2), sr.Picture.write

    def write_together(*arguments, **keywords):
        both_ready.wait(30)
        return write(*arguments, **keywords)

    def run(folder):
        jobs = plan([Path(folder)], Path("out"), tag="", format=None)
        *_, outcome = run_jobs(jobs, lambda job: upscale_task(job.source, Options("nearest")))
        return outcome.status

    monkeypatch.setattr(sr.Picture, "write", write_together)
    with ThreadPoolExecutor(2) as pool:
        statuses = list(pool.map(run, ["one", "two"]))
    assert sorted(statuses) == ["kept" if same_picture else "failed", "written"]
    assert colour("out/a.png") == colour(["one/a.png", "two/a.png"][statuses.index("written")])
