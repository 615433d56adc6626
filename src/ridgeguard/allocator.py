"""A quicker allocator. It lasts for the process, so only commands ask for it."""

import ctypes
import os
import platform

_SETTINGS = {"MALLOC_TRIM_THRESHOLD_": -1, "MALLOC_MMAP_THRESHOLD_": -3}


def keep_freed_memory(most_bytes: int = 2**30) -> None:
    """glibc hands large blocks back after every step, which halves the speed of training."""
    if platform.libc_ver()[0] == "glibc":
        for variable, parameter in _SETTINGS.items():
            os.environ.setdefault(variable, str(most_bytes))  # for worker processes
            ctypes.CDLL(None).mallopt(parameter, most_bytes)
