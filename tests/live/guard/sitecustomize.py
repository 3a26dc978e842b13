"""Loaded into every process of a test server: refuses outside connections, and lets a test hold a scan."""

import os
import sys

import held_scans

LOCAL = {"127.0.0.1", "::1", "localhost", "", None}


def refuse_outside(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in LOCAL and not str(host).startswith("127."):
        with open(os.environ["OUTSIDE_CONNECTIONS"], "a") as log:  # noqa: PTH123
            print(host, file=log)
        raise OSError(f"this test allows no connection to {host}")


sys.addaudithook(refuse_outside)
sys.meta_path.insert(0, held_scans.Finder)
