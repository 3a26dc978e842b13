"""Gives back the memory that the models worked in, so that one stage's peak is not added to the next's."""

import ctypes
import platform
import threading
from typing import Protocol
from weakref import WeakSet


class HoldsWorkingMemory(Protocol):
    def release_memory(self) -> None: ...


holders: WeakSet[HoldsWorkingMemory] = WeakSet()
_lock = threading.Lock()


def release_working_memory() -> None:
    with _lock:
        for holder in list(holders):
            holder.release_memory()
    if platform.libc_ver()[0] == "glibc":
        # It keeps what each thread has freed.
        ctypes.CDLL(None).malloc_trim(0)
