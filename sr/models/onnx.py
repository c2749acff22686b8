"""An external model in an ONNX file, run by ONNX Runtime."""

import math
import threading
import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sr.errors import ModelError, one_line
from sr.fingerprints import file_fingerprint
from sr.models.devices import CPU
from sr.models.model import Model
from sr.models.trial import fit_by_trial
from sr.words import listed

CPU_PROVIDER = "CPUExecutionProvider"
CUDA_PROVIDER = "CUDAExecutionProvider"
DIRECTML_PROVIDER = "DmlExecutionProvider"
# The providers for each kind of device that can be named, and for none. CoreML can abort the process, and is often
# slower than the CPU, so it runs only when it is asked for.
GPU_PROVIDERS = {
    "": (CUDA_PROVIDER, "ROCMExecutionProvider", DIRECTML_PROVIDER),
    "cuda": (CUDA_PROVIDER, "ROCMExecutionProvider"),
    "mps": ("CoreMLExecutionProvider",),
}
FLOATS = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}


@dataclass(frozen=True)
class Contents:
    """What an ONNX file holds, apart from its graph."""

    parameters: int
    side_files: tuple[str, ...]  # where its weights lie if they are not inside it, relative to its folder
    may_give_picture: bool  # false if all its outputs are declared to be something else, as a classifier's are


def read_contents(path: Path) -> Contents:
    return _read_contents(path, file_fingerprint(path))


@lru_cache(maxsize=256)
def _read_contents(path: Path, fingerprint: str) -> Contents:
    import onnx

    try:
        graph = onnx.load(path, format="protobuf", load_external_data=False).graph
    except Exception as error:  # protobuf's errors differ between its implementations
        raise ModelError(f"{path}: not an ONNX model, or only the start of one") from error
    constants = [attribute.t for node in graph.node for attribute in node.attribute if attribute.HasField("t")]
    tensors = [*graph.initializer, *constants]
    locations = {entry.value for tensor in tensors for entry in tensor.external_data if entry.key == "location"}
    if any(Path(location).is_absolute() or ".." in Path(location).parts for location in locations):
        raise ModelError(f"{path}: it points to weights outside its own folder")
    # Scalars and 64-bit integers are constants and shapes, and not weights.
    weights = [tensor for tensor in tensors if tensor.dims and tensor.data_type != onnx.TensorProto.INT64]
    ranks = [len(output.type.tensor_type.shape.dim) for output in graph.output]  # 0 if it is not declared
    return Contents(
        parameters=sum(math.prod(tensor.dims) for tensor in weights),
        side_files=tuple(sorted(locations)),
        may_give_picture=any(rank in (0, 4) for rank in ranks),
    )


def open_onnx(path: Path, title: str, fingerprint: str, device: str | None) -> Model:
    """Open the file on a GPU if ONNX Runtime has a provider that works, which does not depend on torch's having one."""
    provider = _gpu_provider(title, device)
    if provider:
        try:
            return _open_with(provider, path, title, fingerprint, device)
        except ModelError as error:
            if device:
                raise
            model = _open_with(CPU_PROVIDER, path, title, fingerprint, None)
            warnings.warn(f"using the CPU, as {provider} cannot be used: {error}", stacklevel=2)
            return model
    return _open_with(CPU_PROVIDER, path, title, fingerprint, None)


def _gpu_provider(title: str, device: str | None) -> str | None:
    import onnxruntime

    kind = (device or "").partition(":")[0]
    installed = onnxruntime.get_available_providers()
    provider = next((name for name in GPU_PROVIDERS.get(kind, ()) if name in installed), None)
    if provider is None and kind not in ("", "cpu"):
        raise ModelError(f"{title}: this ONNX Runtime cannot use {device}; install its GPU build, or name no device")
    return provider


