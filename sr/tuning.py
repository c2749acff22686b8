"""Settings of the whole process that make torch faster on a CPU. Only the entry points make them."""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def tune_process() -> None:
    """Call this before torch is imported. Variables that are set already are left alone."""
    # Without huge pages, a tile spends up to a third of its time in page faults.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    # By default torch's threads spin for milliseconds between steps, which is 20 times slower beside a busy program.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    if platform.libc_ver()[0] == "glibc":  # keep one tile's buffers for the next
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 2**27)
        mallopt(M_TRIM_THRESHOLD, 2**29)
