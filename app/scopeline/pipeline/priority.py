"""Lets the picture have the processor first."""

import ctypes
import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_NICENESS, _BELOW_NORMAL = 5, -1
_HAND_OVER_S = 0.0005


def yield_to_video() -> None:
    """Lower the calling thread's priority, and on Linux that of the threads it starts."""
    if sys.platform == "linux":
        thread = threading.get_native_id()
        os.setpriority(os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + _NICENESS)
    elif sys.platform == "win32":
        this_thread = ctypes.c_void_p(-2)  # What GetCurrentThread always returns.
        ctypes.windll.kernel32.SetThreadPriority(this_thread, _BELOW_NORMAL)


@contextmanager
def without_long_pauses() -> Iterator[None]:
    """Python would let one thread keep the GIL for 5 ms, and stop them all to collect garbage."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_HAND_OVER_S)
    gc.freeze()  # Collections then pass over all that was loaded.
    try:
        yield
    finally:
        gc.unfreeze()
        sys.setswitchinterval(usual)
