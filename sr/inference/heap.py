"""Keeping a tile's buffers for the next tile."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4  # from malloc.h


@contextmanager
def reusing_memory() -> Iterator[None]:
    """glibc gives each block over 32 MB back when it is freed, and faulting it in again costs a tenth of the time."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_MMAP_MAX, 0)
    mallopt(M_TRIM_THRESHOLD, 2**30)
    try:
        yield
    finally:
        # The values at which glibc arrives by itself in a program with large blocks.
        mallopt(M_MMAP_MAX, 65536)
        mallopt(M_MMAP_THRESHOLD, 2**25)
        mallopt(M_TRIM_THRESHOLD, 2**26)
