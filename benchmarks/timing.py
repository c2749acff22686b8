"""Timing, with each set of instructions that this CPU has."""

import time
from collections.abc import Callable

import torch

from sr.models.devices import CPU, fastest_dtype

# The environment for each. The first holds all of torch's libraries to AVX2, which is what most people's CPUs have.
CPUS: dict[str, dict[str, str]] = {
    "float32, AVX2": {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}
}
if fastest_dtype(CPU) == torch.bfloat16:
    CPUS["bfloat16, AVX-512"] = {}


def best_time(work: Callable[[], object], runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
