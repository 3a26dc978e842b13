"""Lanes: independent pieces of work side by side in threads, each with its share of the cores.

Decoding, Python and a model then overlap, where one piece at a time would leave a core idle.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import threadpool_limits

Piece = TypeVar("Piece")
Result = TypeVar("Result")

CORES = cpu_count()
# A model gains little from more than four threads, and each lane holds some frames.
LANES = min(CORES, max(CORES // 4, 2), 8)
REPORT_SECONDS = 0.1


class _Abandoned(Exception):
    """Another lane has failed, or the caller has."""


def in_lanes(
    work: Callable[[Piece, Callable[[float], None]], Result],
    pieces: Sequence[Piece],
    on_progress: Callable[[float], None],
) -> list[Result]:
    """`work` says how much of its piece is done. `on_progress` gets the sum, on the caller's own thread.

    An exception from either ends all the work.
    """
    done, is_over = [0.0] * len(pieces), threading.Event()

    def run(number: int) -> Result:
        def report(amount: float) -> None:
            if is_over.is_set():
                raise _Abandoned
            done[number] = amount

        report(0)
        return work(pieces[number], report)

    # NumPy's idle threads spin, and would take the cores from the models.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(LANES) as pool:
        futures = [pool.submit(run, number) for number in range(len(pieces))]
        try:
            while True:
                ended, running = wait(futures, REPORT_SECONDS, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
                on_progress(sum(done))
                if not running:
                    return [future.result() for future in futures]
        finally:
            is_over.set()
