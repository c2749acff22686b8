import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sr.errors import SettingError
from sr.files import FORMATS, Origin, Picture, naming, plan

DOT = Picture((np.zeros((1, 1, 3), np.uint8),))


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*names):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        DOT.to_pil().save(path, {".mpo": "JPEG"}.get(path.suffix, "PNG"))


def planned(inputs, out=None, format=None, operation="upscale"):
    jobs = plan(list(map(Path, inputs)), out and Path(out), tag="x4", format=FORMATS.get(format), operation=operation)
    return {str(job.source): str(job.target) for job in jobs}


def test_a_folder_keeps_names_and_subfolders():
    make("in/a.JPG", "in/x.y.png", "in/sub/b.bmp", "in/c.mpo", "in/.a.png", "in/.cache/a.png", "in/notes.txt")
    assert planned(["in"], "out") == {
        "in/a.JPG": "out/a.JPG",
        "in/c.mpo": "out/c.jpg",
        "in/sub/b.bmp": "out/sub/b.png",
        "in/x.y.png": "out/x.y.png",
    }
    assert list(planned(["in"]).values()) == ["in/a-x4.JPG", "in/c-x4.jpg", "in/sub/b-x4.png", "in/x.y-x4.png"]


@pytest.mark.parametrize(
    ("suffix", "result"),
    [(".avifs", ".avifs"), (".jif", ".jif"), (".btf", ".btf"), (".j2k", ".png"), (".dib", ".png"), (".heics", ".png")],
)
def test_a_formats_rarer_suffixes_are_found_in_a_folder(suffix, result):
    make(f"in/a{suffix}")
    assert planned(["in"], "out") == {f"in/a{suffix}": f"out/a{result}"}


def test_named_files_are_always_taken_but_only_once():
    make(".hidden.png", "no-suffix")
    DOT.tagged(Origin("upscale")).write("done.png")
    Path("link.png").symlink_to("done.png")
    names = [".hidden.png", "no-suffix", "done.png", "missing.jpg"]
    assert list(planned([*names, "link.png", Path("done.png").resolve()], "out")) == names


def test_only_the_same_operations_results_are_passed_over():
    DOT.tagged(Origin("degrade")).write("low/a.png")
    assert planned(["low"], "high") == {"low/a.png": "high/a.png"}
    assert planned(["low"], "lower", operation="degrade") == {}


def test_inputs_that_would_share_a_name_all_survive():
    make("in/a.jpg", "in/a.png", "in/a-jpg.png", "in/b.jpg", "in/b.tif", "one/c.png", "two/C.png")
    assert list(planned(["in", "two/C.png", "one/c.png"], "out", "png").values()) == [
        *("out/a-jpg.png", "out/a-jpg-2.png", "out/a-png.png", "out/b-jpg.png", "out/b-tif.png"),
        *("out/C-2.png", "out/c.png"),
    ]


def test_several_folders_keep_their_own_names():
    make("one/in/a.png", "two/in/a.png", "other/a.png")
    targets = planned(["one/in", "two/in", "other"], "out").values()
    assert list(targets) == ["out/in/a.png", "out/in/a-2.png", "out/other/a.png"]


def test_a_target_is_never_an_input():
    make("in/a.png", "in/a-x4.png")
    Path("alias").symlink_to("in")
    Path("in/again").symlink_to(".")
    assert planned(["in"], "alias") == {"in/a-x4.png": "alias/a-x4-x4.png", "in/a.png": "alias/a-2-x4.png"}
    with pytest.raises(SettingError, match="never overwritten"):
        planned(["in/a.png"], "alias/a.png")


def test_out_is_a_file_if_it_has_a_pictures_suffix():
    make("in/a.png", "in/b.png", "notes")
    assert planned(["in/a.png"], "big.jpg") == {"in/a.png": "big.jpg"}
    for arguments in [
        (["in"], "big.jpg"),
        (["in/a.png", "in/b.png"], "big.jpg"),
        (["in/a.png"], "big.heic"),
        (["in/a.png"], "big.jpg", "png"),
        (["in/a.png"], "notes"),
    ]:
        with pytest.raises(SettingError):
            planned(*arguments)


def test_inputs_that_cannot_be_looked_at_become_jobs(monkeypatch):
    def denied(_):
        raise PermissionError

    make("in/a.png")
    monkeypatch.setattr(Path, "iterdir", denied)
    assert list(planned(["in", "a" * 300, "."], "out")) == ["in", "a" * 300, "."]
    assert len(planned(["."])) == 1


NAMES = st.builds(
    "in/{}{}{}".format,
    st.sampled_from(["", "out/", "in/"]),
    st.sampled_from(["a", "A", "a-2", "a-jpg", "a-x4"]),
    st.sampled_from([".png", ".jpg", ".bmp"]),
)


@given(st.sets(NAMES, min_size=3), st.sampled_from([None, "out", "in", "in/out", "."]), st.sampled_from([None, "png"]))
def test_a_plan_harms_nothing_and_stays_the_same_as_results_appear(names, out, format):
    with tempfile.TemporaryDirectory(dir=".") as folder:
        make(*(Path(folder, name) for name in names))
        arguments = [Path(folder, "in")], out and Path(folder, out), format
        jobs = planned(*arguments)
        assert len(jobs) == len(list(Path(folder).rglob("*.*")))
        targets = {os.path.normpath(target).lower() for target in jobs.values()}
        assert len(targets - {os.path.normpath(source).lower() for source in jobs}) == len(jobs)
        for target in list(jobs.values())[::2]:
            DOT.tagged(Origin("upscale")).write(target)
        assert planned(*arguments) == jobs


def test_many_inputs_of_one_name_are_planned_in_linear_time(monkeypatch):
    looked_up, real = [], naming._identity
    monkeypatch.setattr(naming, "_identity", lambda path: looked_up.append(path) or real(path))
    assert len(set(planned([f"{n}/a.png" for n in range(400)], "out").values())) == 400
    assert len(looked_up) < 10 * 400


def test_a_name_of_another_kind_of_file_is_no_folder():
    make("a.png")
    assert planned(["a.png"], "big.jxl") == {"a.png": "big.jxl"}
    assert planned(["a.png"], "run.v2") == {"a.png": "run.v2/a.png"}
    with pytest.raises(SettingError, match="must end in"):
        planned(["a.png"], "big.pdf")
