"""ONNX files, and stand-ins for the providers that cannot run here."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from onnx.helper import make_graph, make_model, make_node, make_opsetid, make_tensor_value_info

import sr
from benchmarks.peer import to_onnx
from sr.hosting import stage_space
from sr.models import open_model

CPU = "CPUExecutionProvider"


def with_side_file(net, path):
    path.parent.mkdir(exist_ok=True)
    model = onnx.load(to_onnx(net, path))
    onnx.save(model, path, save_as_external_data=True, location="net.onnx.data", size_threshold=64)
    return path


def test_a_side_file_counts_in_the_fingerprint_the_parameters_and_a_space(small, tmp_path, low):
    net = small()
    early = with_side_file(net, tmp_path / "early/net.onnx")
    net.body[0].weight.data *= 0.5
    late = with_side_file(net, tmp_path / "late/net.onnx")
    assert early.read_bytes() == late.read_bytes()
    assert open_model(early).fingerprint != open_model(late).fingerprint
    assert open_model(early).parameters == open_model(to_onnx(net, tmp_path / "whole.onnx")).parameters >= 336

    stage_space(tmp_path / "space", [str(late)])
    (copy,) = (tmp_path / "space/models").rglob("*.onnx")
    assert np.array_equal(sr.upscale(low, copy), sr.upscale(low, late))
    late.with_suffix(".onnx.data").unlink()
    with pytest.raises(sr.ModelError, match=r"net\.onnx\.data, which must lie beside it"):
        open_model(late)


@pytest.mark.parametrize(
    ("shapes", "kind", "words"),
    [
        ([[1, 4, "h", "w"]], onnx.TensorProto.FLOAT, "takes 4 channels"),
        ([[1, 3, "h", "w"], [1]], onnx.TensorProto.FLOAT, r"has 2 inputs \(in0 and in1\)"),
        ([[1, 100]], onnx.TensorProto.FLOAT, "has 2 dimensions"),
        ([[1, 3, "h", "w"]], onnx.TensorProto.UINT8, "must take floats"),
    ],
)
def test_a_file_that_is_no_upscaler_is_refused_with_the_cause(tmp_path, shapes, kind, words):
    inputs = [make_tensor_value_info(f"in{number}", kind, shape) for number, shape in enumerate(shapes)]
    outputs = [make_tensor_value_info("out", kind, shapes[0])]
    graph = make_graph([make_node("Identity", ["in0"], ["out"])], "net", inputs, outputs)
    onnx.save(make_model(graph, opset_imports=[make_opsetid("", 17)], ir_version=8), tmp_path / "a.onnx")
    with pytest.raises(sr.ModelError, match=words):
        open_model(tmp_path / "a.onnx")


@pytest.fixture
def provider(monkeypatch):
    """Pretends that a provider is installed. Returns the list of those that sessions were asked for."""
    real_session = onnxruntime.InferenceSession

    def install(name, loads=True):
        asked = []

        class Session:
            def __init__(self, source, options, providers):
                self.name = providers[0] if providers == [CPU] else providers[0][0]
                self.real = real_session(source, options, [CPU])
                self.get_inputs = self.real.get_inputs
                self.busy = threading.Lock()
                asked.append(self.name)

            def get_providers(self):
                return [self.name, CPU] if loads else [CPU]

            def run(self, *arguments):
                assert self.busy.acquire(blocking=False), "DirectML forbids two runs at once"
                time.sleep(0.002)
                self.busy.release()
                return self.real.run(*arguments)

        monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [name, CPU])
        monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
        return asked

    return install


@pytest.fixture
def file(small, tmp_path):
    return to_onnx(small(), tmp_path / "a.onnx")


def test_directml_is_used_and_never_by_two_threads_at_once(provider, file):
    asked = provider("DmlExecutionProvider")
    model = open_model(file)
    with ThreadPoolExecutor(4) as pool:
        shapes = {result.shape for result in pool.map(model, [torch.rand(1, 3, 8, 8)] * 16)}
    assert shapes == {(1, 3, 16, 16)}
    open_model(file, device="cpu")
    assert asked == ["DmlExecutionProvider", CPU]


def test_coreml_runs_only_when_it_is_asked_for(provider, file):
    asked = provider("CoreMLExecutionProvider")
    open_model(file)
    open_model(file, device="mps")
    assert asked == [CPU, "CoreMLExecutionProvider"]


def test_a_provider_that_does_not_load_is_said_so_and_is_an_error_if_it_was_named(provider, file):
    provider("CUDAExecutionProvider", loads=False)
    with pytest.warns(UserWarning, match="using the CPU, as CUDAExecutionProvider cannot be used"):
        open_model(file)
    with pytest.raises(sr.ModelError, match="did not load"):
        open_model(file, device="cuda")


@pytest.mark.parametrize("device", ["mps", "banana"])
def test_a_named_device_with_no_provider_is_refused(provider, file, device):
    provider(CPU)
    with pytest.raises(sr.ModelError, match=f"cannot use {device}"):
        open_model(file, device=device)
