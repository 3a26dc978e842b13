"""Serves a site. Django is imported only once its environment is in place."""

import gc
import importlib
import ipaddress
import multiprocessing
import os
import signal
import socket
import ssl
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil
import uvicorn
from django.conf import settings
from django.db import connection, connections
from uvicorn.supervisors import Multiprocess

from analytics.errors import InputError
from deskround.opening import sole_use, use_folder


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    certificate: Path | None = None
    private_key: Path | None = None

    @property
    def names(self) -> list[str]:
        """What a browser may call this server, the most useful first."""
        if self.host not in ("0.0.0.0", "::"):
            return [_as_url_host(self.host)]
        cards = (card for cards in psutil.net_if_addrs().values() for card in cards)
        families = {socket.AF_INET, socket.AF_INET6} if self.host == "::" else {socket.AF_INET}
        numbers = [ipaddress.ip_address(card.address) for card in cards if card.family in families]
        reachable = [
            _as_url_host(str(each)) for each in numbers if not (each.is_loopback or each.is_link_local)
        ]
        return [*reachable, socket.gethostname(), f"{socket.gethostname()}.local"]

    def url(self, port: int) -> str:
        if settings.SECURE_SSL_REDIRECT and not self.certificate:
            return f"https://{os.environ['DESKROUND_ALLOWED_HOSTS'].partition(',')[0]}"  # That of the proxy.
        return f"{'https' if self.certificate else 'http'}://{self.names[0]}:{port}"


def serve(
    folder: Path,
    address: Address,
    prepare: Callable[[str], None],
    processes: int = 1,
    video_python: str | None = sys.executable,
) -> None:
    """`prepare` gets the site's URL once the workers run, just before the first request is answered."""
    if video_python not in (None, sys.executable):
        _check_python(str(video_python))
    with _opened(folder, address) as listener, sole_use():
        from deskround.site_state import migrate
        from deskround.supervisor import workers_running

        migrate()
        with workers_running(video_python):
            prepare(address.url(listener.getsockname()[1]))
            _answer(address, listener, processes)


def serve_pages(folder: Path, address: Address, prepare: Callable[[str], None], processes: int) -> None:
    """With the workers and the scheduler elsewhere."""
    with _opened(folder, address) as listener, sole_use():
        from classroom.jobs.leases import renewing
        from classroom.privacy.hosts import tidy_this_host
        from deskround.site_state import migrate

        migrate()
        prepare(address.url(listener.getsockname()[1]))
        with renewing(tidy_this_host):
            _answer(address, listener, processes)


def warm_application() -> Any:
    from deskround.asgi import application

    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _pool_connections()
    # The collector would otherwise walk every imported module, and stall a page for 0.2 s.
    importlib.import_module(settings.ROOT_URLCONF)
    gc.freeze()
    gc.set_threshold(20_000)  # A page makes tens of thousands of objects that are soon gone.
    return application


def _pool_connections() -> None:
    """Each request has a new thread, and a new connection to PostgreSQL would add a sixth to its cost."""
    from frontend.middleware import MOST_AT_ONCE

    if connection.vendor == "postgresql":
        sizes = {"min_size": 1, "max_size": MOST_AT_ONCE + 4}
        pool, unpooled = {**sizes, "timeout": 10, "reconnect_timeout": 3}, connection.settings_dict
        # A copy, for threads to come: the scheduler's may be halfway through connecting.
        connections.settings[connection.alias] = unpooled | {"OPTIONS": unpooled["OPTIONS"] | {"pool": pool}}


def _exit_with_parent() -> None:
    """A process that outlived a killed server would keep its port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


@contextmanager
def _opened(folder: Path, address: Address) -> Iterator[socket.socket]:
    hosts = [os.environ.get("DESKROUND_ALLOWED_HOSTS", ""), *address.names]
    os.environ["DESKROUND_ALLOWED_HOSTS"] = ",".join(filter(None, hosts))
    if address.certificate:
        os.environ["DESKROUND_HTTPS"] = "true"
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(address.certificate, address.private_key)
        except OSError as error:
            raise InputError(f"{address.certificate} is no PEM certificate with its key: {error}") from None
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with suppress(KeyboardInterrupt), _listen(address) as listener:
        use_folder(folder)
        yield listener


def _answer(address: Address, listener: socket.socket, processes: int) -> None:
    config = uvicorn.Config(
        f"{__name__}:{warm_application.__name__}",
        factory=True,
        workers=processes,
        ssl_certfile=address.certificate,
        ssl_keyfile=address.private_key,
        forwarded_allow_ips=os.environ.get("DESKROUND_PROXIES") or None,
        lifespan="off",
        log_config=None,
        timeout_graceful_shutdown=3,
        timeout_worker_healthcheck=60,
    )
    if processes == 1:
        uvicorn.Server(config).run(sockets=[listener])
    else:
        Multiprocess(config, sockets=[listener]).run()


def _check_python(python: str) -> None:
    question = "import deskround.worker, importlib.metadata as m; print(m.version('deskround'))"
    try:
        answer = subprocess.run([python, "-P", "-c", question], capture_output=True, stdin=subprocess.DEVNULL)
    except OSError as error:
        raise InputError(f"{python} cannot be run: {error.strerror}. Give --video-python a Python.") from None
    if answer.stdout.split()[-1:] != [version("deskround").encode()]:
        raise InputError(
            f"{python} does not have Deskround {version('deskround')}. Install that in its environment, or "
            "give another --video-python."
        )


def _listen(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(
            (address.host, address.port), family=family, dualstack_ipv6=address.host == "::"
        )
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(
            f"Cannot listen on {address.host}:{address.port}: {reason}. Choose another --port or --host."
        ) from None


def _as_url_host(host: str) -> str:
    return f"[{host}]" if ":" in host else host
