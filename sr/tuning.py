"""Settings of the whole process that make torch faster and leaner on a CPU. Only the entry points apply them."""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from malloc.h


def tune_process() -> None:
    """Apply the settings. Call this before torch is imported. Variables that are already set are left alone."""
    # Without huge pages, a tile spends up to a third of its time in page faults.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    # By default torch's threads spin for milliseconds between steps, which is 20 times slower beside a busy program.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        # Keep one tile's buffers for the next, in place of returning them to the system.
        mallopt(M_MMAP_THRESHOLD, 2**27)
        mallopt(M_TRIM_THRESHOLD, 2**29)
        # Otherwise each thread keeps such buffers of its own, and a server's memory grows with its threads.
        if "MALLOC_ARENA_MAX" not in os.environ:
            mallopt(M_ARENA_MAX, 1)
