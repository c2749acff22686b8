"""The manual's examples and links, and the rules of the code."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"(?s)```(sh|python)\n(.*?)```", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, cli, server, tmp_path, monkeypatch, low, photo):
    monkeypatch.chdir(tmp_path)
    for name, pixels in {"small.jpg": low, "photos/a.jpg": low, "truth.png": photo, "truths/a.png": photo}.items():
        Path(name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(name)
    before = set(tmp_path.rglob("*"))
    names = {}  # A page's examples are one session, so each may use what the earlier ones defined.
    for language, code in examples(page):
        if language == "python":
            exec(code.replace("http://127.0.0.1:7860", server.url), names)
        for line in re.findall(r"(?m)^sr (.*)", code):
            status, _, errors = cli(*shlex.split(line, comments=True))
            assert status == 0, (line, errors)
    assert set(tmp_path.rglob("*")) > before


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("line", ["from sr import ui", "import os, gradio"])
def test_import_linter_fails_on_a_wrong_import(tmp_path, line):
    for name in ("sr", "training"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "sr/imaging/wrong.py").write_text(line)
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert result.returncode == 1 and "sr.imaging.wrong ->" in result.stdout


def test_code_above_the_models_asks_them_for_a_network_by_type():
    asking = re.compile(r"\b(isinstance|cast)\([^)]*\b(SCHN|FreqNet|Quick)\b")
    paths = [path for path in ROOT.glob("sr/**/*.py") if path.parent.name not in ("models", "nets")]
    assert [path.name for path in paths if asking.search(path.read_text(encoding="utf-8"))] == []


def test_only_the_scripts_that_biome_lists_go_without_types():
    (listed,) = re.findall(r"\{([a-z,]+)\}\.js", (ROOT / "biome.jsonc").read_text(encoding="utf-8"))
    unchecked = {path.stem for path in ROOT.glob("sr/ui/widgets/*.js") if "@ts-nocheck" in path.read_text("utf-8")}
    assert unchecked == set(listed.split(","))
