"""Quantising an exported network to 8-bit integers, and measuring what that costs."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np
import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from sr.analysis.scores import psnr
from sr.errors import ModelError
from sr.files import as_picture
from sr.imaging.pixels import to_pixels, to_tensor
from sr.inference.degrade import Degradation
from sr.models import Model
from sr.models.onnx import run_session, start_session
from sr.resources import examples

# Narrower convolutions read the picture, add the skip or predict offsets. They cost little, and need their precision.
NARROWEST = 24
BETWEEN_CONVOLUTIONS = "Add", "LeakyRelu", "Relu"
LONGEST_SIDE = 96  # of the inputs that calibrate and score, in pixels


def quantise_graph(graph: onnx.ModelProto, scale: int) -> onnx.ModelProto:
    """Quantise the wide convolutions and what lies between them. The top halves of the examples set the ranges."""
    nodes = _nodes_to_quantise(graph.graph)
    if not nodes:
        raise ModelError(f"the model has no convolution of {NARROWEST} channels or more, so int8 would gain nothing")
    with tempfile.TemporaryDirectory() as folder:
        floats, integers = Path(folder, "floats.onnx"), Path(folder, "integers.onnx")
        onnx.save(graph, floats)
        quantize_static(
            floats,
            integers,
            _Calibration(scale),
            nodes_to_quantize=nodes,
            per_channel=True,
            activation_type=QuantType.QUInt8,
            reduce_range=True,  # on CPUs without VNNI, sums of full 8-bit products overflow
            extra_options={"CalibMovingAverage": True},  # so that one extreme value does not set a range
        )
        return onnx.load(integers)


def int8_loss(graph: onnx.ModelProto, model: Model) -> float:
    """Return how much luma PSNR the graph loses against `model`, on the bottom halves of the examples."""
    session = start_session(graph.SerializeToString())
    degradation = Degradation(scale=model.scale, shrink="antialiased")
    losses = []
    for _, bottom in _example_halves(model.scale):
        truth = degradation.crop(bottom)
        low = to_tensor(np.asarray(degradation(truth)))
        in_floats = psnr(to_pixels(model(low)), truth, model.scale)
        in_integers = psnr(to_pixels(run_session(session, low)), truth, model.scale)
        losses.append(in_floats - in_integers)
    return mean(losses)


def _nodes_to_quantise(graph: onnx.GraphProto) -> list[str]:
    weights = {tensor.name: tensor.dims for tensor in graph.initializer}
    convolutions = [
        node for node in graph.node if node.op_type == "Conv" and min(weights.get(node.input[1], [0])[:2]) >= NARROWEST
    ]
    read = {node.input[0] for node in convolutions}
    written = {node.output[0] for node in convolutions}
    between = [
        node
        for node in graph.node
        if node.op_type in BETWEEN_CONVOLUTIONS and node.output[0] in read and written.intersection(node.input)
    ]
    return [node.name for node in convolutions + between]


def _example_halves(scale: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    side = LONGEST_SIDE * scale
    for path in examples().values():
        pixels = as_picture(path).frames[0][:, :side]
        middle = len(pixels) // 2
        yield pixels[:middle][-side:], pixels[middle:][:side]


class _Calibration(CalibrationDataReader):
    """Gives the quantiser clean, aliased and noisy inputs."""

    def __init__(self, scale: int) -> None:
        degradations = [
            Degradation(scale=scale, shrink="antialiased"),
            Degradation(scale=scale, shrink="plain"),
            Degradation(scale=scale, shrink="antialiased", noise=5, jpeg=60),
        ]
        self.inputs = (each(top) for top, _ in _example_halves(scale) for each in degradations)

    def get_next(self) -> dict[str, np.ndarray] | None:
        picture = next(self.inputs, None)
        return None if picture is None else {"input": to_tensor(picture.frames[0]).contiguous().numpy()}
