"""The best device, and the fastest precision that it has in hardware."""

import os

import torch

from sr.errors import SettingError


def pick_device(name: str | None = None) -> torch.device:
    """The named device, or else CUDA, then MPS, then the CPU. Under `torchrun`, each process has a GPU of its own."""
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0  # it counts those with too old a driver
    counts = {"cuda": gpus, "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    kind, _, number = (name or next(kind for kind, count in counts.items() if count)).partition(":")
    if kind not in counts or not (number or "0").isdecimal():
        raise SettingError(f"device must be cpu, mps, cuda or cuda:N, not {name!r}")
    if int(number or 0) >= counts[kind]:
        raise SettingError(f"this machine has no device {name}")
    if kind == "cuda":
        return torch.device(kind, int(number or int(os.environ.get("LOCAL_RANK", 0)) % counts[kind]))
    return torch.device(kind)


def fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.float16
    # The first asks the processor, since oneDNN would emulate bfloat16, slowly. The second honours ONEDNN_MAX_CPU_ISA.
    native = torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if device.type == "cpu" and native else torch.float32
