"""The wheel, a git address and a staged Space, each in a new environment outside the checkout: `make test-install`."""

import os
import subprocess
import sys
import venv
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image

import sr
from benchmarks.driving import served
from sr.catalogue import NETWORKS
from sr.hosting import stage_space

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[1]


def installed(folder, *what, pinned=True):
    venv.create(folder, with_pip=True)
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run(
        [scripts / "pip", "install", "--quiet", *["-c", ROOT / "constraints.txt"] * pinned, *what], check=True
    )
    return scripts


def upscaled(server, path, **values):
    client = Client(server.url, verbose=False, analytics_enabled=False, download_files=path.parent / "got")
    return Image.open(client.predict(handle_file(path), **values, api_name="/upscale")[0])


@pytest.fixture
def picture(tmp_path, low):
    Image.fromarray(low).save(tmp_path / "a.png")
    return tmp_path / "a.png"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_package_works_with_its_weights_and_examples(source, tmp_path, picture):
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True, capture_output=True)
    scripts = installed(tmp_path / "env", next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}")
    for command in (["upscale", picture, "--model", "freqnet"], ["space", "staged"]):
        subprocess.run([scripts / "sr", *command], check=True, cwd=tmp_path)
    assert Image.open(tmp_path / "a-x4.png").size == (160, 128)
    assert (tmp_path / "staged/assets/examples/chart.png").exists()
    with served([scripts / "sr", "serve"], tmp_path) as server, urlopen(f"{server.url}/sr/widgets/app.js"):
        assert upscaled(server, picture).size == (160, 128)


def test_a_staged_space_runs_from_its_requirements_with_its_own_limits(tmp_path, picture):
    stage_space(space := tmp_path / "space")
    scripts = installed(tmp_path / "env", "-r", space / "requirements.txt")
    Image.new("L", (2100, 2100)).save(large := tmp_path / "large.png")
    with served([scripts / "python", "app.py"], space, SPACE_ID="someone/lab") as server:
        assert upscaled(server, picture).size == (160, 128)
        with pytest.raises(AppError, match="the limit is 64"):
            upscaled(server, large)


def test_the_newest_torch_and_libraries_give_the_same_results(tmp_path, picture):
    """As `pip install .` has them, with no pins."""
    scripts = installed(tmp_path / "env", f"git+{ROOT.as_uri()}", pinned=False)
    for model in NETWORKS:
        command = [scripts / "sr", "upscale", picture, "-o", f"{model}.png", "--model", model, "--precision", "fp32"]
        assert subprocess.run(command, check=True, cwd=tmp_path, capture_output=True).stderr == b""
        expected = sr.upscale(picture, model, precision="fp32")
        assert np.abs(np.asarray(Image.open(tmp_path / f"{model}.png"), int) - expected).max() <= 1
    with served([scripts / "sr", "serve"], tmp_path) as server:
        assert upscaled(server, picture).size == (160, 128)
