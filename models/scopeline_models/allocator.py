"""Keeps freed memory in the process, for the next frame or batch."""

import ctypes
import platform
from functools import cache

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3
_THREAD_HEAP = 2**26


@cache
def reuse_freed_memory() -> None:
    """glibc would hand each large array back to the system.

    Faulting it in again costs three times a frame's colour conversion, or a third of a CPU step.
    """
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(_TRIM_THRESHOLD, 2**30)
        set_option(_MMAP_THRESHOLD, 2**30)
        set_option(_TOP_PAD, _THREAD_HEAP)
