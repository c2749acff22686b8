"""The manual's examples and links, and the direction of imports."""

import ast
import re
import shlex
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LAYERS = [
    ["imaging"],
    ["files", "nets"],
    ["models"],
    ["inference"],
    ["analysis"],
    ["views"],
    ["bench", "ui"],
    ["hosting"],
    ["cli"],
]


def examples(page):
    return re.findall(r"(?s)```(sh|python)\n(.*?)```", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, cli, server, tmp_path, monkeypatch, low, photo):
    monkeypatch.chdir(tmp_path)
    for name, pixels in {"small.jpg": low, "photos/a.jpg": low, "truth.png": photo, "truths/a.png": photo}.items():
        Path(name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(name)
    before = set(tmp_path.rglob("*"))
    for language, code in examples(page):
        if language == "python":
            exec(code.replace("http://127.0.0.1:7860", server.url), {})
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


def test_imports_run_one_way():
    height = {name: index for index, names in enumerate(LAYERS) for name in names}
    for path in ROOT.glob("sr/**/*.py"):
        own = path.relative_to(ROOT / "sr").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom) and not own.startswith("__"):
                package, layer, *_ = f"{getattr(node, 'module', node.names[0].name)}.".split(".")
                assert package not in ("training", "benchmarks") and (package != "gradio" or own == "ui"), path
                if package == "sr" and layer in height and layer != own:
                    assert height[layer] < height.get(own, -1), (path, layer)


def test_no_module_of_files_imports_itself_by_way_of_others():
    paths = {".".join(p.relative_to(ROOT).with_suffix("").parts): p for p in ROOT.glob("sr/files/**/*.py")}
    imports = {
        name.removesuffix(".__init__"): {
            f"{node.module}.{alias.name}" if f"{node.module}.{alias.name}" in paths else node.module
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
        }
        for name, path in paths.items()
    }
    assert "sr.files.picture" in TopologicalSorter(imports).static_order()  # which raises on a circle


def test_only_the_networks_own_layers_ask_which_it_is():
    asking = re.compile(r"isinstance\([^)]*\b(SCHN|FreqNet|Quick|Interpolation)")
    paths = [*ROOT.glob("sr/**/*.py"), *ROOT.glob("training/*.py")]
    assert [path.name for path in paths if asking.search(path.read_text(encoding="utf-8"))] == []
