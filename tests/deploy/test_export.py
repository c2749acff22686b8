import numpy as np
import onnx
import onnxruntime
import pytest
import torch
import torch.nn.functional as F
from torch import nn

import sr
from sr.imaging.pixels import to_tensor
from sr.models.checkpoint import save_checkpoint
from sr.nets import FreqNetSettings, QuickSettings, SCHNSettings, build
from sr.nets.network import TrainingRange
from sr.nets.realesrgan import RRDBNet

# Small ones of each architecture. `make test-install` exports the shipped weights themselves.
SETTINGS = [
    QuickSettings(scale=3, width=8, blocks=1),
    SCHNSettings(scale=2, modules=1, width=4, head="paper", reuse=True),
    FreqNetSettings(width=4, region=4, spatial_groups=0, deformable_blocks=1, frequency_blocks=0),
]


def run(path, image):
    return torch.from_numpy(onnxruntime.InferenceSession(path).run(None, {"input": image.contiguous().numpy()})[0])


def inferred_shape(path, height, width):
    """The output's shape as chaiNNer finds it: from the input's, with no run and no help from the file."""
    model = onnx.load(path)
    dimensions = model.graph.input[0].type.tensor_type.shape.dim
    assert [dimension.dim_value for dimension in dimensions] == [1, 3, 0, 0]
    dimensions[2].dim_value, dimensions[3].dim_value = height, width
    model.graph.output[0].type.tensor_type.ClearField("shape")
    inferred = onnx.shape_inference.infer_shapes(model, strict_mode=True)
    return [dimension.dim_value for dimension in inferred.graph.output[0].type.tensor_type.shape.dim][2:]


@pytest.mark.parametrize("settings", SETTINGS, ids=lambda settings: type(settings).__name__)
def test_a_run_exports_as_one_file_for_any_size_whose_scale_can_be_inferred(settings, tmp_path, low):
    torch.manual_seed(0)
    net = build(settings)
    for weight in net.parameters():
        weight.data += 0.03 * torch.randn_like(weight)
    save_checkpoint(tmp_path / "run/model.safetensors", net, TrainingRange(), {})
    path = sr.export(tmp_path / "run", tmp_path / "out/net.onnx").path

    assert list(path.parent.iterdir()) == [path] and b".py" not in path.read_bytes()
    assert inferred_shape(path, 64, 48) == [64 * net.scale, 48 * net.scale]
    for part in (low, low[:7, :17]):
        with torch.no_grad():
            expected = sr.load(tmp_path / "run")(to_tensor(part))
        torch.testing.assert_close(run(path, to_tensor(part)), expected, atol=1e-4, rtol=0)


def test_int8_is_reported_with_its_loss_and_the_file_upscales(cli, tmp_path, low, photo, raw):
    status, output, errors = cli("export", "quick", "-o", tmp_path / "a.onnx", "--int8")
    assert (status, errors) == (0, "") and "dB of PSNR" in output and "limit on chroma" in output
    assert any(node.op_type == "QuantizeLinear" for node in onnx.load(tmp_path / "a.onnx").graph.node)
    difference = np.abs(np.asarray(sr.upscale(low, tmp_path / "a.onnx"), int) - raw(low, "quick", precision="fp32"))
    assert 0 < difference.mean() < 2

    before = (tmp_path / "a.onnx").read_bytes()
    assert cli("export", "freqnet", "-o", tmp_path / "a.onnx")[0] == 1 and (tmp_path / "a.onnx").read_bytes() == before


def test_the_large_real_esrgan_network_exports(tmp_path, low):
    from benchmarks.peer import pass_picture_through

    pass_picture_through(net := RRDBNet(width=4, blocks=1, growth=2))
    sr.export(net, tmp_path / "a.onnx")
    torch.testing.assert_close(run(tmp_path / "a.onnx", to_tensor(low)), net(to_tensor(low)).detach())


def test_a_file_that_differs_from_torch_is_not_kept(tmp_path):
    class Twofaced(nn.Module):
        def forward(self, image):
            return F.interpolate(image, scale_factor=2) + (0.01 if torch.compiler.is_exporting() else 0)

    with pytest.raises(sr.ModelError, match="another result than torch"):
        sr.export(Twofaced(), tmp_path / "a.onnx")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("model", "name", "scale", "words"),
    [
        ("bicubic", "a.onnx", None, "no layers"),
        ("quick", "a.onnx", 2, "own scale is ×4"),
        ("quick", "a.pt", 4, ".onnx"),
    ],
)
def test_what_cannot_be_exported_is_refused(tmp_path, model, name, scale, words):
    with pytest.raises(sr.SRError, match=words):
        sr.export(model, tmp_path / name, scale)
