"""Several writers of one file, in threads and in processes."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sr.atomic import whole_file
from sr.errors import PictureError
from sr.files import Picture, read

# As on Windows: there is no fcntl, and a file that is locked, and so open, can be neither renamed nor removed.
WINDOWS = """
import fcntl, os, sys, types
import filelock, sr.atomic

def unless_open(operation, flock=fcntl.flock, how=fcntl.LOCK_EX | fcntl.LOCK_NB):
    def checked(path, *others):
        with open(path, "rb") as file:
            try:
                flock(file, how)
            except BlockingIOError:
                raise PermissionError(13, "The file is being used by another process") from None
            if os.fstat(file.fileno()).st_nlink == 0:
                raise FileNotFoundError(path)
            return operation(path, *others)
    return checked

os.replace, os.unlink = unless_open(os.replace), unless_open(os.unlink)
sys.modules["fcntl"] = None
sr.atomic.sys = types.SimpleNamespace(platform="win32")
"""
SYSTEMS = [
    pytest.param("", id="this system"),
    pytest.param(WINDOWS, id="Windows", marks=pytest.mark.skipif(sys.platform == "win32", reason="needs no stand-in")),
]

RACER = """
import pathlib, sys
import numpy as np
from sr.files import Picture

folder, number = pathlib.Path(sys.argv[1]), int(sys.argv[2])
picture = Picture((np.full((300, 300, 3), number, np.uint8),))

def refuse_to_replace():
    if target.exists():
        raise FileExistsError

print("ready", flush=True)
sys.stdin.readline()
for index in range(30):
    target = folder / f"{index}.png"
    try:
        picture.write(target, guard=refuse_to_replace)
        print(target.name)
    except FileExistsError:
        pass
"""

KILLED = """
import os, sys, sr.atomic
with sr.atomic.whole_file(sys.argv[1]) as partial:
    partial.write_text("half")
    os._exit(0)
"""

APPENDS = """
import sys, sr.atomic
with sr.atomic.whole_file(sys.argv[1]) as partial, partial.open("a") as file:
    file.write("whole")
"""


@pytest.mark.parametrize("system", SYSTEMS)
def test_racing_processes_never_replace_each_others_files(tmp_path, system):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    racers = [subprocess.Popen([sys.executable, "-c", system + RACER, tmp_path, str(n)], **pipes) for n in range(3)]
    for racer in racers:
        assert racer.stdout.readline() == "ready\n"
    for racer in racers:
        print("go", file=racer.stdin, flush=True)
    claims = [(name, number) for number, racer in enumerate(racers) for name in racer.communicate()[0].split()]

    assert [racer.returncode for racer in racers] == [0, 0, 0]
    assert len(claims) == 30
    assert sorted(claims) == sorted((path.name, read(path).frames[0][0, 0, 0]) for path in tmp_path.iterdir())


@pytest.mark.parametrize("system", SYSTEMS)
def test_what_a_kill_leaves_is_hidden_and_goes_with_the_next_write(tmp_path, system):
    subprocess.run([sys.executable, "-c", system + KILLED, tmp_path / "a.txt"], check=True)
    assert {path.name[0] for path in tmp_path.iterdir()} == {"."}
    subprocess.run([sys.executable, "-c", system + APPENDS, tmp_path / "a.txt"], check=True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "whole")]


def test_threads_that_write_one_file_take_turns(tmp_path):
    def fill(letter):
        with whole_file(tmp_path / "a") as partial:
            for _ in range(20):
                with partial.open("a") as file:
                    file.write(letter)
            assert partial.read_text() == letter * 20

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, "abcdefgh"))
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_names_that_some_systems_take_for_one_file_share_a_lock(tmp_path):
    partials = set()
    for name in ("\u00e9.png", "\u00c9.png", "e\u0301.png"):
        with whole_file(tmp_path / name) as partial:
            partials.add(partial)
    assert len(partials) == 1


@pytest.mark.parametrize("error", [PictureError("in the way"), OSError(5, "odd"), MemoryError(), KeyboardInterrupt()])
def test_a_guards_exception_passes_unchanged_and_nothing_is_written(tmp_path, blocks, monkeypatch, error):
    def guard():
        raise error

    monkeypatch.setattr("sr.files.picture.encode", lambda *_: pytest.fail("encoded"))
    (tmp_path / "a.png").write_text("old")
    with pytest.raises(type(error)) as raised:
        Picture((blocks,)).write(tmp_path / "a.png", guard=guard)
    assert raised.value is error
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_guard_that_returns_lets_the_picture_be_written(tmp_path, blocks):
    seen = []
    Picture((blocks,)).write(tmp_path / "a.png", guard=lambda: seen.append((tmp_path / "a.png").exists()))
    assert seen == [False]
    assert np.array_equal(read(tmp_path / "a.png"), blocks)


@pytest.mark.parametrize("target", ["file/a.png", "folder.png"])
def test_a_failure_to_lock_or_to_rename_gets_one_line(tmp_path, blocks, target):
    (tmp_path / "file").touch()
    (tmp_path / "folder.png").mkdir()
    with pytest.raises(PictureError, match=r"^\w+\.png: cannot be written: [^\n]+$"):
        Picture((blocks,)).write(tmp_path / target, guard=lambda: None)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "folder.png"]
