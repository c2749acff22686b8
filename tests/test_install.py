"""The wheel, a git address and a staged Space, each in a new environment outside the checkout: `make test-install`."""

import json
import os
import shutil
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
from sr.analysis.scores import psnr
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


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """The commands of a new environment that has the wheel, with its extra `export`."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True, capture_output=True)
    return installed(folder / "env", f"{next(folder.glob('*.whl'))}[export]")


def test_the_wheel_works_with_its_weights_and_examples(scripts, tmp_path, picture):
    for command in (["upscale", picture, "--model", "freqnet"], ["space", "staged"]):
        subprocess.run([scripts / "sr", *command], check=True, cwd=tmp_path)
    assert Image.open(tmp_path / "a-x4.png").size == (160, 128)
    assert (tmp_path / "staged/assets/examples/chart.png").exists()
    with served([scripts / "sr", "serve"], tmp_path) as server, urlopen(f"{server.url}/sr/widgets/app.js"):
        assert upscaled(server, picture).size == (160, 128)


def test_the_wheel_takes_a_model_from_training_to_an_exported_file(scripts, tmp_path, picture):
    def run(line):
        subprocess.run([scripts / "sr", *line.split()], check=True, cwd=tmp_path)

    shutil.copytree(ROOT / "assets/examples", tmp_path / "pictures")
    run("train quick-x4 --data pictures --out mine --start quick --steps 20")
    run("export mine -o mine.onnx")
    run("evaluate pictures --model mine --model mine.onnx --model bicubic -o scores.json")
    run("upscale a.png --model mine.onnx -o exported.png")
    run("upscale a.png --model mine --precision fp32 -o trained.png")

    scores = {row["method"]: row["psnr"] for row in json.loads((tmp_path / "scores.json").read_text("utf-8"))}
    bicubic, trained, exported = sorted(scores.values())
    assert bicubic == scores["bicubic"] and bicubic + 0.5 < trained == pytest.approx(exported, abs=0.2)
    assert psnr(*(np.asarray(Image.open(tmp_path / f"{name}.png")) for name in ("exported", "trained"))) > 40


@pytest.mark.parametrize("checkpoint", sorted(ROOT.glob("checkpoints/*.safetensors")), ids=lambda path: path.stem)
def test_every_shipped_network_is_exported(scripts, tmp_path, picture, checkpoint):
    name, scale = checkpoint.stem.split("-x")
    subprocess.run([scripts / "sr", "export", name, "--scale", scale, "-o", "a.onnx"], check=True, cwd=tmp_path)
    exported, shipped = (sr.upscale(picture, model, scale=int(scale)).rgb() for model in (tmp_path / "a.onnx", name))
    assert psnr(exported, shipped) > 35  # the file leaves out the limit on chroma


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