def start_session(source: Path | bytes, provider: str = CPU_PROVIDER, device: str | None = None) -> Any:
    """Start an ONNX Runtime session that shares the CPU well with torch."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 4  # only fatal errors; the others reach us as exceptions
    options.add_session_config_entry("session.force_spinning_stop", "1")  # torch needs the cores between two tiles
    options.enable_mem_pattern = False  # it would keep a plan, and its memory, for each size of tile
    settings = {}
    if number := (device or "").partition(":")[2]:
        settings["device_id"] = number
    if provider == CUDA_PROVIDER:
        settings["use_tf32"] = "0"
    providers = [CPU_PROVIDER] if provider == CPU_PROVIDER else [(provider, settings), CPU_PROVIDER]
    return onnxruntime.InferenceSession(source, options, providers)


def run_session(session: Any, image: Tensor) -> Tensor:
    """Run a session that has one input and one output, both in float32."""
    (result,) = session.run(None, {session.get_inputs()[0].name: image.contiguous().numpy()})
    return torch.from_numpy(result)


def _open_with(provider: str, path: Path, title: str, fingerprint: str, device: str | None) -> Model:
    parameters = read_contents(path).parameters
    try:
        session = start_session(path, provider, device)
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise ModelError(f"{path}: not an ONNX model that can be run ({one_line(error)})") from error
    if provider not in session.get_providers():  # it falls back to the CPU in silence
        raise ModelError(f"{title}: {provider} did not load; its GPU libraries may be missing")
    net = OnnxNetwork(session, path)
    model = Model(
        title=title,
        net=net,
        scale=1,
        device=CPU,
        fingerprint=fingerprint,
        parameters=parameters,
        external=True,
        runs_in_torch=False,
    )
    return fit_by_trial(model, net.channels, net.fixed_size)


class OnnxNetwork:
    """A session as a function from a batch (N, C, H, W) to a list of all its outputs."""

    def __init__(self, session: Any, path: Path) -> None:
        self.session = session
        self.input = _picture_input(session, path)
        shape = [side if isinstance(side, int) and side > 0 else None for side in self.input.shape] or [None] * 4
        self.channels_last = shape[1] not in (1, 3) and shape[3] in (1, 3, 4)
        if self.channels_last:
            _, height, width, channels = shape
        else:
            _, channels, height, width = shape
        if channels not in (1, 3, None):
            raise ModelError(f"{path}: it takes {channels} channels, and an upscaler must take 3 (RGB) or 1 (luma)")
        self.channels = channels or 3
        # If only one side is fixed, square tiles of that side suit it.
        side = height or width
        self.fixed_size = (height or side, width or side) if side else None
        self.lock: AbstractContextManager[Any] = nullcontext()
        if DIRECTML_PROVIDER in session.get_providers():  # which forbids two runs at once on one session
            self.lock = threading.Lock()

    def __call__(self, image: Tensor) -> list[Tensor]:
        if self.channels_last:
            image = image.permute(0, 2, 3, 1)
        batch = np.ascontiguousarray(image.numpy(), FLOATS[self.input.type])
        with self.lock:
            arrays = self.session.run(None, {self.input.name: batch})
        outputs = [torch.from_numpy(array).float() for array in arrays if isinstance(array, np.ndarray)]
        if self.channels_last:
            return [output.permute(0, 3, 1, 2) if output.ndim == 4 else output for output in outputs]
        return outputs


def _picture_input(session: Any, path: Path) -> Any:
    """Return the description of the session's one input, or say why it is not an upscaler's."""
    inputs = session.get_inputs()
    if len(inputs) != 1:
        names = listed([each.name for each in inputs]) or "none"
        raise ModelError(f"{path}: it has {len(inputs)} inputs ({names}), and an upscaler must take a picture alone")
    (picture,) = inputs
    if len(picture.shape) not in (0, 4):  # 0 is a shape that is not declared
        raise ModelError(f"{path}: its input has {len(picture.shape)} dimensions, and a batch of pictures has 4")
    if picture.type not in FLOATS:
        raise ModelError(f"{path}: its input is a {picture.type}, and an upscaler must take floats")
    return picture
