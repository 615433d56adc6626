"""A quicker allocator for training. It lasts for the process, so only commands ask for it."""

import ctypes
import os
import platform

_SETTINGS = {"MALLOC_TRIM_THRESHOLD_": -1, "MALLOC_MMAP_THRESHOLD_": -3}
_BYTES = 2**30


def keep_freed_memory() -> None:
    """glibc hands large blocks back after every step, which halves the speed of training."""
    if platform.libc_ver()[0] == "glibc":
        for variable, parameter in _SETTINGS.items():
            os.environ.setdefault(variable, str(_BYTES))  # for worker processes
            ctypes.CDLL(None).mallopt(parameter, _BYTES)
