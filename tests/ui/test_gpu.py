"""ZeroGPU, by a stand-in that pickles all that passes, and has a quota."""

import pickle
import time
from contextvars import copy_context

import gradio as gr
import numpy as np
import pytest
import torch

import sr
from sr.files import read, read_header
from sr.ui import gpu
from sr.ui.upscale import orders
from sr.ui.visitors import Upload


@pytest.fixture
def space(lab, monkeypatch, photo):
    """The page, with three files in its strip. Its `bookings` are of the GPU, which stops after `files` of them."""
    for module in ("gpu", "site"):
        monkeypatch.setattr(f"sr.ui.{module}.ZERO_GPU", True)
    monkeypatch.setattr(torch, "set_num_threads", lambda count: None)
    panel = lab()
    panel.bookings, panel.files = [], 99

    def remote(seconds, *arguments):
        panel.bookings.append(seconds)
        done = 0
        for event in gpu.booked(seconds, *pickle.loads(pickle.dumps(arguments))) if panel.files else ():
            yield pickle.loads(pickle.dumps(event))
            if (done := done + hasattr(event, "status")) == panel.files:
                break
        if done == panel.files:
            raise gr.Error("You have exceeded your GPU quota")

    monkeypatch.setattr(gpu, "remote", remote)
    for number in range(3):
        sr.Picture((photo[number:40, :40],)).save(path := panel.visitor.store.new_folder() / f"{number}.png")
        panel.visitor.uploads[path.stem] = Upload(path, read_header(path))
    panel.visitor.strip, panel.visitor.seen = list(panel.visitor.uploads), time.monotonic()
    return panel


def press_upscale(space, **state):
    space.visitor.context = copy_context()
    space.visitor.has_context.set()
    orders.start(space.page.state(space.visitor, {"up_model": "quick", **state}))
    while (visit := orders.described(space.visitor))["run"]:
        time.sleep(0.01)
    return visit


def test_a_whole_visit_books_the_gpu_once_and_only_for_its_long_batch(space, monkeypatch):
    for name in space.page.panels.keys() - {"paper", "trade"}:
        space(name, region=128, file="0", files=["0", "1"])
    press_upscale(space, up_scale=2)
    assert space.bookings == []
    monkeypatch.setattr("sr.ui.upscale.settings._pace", lambda options, period: 10.0)
    assert press_upscale(space)["report"]["text"].startswith("3 of 3 done")
    assert space.bookings == [gpu.LONGEST_BOOKING] and gpu.LONGEST_BOOKING <= 60


@pytest.mark.parametrize("files", [0, 1])
def test_when_the_quota_is_spent_the_work_goes_on_on_the_cpu_with_a_note(space, monkeypatch, files):
    monkeypatch.setattr("sr.ui.upscale.settings._pace", lambda options, period: 10.0)
    space.files = files
    report = press_upscale(space)["report"]["text"]
    assert report.startswith("3 of 3 done") and gpu.NO_GPU in report
    for upload in space.visitor.uploads.values():
        assert np.abs(np.asarray(read(upload.result.path), int) - sr.upscale(upload.path, "quick")).max() <= 1


def test_a_run_that_nobody_waits_for_stops(space):
    space.visitor.seen -= orders.ABANDONED_AFTER + 1
    assert press_upscale(space)["report"]["text"].startswith("Cancelled: 0 of 3 done")
