"""On ZeroGPU, every call goes to another process."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import sr
from sr.analysis.ablation import sweep_task
from sr.analysis.inspection import follow_warp, look_inside
from sr.analysis.spectra import branch_planes
from sr.analysis.study import restore_task, study_of
from sr.files import LOCAL
from sr.inference.options import Options
from sr.inference.progress import finish
from sr.inference.upscale import upscale_task
from sr.ui import gpu
from sr.ui.files import measure_pace


@pytest.fixture(scope="module")
def elsewhere():
    """`relay` in a process that shares nothing with this one."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        call = "list(__import__('sr.ui.gpu').ui.gpu.relay(*arguments))"
        yield lambda *arguments: iter(pool.submit(eval, call, {"arguments": arguments}).result())


@pytest.mark.parametrize(
    ("function", "model", "rest", "essence"),
    [
        (restoring, "photo", (), lambda result: result.pixels),
        (look_inside, "photo", (), lambda result: result.offsets),
        (follow_warp, "photo", (1, 1, None), lambda result: result.after),
        (sweeping, "photo", (), lambda result: result.psnrs),
        (branch_planes, "freqnet", (), lambda result: result["spatial"]),
        (measure_pace, "photo", (), lambda result: result > 0),
        (upscaling, "photo", (LOCAL,), np.asarray),
    ],
)
def test_each_call_survives_being_pickled(function, model, rest, essence, low, photo, elsewhere, monkeypatch):
    subject = sr.Picture((low,)) if function is upscaling else study_of(low, 4, photo)
    here = finish(gpu.on_gpu(0, function, subject, Options(model), *rest))
    monkeypatch.setattr(gpu, "remote", elsewhere)
    assert np.array_equal(essence(finish(gpu.on_gpu(0, function, subject, Options(model), *rest))), essence(here))


def test_an_error_keeps_its_message(low, elsewhere, monkeypatch):
    monkeypatch.setattr(gpu, "remote", elsewhere)
    with pytest.raises(sr.ModelError, match="no hallucination maps"):
        finish(gpu.on_gpu(0, look_inside, study_of(low, 4), Options("freqnet")))
