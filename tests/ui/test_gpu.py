"""ZeroGPU, by a stand-in that pickles all that passes, and has a quota."""

import pickle
import time
from contextvars import copy_context

import gradio as gr
import numpy as np
import pytest
import torch

import sr
from sr.files import read
from sr.ui import gpu
from sr.ui.upscale import runs, strip


@pytest.fixture
def space(lab, monkeypatch, photo):
    """The page, with three files in its strip. Its `bookings` are of the GPU, which stops after `files` of them."""
    for module in ("gpu", "site", "upscale.request"):
        monkeypatch.setattr(f"sr.ui.{module}.ZERO_GPU", True)
    monkeypatch.setattr(torch, "set_num_threads", lambda count: None)
    panel = lab()
    panel.bookings, panel.files, panel.error = [], 99, gr.Error

    def remote(seconds, *arguments):
        panel.bookings.append(seconds)
        done = 0
        for event in gpu.in_gpu_process(seconds, *pickle.loads(pickle.dumps(arguments))) if panel.files else ():
            yield pickle.loads(pickle.dumps(event))
            if (done := done + hasattr(event, "status")) == panel.files:
                break
        if done == panel.files:
            raise panel.error("You have exceeded your GPU quota")

    monkeypatch.setattr(gpu, "on_booked_gpu", remote)
    for number in range(3):
        panel.upload(photo[number:40, :40], f"{number}.png")
    return panel


def press_upscale(space, **state):
    runs.start(space.page.state(space.visitor, {"upscale_model": "quick", **state}))
    while (visit := strip.describe(space.visitor))["run"]:
        if visit["run"]["wantsContext"] and space.visitor.contexts.empty():
            space.visitor.contexts.put(copy_context())  # as the page does
        time.sleep(0.01)
    return visit


def test_a_whole_visit_books_the_gpu_once_and_only_for_its_long_batch(space, monkeypatch):
    for name in ("scores", "maps", "preview", "forecast", "card:photo"):
        space(name, region=128, file=space.visitor.strip[0], files=space.visitor.strip)
    press_upscale(space, upscale_scale=2)
    assert space.bookings == []
    monkeypatch.setattr("sr.ui.upscale.request.seconds_per_pixel", lambda options, period: 10.0)
    assert press_upscale(space)["report"]["text"].startswith("3 of 3 done")
    assert space.bookings == [gpu.LONGEST_BOOKING] and 1.5 * gpu.LONGEST_BOOKING <= 120 / 3


@pytest.mark.parametrize(("files", "error"), [(0, gr.Error), (1, gr.Error), (1, RuntimeError)])
def test_when_the_quota_is_spent_the_work_goes_on_on_the_cpu_with_a_note(space, monkeypatch, files, error):
    monkeypatch.setattr("sr.ui.upscale.request.seconds_per_pixel", lambda options, period: 10.0)
    space.files, space.error = files, error
    report = press_upscale(space)["report"]["text"]
    assert report.startswith("3 of 3 done") and gpu.NO_GPU in report
    for upload in space.visitor.uploads.values():
        assert np.abs(np.asarray(read(upload.result.path), int) - sr.upscale(upload.path, "quick")).max() <= 1


def test_a_run_that_nobody_waits_for_stops(space):
    space.visitor.last_seen -= runs.ABANDONED_AFTER + 1
    assert press_upscale(space)["report"]["text"].startswith("Stopped, because this tab was not heard from")
