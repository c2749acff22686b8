import json
import os

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import sr
from sr.models.checkpoint import load_checkpoint, read_info, save_checkpoint
from sr.models.names import locate
from sr.nets import SCHN, SCHNSettings
from sr.nets.network import TrainingRange

# Format version 1, as released. It must open in every later version.
VERSION_1 = {
    "version": 1,
    "architecture": "schn",
    "settings": {"scale": 2, "modules": 0, "maps": 2, "width": 1, "head": "folded", "reuse": False},
    "trained_on": {"sigma": 3.0, "noise": 0.0, "jpeg": None, "resamplers": ["plain"]},
    "provenance": {"steps": 5},
}
SHAPES_1 = {
    "stem.0": (1, 3, 3, 3),
    "stem.1.first": (1, 1, 3, 3),
    "stem.1.second": (1, 1, 3, 3),
    "heads.0.conv": (12, 1, 5, 5),
}


def version_1(path, **changes):
    weights = {f"{name}.weight": torch.ones(shape).half() for name, shape in SHAPES_1.items()}
    weights |= {f"{name}.bias": torch.ones(shape[0]).half() for name, shape in SHAPES_1.items()}
    save_file(weights, path, {"sr-lab": json.dumps(VERSION_1 | changes)})
    return path


def test_version_1_opens_whole(tmp_path):
    net, info = load_checkpoint(version_1(tmp_path / "old.safetensors"))
    assert all((parameter == 1).all() for parameter in net.parameters())
    assert (net.scale, info.trained_on, info.provenance) == (2, TrainingRange(3, 0, None, ("plain",)), {"steps": 5})


@pytest.mark.parametrize("name", ["photo", "freqnet", "quick"])
def test_saving_and_loading_change_nothing(name, tmp_path):
    net, info = load_checkpoint(locate(name, 4))
    save_checkpoint(copy := tmp_path / "copy.safetensors", net, info.trained_on, info.provenance)
    assert read_info(copy) == info
    torch.testing.assert_close(load_file(copy), load_file(locate(name, 4)), atol=0, rtol=0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "no such checkpoint"),
        (lambda path: path.write_bytes(locate("photo", 4).read_bytes()[:100_000]), "truncated"),
        (lambda path: torch.save({"w": torch.ones(1)}, path), "not a safetensors file"),
        (lambda path: version_1(path, trained_on={"sigma": "wide", "resamplers": []}), "damaged"),
        (lambda path: save_file({"w": torch.ones(1)}, path), "not an SR Lab checkpoint"),
        (lambda path: version_1(path, version=2), "update SR Lab"),
        (lambda path: version_1(path, architecture="gan"), "damaged"),
        (lambda path: version_1(path, settings={"modules": 10**9}), "damaged"),
        (lambda path: version_1(path, settings={"modules": 1}), "do not fit"),
    ],
)
def test_a_bad_file_gets_a_message_that_says_why(make, message, tmp_path, low):
    make(path := tmp_path / "model.safetensors")
    with pytest.raises(sr.ModelError, match=message):
        sr.upscale(low, path)


def test_the_scale_picks_the_weights():
    assert [locate("schn-nf", scale).stem[-2:] for scale in (1, 2, 2.5, 4, 8)] == ["x2", "x2", "x4", "x4", "x4"]
    assert (sr.load("photo", 2).scale, sr.load("schn-an", 2).scale, sr.load("lanczos", 3).scale) == (4, 2, 3)
    with pytest.raises(sr.ModelError, match="schn-nf"):
        sr.load("fotto")


def test_a_checkpoint_that_changes_is_loaded_again(tmp_path, low):
    net, path = SCHN(SCHNSettings(modules=0, width=1)), tmp_path / "model.safetensors"
    save_checkpoint(path, net, TrainingRange(), {})
    before = np.asarray(sr.upscale(low, tmp_path))
    net.heads[0].conv.bias.data -= 2
    save_checkpoint(path, net, TrainingRange(), {})
    os.utime(path, (1, 1))
    assert before.any() and not np.asarray(sr.upscale(low, tmp_path)).any()


def test_a_loaded_module_is_the_callers_own(low):
    before = np.asarray(sr.upscale(low))
    for parameter in sr.load().parameters():
        parameter.data.zero_()
    assert np.array_equal(sr.upscale(low), before)
