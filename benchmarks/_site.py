"""A throw-away site for a benchmark, and its commands as processes on loopback."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import django
import httpx
import psutil

from deskround.services import ignore_servers

T = TypeVar("T")
PATIENCE_SECONDS = 900


@contextmanager
def empty_site() -> Iterator[None]:
    """Embedded, or on the servers that `python -m tests.stack.servers` names. Never on a real site's."""
    with tempfile.TemporaryDirectory() as folder:
        ignore_servers()
        os.environ.update(DESKROUND_DATA=folder, DJANGO_SETTINGS_MODULE="deskround.settings")
        for name in [name for name in os.environ if name.startswith("THROWAWAY_")]:
            os.environ[name.removeprefix("THROWAWAY_")] = os.environ[name]
        django.setup()
        from deskround.site_state import migrate

        migrate()
        yield


@contextmanager
def running(*arguments: str, core: int | None = None) -> Iterator[psutil.Process]:
    pin = None if core is None else lambda: os.sched_setaffinity(0, [core])
    command = [sys.executable, "-m", "deskround", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=pin) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


@contextmanager
def serving(*arguments: str) -> Iterator[tuple[str, psutil.Process]]:
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with running(*arguments, "--host", "127.0.0.1", "--port", str(port)) as process:
        wait_for(lambda: is_answering(url))
        time.sleep(10)  # Other processes are still starting, on the same cores.
        yield url, process


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])


def is_answering(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/healthz", timeout=60).is_success
    return False


def wait_for(condition: Callable[[], T]) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("The site did not get there.")
        time.sleep(0.2)
    return result
