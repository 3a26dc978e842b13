import os
import signal
import subprocess
import sys
import threading

import pytest

from reid.lanes import LANES, in_lanes


def test_results_keep_their_order_and_progress_comes_on_the_callers_thread():
    heard = []

    def work(piece, report):
        report(1)
        return piece**2

    assert in_lanes(work, range(9), lambda done: heard.append((done, threading.get_ident()))) == [
        piece**2 for piece in range(9)
    ]
    assert heard[-1][0] == 9
    assert {thread for _, thread in heard} == {threading.get_ident()}


@pytest.mark.parametrize("fails", ["a lane", "the caller"])
def test_a_failure_ends_work_that_would_never_end(fails):
    def work(piece, report):
        if fails == "a lane" and piece == 0:
            raise KeyError
        while True:
            report(0)

    def on_progress(done):
        if fails == "the caller":
            raise KeyError

    with pytest.raises(KeyError):
        in_lanes(work, range(LANES + 2), on_progress)


@pytest.mark.skipif(os.name != "posix", reason="It needs SIGALRM.")
def test_a_hang_in_one_thread_ends_a_worker_though_another_goes_on_decoding():
    worker = """
import threading, time
from reid.video import stalls
stalls.end_process_after(1)
threading.Thread(target=stalls.watched, args=[time.sleep, 600]).start()
while True:
    stalls.watched(time.sleep, 0.01)
"""
    assert (
        subprocess.run([sys.executable, "-c", worker], capture_output=True, timeout=120).returncode
        == -signal.SIGALRM
    )
