"""Choosing the best device that really works, and the fastest precision that it has in hardware."""

import os
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import torch

from sr.errors import SettingError, one_line
from sr.nets import SCHN, SCHNSettings, sampler

ZERO_GPU = bool(os.environ.get("SPACES_ZERO_GPU"))
CPU = torch.device("cpu")
# The words of CUDA and MPS, of the CPU on Linux and on Windows, and of ONNX Runtime.
OUT_OF_MEMORY = re.compile("out of memory|allocate memory|not enough memory|bad.alloc", re.IGNORECASE)

_MPS_LOCK = threading.RLock()  # two threads on MPS at once can abort or hang the process (pytorch#197805)
_TRIAL_LOCK = threading.Lock()


def using(device: torch.device) -> AbstractContextManager[Any]:
    """Return the context inside which all work on `device` goes on."""
    if device.type == "mps":
        return _MPS_LOCK
    if device.type == "cuda":
        return _FULL_FLOAT32.hold()
    return nullcontext()


class _FullFloat32:
    """Keeps cuDNN from running float32 convolutions in TF32, whose 11 bits are too few for a 16-bit picture.

    The setting belongs to the whole process. So the first thread in changes it, and the last one out restores it.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.before = ""

    @contextmanager
    def hold(self) -> Iterator[None]:
        convolutions = torch.backends.cudnn.conv  # type: ignore[attr-defined]
        with self.lock:
            if self.holders == 0:
                self.before = convolutions.fp32_precision
                convolutions.fp32_precision = "ieee"
            self.holders += 1
        try:
            yield
        finally:
            with self.lock:
                self.holders -= 1
                if self.holders == 0:
                    convolutions.fp32_precision = self.before


_FULL_FLOAT32 = _FullFloat32()


def is_out_of_memory(error: BaseException) -> bool:
    """Tell a lack of memory from other errors. Most runtimes have no class for it, so their words must do."""
    return isinstance(error, MemoryError) or bool(OUT_OF_MEMORY.search(str(error)))


def pick_device(name: str | torch.device | None = None) -> torch.device:
    """Return the named device, or else CUDA, then MPS, then the CPU. Under `torchrun`, each process gets its own."""
    counts = {
        # `device_count` alone would also count GPUs whose driver is too old.
        "cuda": torch.cuda.device_count() if torch.cuda.is_available() else 0,
        "mps": 1 if torch.backends.mps.is_available() else 0,
        "cpu": 1,
    }
    best = next(kind for kind, count in counts.items() if count)
    kind, _, number = str(name or best).partition(":")
    if kind not in counts or not (number or "0").isdecimal():
        raise SettingError(f"device must be cpu, mps, cuda or cuda:N, not {name!r}")
    if int(number or 0) >= counts[kind]:
        raise SettingError(f"this machine has no device {name}")
    if kind == "cpu":
        return CPU

    device = torch.device(kind)
    if kind == "cuda":
        index = int(number) if number else int(os.environ.get("LOCAL_RANK", 0)) % counts[kind]
        device = torch.device(kind, index)
    if ZERO_GPU:  # its GPU is there only during a booking, which a trial would use up
        return device
    with _TRIAL_LOCK:
        return _device_or_cpu(device, bool(name))


@cache
def _device_or_cpu(device: torch.device, was_named: bool) -> torch.device:
    fault = _find_fault(device)
    if not fault:
        return device
    if was_named:
        raise SettingError(f"{device} cannot be used: {fault}")
    warnings.warn(f"using the CPU, as {device} cannot be used: {fault}", stacklevel=1)
    return CPU


@cache
def _find_fault(device: torch.device) -> str:
    """Say why the device cannot run our networks, or return "". A bad Triton kernel is only switched off."""
    fault = _trial(device)
    if not (fault and device.type == "cuda" and sampler.use_triton):
        return fault
    sampler.use_triton = False
    fault_without_triton = _trial(device)
    if not fault_without_triton:
        warnings.warn(f"using the plain sampler, as Triton's cannot be used: {fault}", stacklevel=1)
    return fault_without_triton


def _trial(device: torch.device) -> str:
    """Run a small SCHN on the device and on the CPU. Return what went wrong, or ""."""
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.default_generator.manual_seed(0)
        net = SCHN(SCHNSettings(scale=2, modules=2, width=16))
        image = torch.rand(1, 3, 24, 24)
        for weight in net.parameters():
            weight.add_(0.03 * torch.randn_like(weight))
        expected = net(image)
        try:
            result = _run_on(device, net, image)
        except Exception as error:  # drivers and compilers raise anything at all
            return one_line(error)
    return "" if torch.allclose(result, expected, atol=0.02) else "its result differs from the CPU's"


def _run_on(device: torch.device, net: torch.nn.Module, image: torch.Tensor) -> torch.Tensor:
    with using(device):
        return net.to(device)(image.to(device)).cpu()


def dtype_for(device: torch.device, precision: str) -> torch.dtype:
    """Return the type that convolutions run in, for the option `precision`."""
    if precision not in ("auto", "fp32"):
        raise SettingError(f"precision must be auto or fp32, not {precision!r}")
    return fastest_dtype(device) if precision == "auto" else torch.float32


def fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.float16
    if device.type == "cpu" and _cpu_has_bfloat16():
        return torch.bfloat16
    return torch.float32


def _cpu_has_bfloat16() -> bool:
    """Tell whether oneDNN runs bfloat16 in hardware. Otherwise it emulates it, slowly."""
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA") or "ALL"
    is_allowed = bool(re.search("ALL|DEFAULT|BF16|FP16|AMX|AVX10", limit.upper()))
    if hasattr(torch.cpu, "get_capabilities"):
        return is_allowed and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return is_allowed and torch.cpu._is_avx512_bf16_supported()  # all that older releases of torch have


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return "ZeroGPU" if ZERO_GPU else f"{torch.cuda.get_device_name(device)} ({device})"
    return "Apple GPU (mps)" if device.type == "mps" else "CPU"


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")
