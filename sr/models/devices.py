"""The best device that really works, and the fastest precision that it has in hardware."""

import os
import re
import threading
import warnings
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch

from sr.errors import SettingError, one_line
from sr.nets import SCHN, SCHNSettings, sampler

ZERO_GPU = bool(os.environ.get("SPACES_ZERO_GPU"))
CPU = torch.device("cpu")

_MPS_LOCK = threading.RLock()  # two threads on MPS at once can abort or hang the process (pytorch#197805)
_CHECKING = threading.Lock()


def exclusive(device: torch.device) -> AbstractContextManager[Any]:
    """All work on a device goes on inside this."""
    return _MPS_LOCK if device.type == "mps" else nullcontext()


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA has a class for it."""
    return isinstance(error, MemoryError) or bool(re.search("out of memory|allocate memory", str(error)))


def pick_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, or else CUDA, then MPS, then the CPU. Under `torchrun`, each process has a GPU of its own."""
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0  # it counts those with too old a driver
    counts = {"cuda": gpus, "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    kind, _, number = str(name or next(kind for kind, count in counts.items() if count)).partition(":")
    if kind not in counts or not (number or "0").isdecimal():
        raise SettingError(f"device must be cpu, mps, cuda or cuda:N, not {name!r}")
    if int(number or 0) >= counts[kind]:
        raise SettingError(f"this machine has no device {name}")
    if kind == "cpu":
        return CPU
    index = int(number or int(os.environ.get("LOCAL_RANK", 0)) % counts[kind])
    device = torch.device(kind, index) if kind == "cuda" else torch.device(kind)
    with _CHECKING:
        # ZeroGPU's is there only during a booking, which a trial would use up.
        return device if ZERO_GPU else _checked(device, bool(name))


@cache
def _checked(device: torch.device, named: bool) -> torch.device:
    if fault := _fault(device):
        if named:
            raise SettingError(f"{device} cannot be used: {fault}")
        warnings.warn(f"using the CPU, as {device} cannot be used: {fault}", stacklevel=1)
    return CPU if fault else device


@cache
def _fault(device: torch.device) -> str:
    """Why the device cannot run our networks, if it cannot. A bad Triton kernel is only switched off."""
    fault = _trial(device)
    if fault and device.type == "cuda" and sampler.use_triton:
        sampler.use_triton, kernels_fault = False, fault
        if not (fault := _trial(device)):
            warnings.warn(f"using the plain sampler, as Triton's cannot be used: {kernels_fault}", stacklevel=1)
    return fault


def _trial(device: torch.device) -> str:
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.default_generator.manual_seed(0)
        net, image = SCHN(SCHNSettings(scale=2, modules=2, width=16)), torch.rand(1, 3, 24, 24)
        for weight in net.parameters():
            weight.add_(0.03 * torch.randn_like(weight))
        expected = net(image)
        try:
            result = _run_on(device, net, image)
        except Exception as error:  # drivers and compilers raise anything at all
            return one_line(error)
    return "" if torch.allclose(result, expected, atol=0.02) else "its result differs from the CPU's"


def _run_on(device: torch.device, net: torch.nn.Module, image: torch.Tensor) -> torch.Tensor:
    with exclusive(device):
        return net.to(device)(image.to(device)).cpu()


def fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.float16
    # Elsewhere oneDNN would emulate bfloat16, slowly; so it does when one of these variables holds it back.
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA") or "ALL"
    allowed = re.search("ALL|DEFAULT|BF16|FP16|AMX|AVX10", limit.upper())
    return torch.bfloat16 if device.type == "cpu" and allowed and _cpu_has_bfloat16() else torch.float32


def _cpu_has_bfloat16() -> bool:
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()  # all that older releases have


def device_in_words(device: torch.device) -> str:
    precision = str(fastest_dtype(device)).removeprefix("torch.")
    if device.type == "cuda":
        return f"{'ZeroGPU' if ZERO_GPU else torch.cuda.get_device_name(device)} ({device}), in {precision}"
    return f"{'Apple GPU (mps)' if device.type == 'mps' else 'CPU'}, in {precision}"
