"""A call into FFmpeg cannot be interrupted, so a worker can ask to be ended when one hangs."""

import faulthandler
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import ParamSpec, TypeVar

import av

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_most_seconds = 0.0
_lock = threading.Lock()
_deadlines: dict[int, float] = {}  # by thread


def end_process_after(seconds: float) -> None:
    """For a process on Unix. The kernel ends it, so Python's lock is no matter."""
    global _most_seconds
    _most_seconds = seconds
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    faulthandler.register(signal.SIGALRM, file=2, chain=True)


def watched(call: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    if not _most_seconds:
        return call(*args, **kwargs)
    _set_deadline(time.monotonic() + _most_seconds)
    try:
        return call(*args, **kwargs)
    finally:
        _set_deadline(None)


def _set_deadline(deadline: float | None) -> None:
    """A process has one timer, which follows the earliest deadline of its threads."""
    with _lock:
        _deadlines.pop(threading.get_ident(), None)
        if deadline:
            _deadlines[threading.get_ident()] = deadline
        left = max(min(_deadlines.values()) - time.monotonic(), 1e-3) if _deadlines else 0
        signal.setitimer(signal.ITIMER_REAL, left)


def packets_of(container: av.container.InputContainer, *streams: av.stream.Stream) -> Iterator[av.Packet]:
    """Of every stream, if none is given."""
    packets = container.demux(*streams)
    while (packet := watched(lambda: next(packets, None))) is not None:
        yield packet
