"""Writing a model as one self-contained ONNX file: `sr.export`."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import onnx
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sr.atomic import whole_file
from sr.deploy.int8 import int8_loss, quantise_graph
from sr.errors import ModelError, SettingError, check_range, one_line
from sr.files import as_picture
from sr.imaging.pixels import to_tensor
from sr.models import Model, ModelLike, open_model
from sr.models.onnx import run_session, start_session
from sr.options import DEFAULT_SCALE, LARGEST_SCALE
from sr.resources import examples
from sr.words import listed, size_text

OPSET = 18
TRACED_SIZE = 43, 53  # height and width
CHECKED_SIZES = (32, 64), (75, 29)
SMALLEST_WARPED_SIDE = 6  # the least that an exported SCHN takes
TOLERANCE = 0.25 / 255


@dataclass(frozen=True)
class Exported:
    """What `export` wrote."""

    path: Path
    scale: int
    largest_difference: float  # from torch's result, in grey levels of 255, before any quantisation
    left_out: tuple[str, ...]  # what `sr upscale` does with this model, and the file does not
    int8_loss: float | None = None  # in dB of PSNR, on the example pictures
    smallest_side: int = 1  # of an input

    def lines(self) -> list[str]:
        """Tell the user about the file."""
        sizes = listed([size_text((width, height)) for height, width in CHECKED_SIZES])
        takes = "any height and width" + (f" from {self.smallest_side} pixels up" if self.smallest_side > 1 else "")
        lines = [
            f"{self.path}: written. It enlarges RGB (1, 3, H, W) in [0, 1] by {self.scale}, at {takes}.",
            f"In floats, it is within {self.largest_difference:.1g} grey levels of torch at {sizes} pixels.",
        ]
        if self.int8_loss is not None:
            change = "loses" if self.int8_loss >= 0 else "gains"
            lines.append(f"In int8, it {change} {abs(self.int8_loss):.2f} dB of PSNR on SR Lab's example pictures.")
        lines.append(f"The file holds the network alone. It leaves out {listed(self.left_out)}.")
        return lines


def export(
    model: ModelLike,
    out: str | os.PathLike[str],
    scale: int | None = None,
    *,
    int8: bool = False,
    overwrite: bool = False,
) -> Exported:
    """Write a model as one ONNX file that takes RGB (1, 3, H, W) in [0, 1], of any height and width.

    For example, `sr.export("quick", "quick.onnx")`. The file is kept only if its results match torch's.

    Args:
        model: whatever `upscale` takes as a model, if it is a torch module.
        out: the file to write, whose name ends in .onnx.
        scale: which weights to take, of a model that has several. The default is those for ×4.
        int8: quantise the convolutions to 8-bit integers, which is faster on most CPUs and a little worse.
        overwrite: replace `out` if it exists.
    """
    path = Path(out)
    if path.suffix.lower() != ".onnx":
        raise SettingError(f"{path.name}: the name of an exported model must end in .onnx")
    if scale is not None:
        check_range("scale", scale, 1, LARGEST_SCALE, whole=True)
    if find_spec("onnxscript") is None:
        raise SettingError("exporting needs the extra `export`: run `pip install '.[export]'` in SR Lab's folder")
    _check_place(path, overwrite)
    opened = _open_exportable(model, scale)

    # This must come before tracing, which would otherwise fill the networks' caches with its stand-ins for tensors.
    expected = {size: opened(_photograph(size)) for size in CHECKED_SIZES}
    with _exporter_quiet():
        graph = _trace(opened)
        difference = _compare(graph, expected, opened.title)
        loss = None
        if int8:
            graph = quantise_graph(graph, opened.scale)
            loss = int8_loss(graph, opened)
    with whole_file(path) as temporary:
        _check_place(path, overwrite)
        temporary.write_bytes(graph.SerializeToString())
    smallest_side = SMALLEST_WARPED_SIDE if opened.has_maps else 1
    return Exported(path, opened.scale, 255 * difference, _left_out(opened), loss, smallest_side)


def _check_place(path: Path, overwrite: bool) -> None:
    if os.path.lexists(path) and not overwrite:
        raise FileExistsError(f"{path} is in the way; --overwrite replaces it")


def _open_exportable(model: ModelLike, scale: int | None) -> Model:
    opened = open_model(model, scale or DEFAULT_SCALE, "cpu", "fp32")
    if not opened.runs_in_torch:
        raise ModelError(f"{opened.title} is an ONNX file already")
    if opened.is_filter or opened.module is None:
        raise ModelError(f"{opened.title} has no layers to export; give a network")
    if scale not in (None, opened.scale):
        raise ModelError(f"{opened.title} has no weights for ×{scale}; its own scale is ×{opened.scale}")
    return opened


def _photograph(size: tuple[int, int]) -> Tensor:
    height, width = size
    pixels = as_picture(examples()["astronaut"]).frames[0]
    return to_tensor(pixels[100 : 100 + height, 180 : 180 + width]).contiguous()


class _WithVisibleScale(nn.Module):
    """Writes a network's result as a plain enlargement plus the rest.

    chaiNNer finds the scale by ONNX's shape inference, which cannot follow the sizes through padding and reshaping.
    It can follow them through this last sum.
    """

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.net = model.net
        self.scale = model.scale

    def forward(self, image: Tensor) -> Tensor:
        plain = F.interpolate(image, scale_factor=self.scale)
        return plain + (self.net(image) - plain)


def _trace(model: Model) -> onnx.ModelProto:
    try:
        program = torch.onnx.export(
            _WithVisibleScale(model).eval(),
            (_photograph(TRACED_SIZE),),
            input_names=["input"],
            output_names=["output"],
            dynamic_shapes=({2: "height", 3: "width"},),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    except Exception as error:  # tracing runs someone else's code
        raise ModelError(f"{model.title} cannot be exported: {one_line(error.__cause__ or error)}") from error
    assert program is not None
    proto = program.model_proto
    # The exporter notes the path and the text of each line of source, which are nobody else's business.
    for part in (proto.graph, *proto.graph.node, *proto.graph.input, *proto.graph.output, *proto.graph.initializer):
        part.ClearField("metadata_props")
    proto.graph.ClearField("value_info")
    for dimension, name in zip(proto.graph.output[0].type.tensor_type.shape.dim[2:], ("height", "width"), strict=True):
        dimension.dim_param = f"{model.scale}*{name}"
    return proto


def _compare(graph: onnx.ModelProto, expected: dict[tuple[int, int], Tensor], title: str) -> float:
    """Return the graph's largest difference from torch's results, or refuse a graph that does not match them."""
    largest = 0.0
    for (height, width), truth in expected.items():
        refusal = f"{title} was not exported, since at {size_text((width, height))} pixels the file"
        try:
            result = run_session(start_session(graph.SerializeToString()), _photograph((height, width)))
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise ModelError(f"{refusal} fails: {one_line(error)}") from error
        if result.shape != truth.shape or not torch.allclose(result, truth, rtol=0, atol=TOLERANCE):
            raise ModelError(f"{refusal} gives another result than torch")
        largest = max(largest, (result - truth).abs().max().item())
    return largest


def _left_out(model: Model) -> tuple[str, ...]:
    chroma = ["the limit on chroma that keeps grey pictures grey"] if model.changes_chroma else []
    return (*chroma, "tiling", "transparency", "the clipping of results to [0, 1]")


@contextmanager
def _exporter_quiet() -> Iterator[None]:
    """Hide the exporter's and the quantiser's advice, which is meant for the authors of the networks."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
