"""A guest in an ONNX file, run by ONNX Runtime."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sr.errors import ModelError, one_line
from sr.models.devices import CPU
from sr.models.guest import in_colour, measured
from sr.models.model import Model

GPU_PROVIDERS = {  # by the kind of device that names each
    "CUDAExecutionProvider": "cuda",
    "ROCMExecutionProvider": "cuda",
    "DmlExecutionProvider": "",
    "CoreMLExecutionProvider": "mps",
}
FLOATS = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}


def open_onnx(path: Path, title: str, fingerprint: str, device: str | None) -> Model:
    """It runs on a GPU if ONNX Runtime has a provider for one, which does not depend on torch's having one."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 4
    options.add_session_config_entry("session.force_spinning_stop", "1")  # torch needs the cores between two tiles
    options.enable_mem_pattern = False  # it would keep a plan, and its memory, for each size of tile
    (kind, _, number), installed = (device or "").partition(":"), onnxruntime.get_available_providers()
    gpus = [name for name, own in GPU_PROVIDERS.items() if name in installed and kind in ("", own)][:1]
    if kind not in ("", "cpu") and not gpus:
        raise ModelError(f"{title}: this ONNX Runtime cannot use {device}; install its GPU build, or name no device")
    providers = [(name, {"device_id": number} if number else {}) for name in gpus]
    try:
        session = onnxruntime.InferenceSession(path, options, [*providers, "CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise ModelError(f"{path}: not an ONNX model that can be run ({one_line(error)})") from error

    given, *others = session.get_inputs()
    shape = [side if isinstance(side, int) and side > 0 else None for side in given.shape] or [None] * 4
    if others or len(shape) != 4 or given.type not in FLOATS:
        raise ModelError(f"{path}: an upscaler takes one batch of pictures in floats, and this takes {given.shape}")
    channels_last = shape[1] not in (1, 3) and shape[3] in (1, 3)
    channels, height, width = (shape[3], *shape[1:3]) if channels_last else shape[1:]

    def enlarge(image: Tensor) -> Tensor:
        batch = (image.permute(0, 2, 3, 1) if channels_last else image).numpy()
        result = torch.from_numpy(session.run(None, {given.name: np.ascontiguousarray(batch, FLOATS[given.type])})[0])
        return (result.permute(0, 3, 1, 2) if channels_last else result).float()

    net, fixed = in_colour(enlarge) if channels == 1 else enlarge, (height, width) if height and width else None
    parameters = path.stat().st_size // np.dtype(FLOATS[given.type]).itemsize  # nearly all of the file is weights
    return measured(Model(title, net, 1, CPU, fingerprint, parameters=parameters, guest=True, fixed=fixed))
