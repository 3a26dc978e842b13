"""Runs work in a copy of this process, which dies if it takes more memory or processor time than given."""

import multiprocessing
import os
import resource
from concurrent.futures import ThreadPoolExecutor

import psutil
from django.db import connections

# For work that waits, and so uses no processor time.
GIVE_UP_SECONDS = 120


def _in_new_thread(work):
    """PyAV keeps a scaler for each thread, and a copied one waits for ever for its own threads."""
    shared = connections["default"]
    shared.inc_thread_sharing()
    with ThreadPoolExecutor(1, initializer=connections.__setitem__, initargs=("default", shared)) as thread:
        return thread.submit(work).result()


def capped(work, *, megabytes, seconds):
    """What `work` returns. The memory is on top of what the process holds already."""
    context = multiprocessing.get_context("fork")
    results, sender = context.Pipe(duplex=False)

    def run():
        # A decoder holds frames for each core that it sees.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        before = psutil.Process().memory_info()
        for limit, most in [
            (resource.RLIMIT_DATA, before.data + megabytes * 10**6),
            (resource.RLIMIT_CPU, seconds),
            (resource.RLIMIT_CORE, 0),
        ]:
            resource.setrlimit(limit, (most, most))
        result = _in_new_thread(work)
        used = resource.getrusage(resource.RUSAGE_SELF)
        sender.send((result, used.ru_utime + used.ru_stime, (used.ru_maxrss * 1024 - before.rss) / 10**6))

    child = context.Process(target=run)
    child.start()
    sender.close()
    try:
        assert results.poll(GIVE_UP_SECONDS), "The work hangs."
        result, took, peak = results.recv()
    except EOFError:
        child.join()
        raise AssertionError(f"Over {megabytes} MB or {seconds} s, or a crash: {child.exitcode}") from None
    finally:
        child.kill()
        child.join()
    print(f"{took:.1f} processor seconds, and {peak:.0f} MB at most")
    return result
