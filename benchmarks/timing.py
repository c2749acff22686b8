"""Timing, on both kinds of CPU."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

# The environment of each kind. The second holds every library of torch's to AVX2, as on most people's processors.
CPUS: dict[str, dict[str, str]] = {
    "Without bfloat16": {
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "ATEN_CPU_CAPABILITY": "avx2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    },
    "With bfloat16": {},
}


def best_time(work: Callable[[], object], runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def on_each_cpu(module: str) -> dict[str, Any]:
    """What `measure()` of a benchmark's module returns, in a new process for each kind."""
    code = f"import json, {module} as benchmark; print(json.dumps(benchmark.measure()))"
    return {
        kind: json.loads(subprocess.check_output([sys.executable, "-c", code], env=os.environ | environment))
        for kind, environment in CPUS.items()
    }
