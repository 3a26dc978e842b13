"""The web server's connections to PostgreSQL, when they begin and when a query fails."""

import subprocess
import sys

import psycopg
import pytest
from websockets.exceptions import ConnectionClosed

from deskround.postgresql.base import WRITERS_LOCK
from tests.live.server import Server, guarded_environment, listen, lone_teacher, make_lesson, session_cookie
from tests.stack.servers import new_site

# As the scheduler's thread of `serve` can be, when the web server starts.
CONNECTING_AS_THE_POOL_BEGINS = """
import threading, django, psycopg
from django.db import connection, transaction
from deskround.server import warm_application

def connect_late(connect=psycopg.connect, **parameters):
    psycopg.connect = connect
    warm_application()
    return connect(**parameters)

def write_twice():
    for _ in range(2):
        with transaction.atomic():
            print("pooled" if connection.pool else "own")
        connection.close()

django.setup()
psycopg.connect = connect_late
write_twice()
threading.Thread(target=write_twice).start()
"""


def test_a_thread_that_is_connecting_as_the_pool_begins_keeps_its_own_connections(stack, tmp_path):
    site = {"DESKROUND_DATA": str(tmp_path / "data"), "DJANGO_SETTINGS_MODULE": "deskround.settings"}
    environment = {**guarded_environment(tmp_path), **new_site(stack.environment()), **site}
    command = [sys.executable, "-c", CONNECTING_AS_THE_POOL_BEGINS]
    ended = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert ended.stdout.split() == ["own", "own", "pooled", "pooled"], ended.stderr


@pytest.fixture
def server(stack, tmp_path):
    """It gives up on a lock sooner than a site's does."""
    site = new_site(stack.environment())
    site["DESKROUND_DATABASE_URL"] += "?options=-c%20lock_timeout%3D3s"
    with Server(tmp_path, "web", environment=site) as started:
        yield started


def other_session(server):
    return psycopg.connect(server.environment["DESKROUND_DATABASE_URL"])


def test_a_request_that_gave_up_waiting_to_write_spoils_no_later_one(server):
    api, room = lone_teacher(server), {"name": "Room", "width": 8, "depth": 6}
    with other_session(server) as writer:
        writer.execute("SELECT pg_advisory_xact_lock(%s)", [WRITERS_LOCK])
        assert api.http.post("/api/rooms/", json=room).status_code == 503
    assert [api.http.get("/api/rooms/").status_code for _ in range(20)] == [200] * 20
    assert api("POST", "rooms/", room)["name"] == "Room"


def test_progress_that_cannot_be_read_ends_so_that_the_page_asks_again(server):
    lesson = make_lesson(lone_teacher(server), room={"width": 8, "depth": 6})
    session = session_cookie(server)
    with listen(server, lesson, session) as progress:
        assert progress.recv(60) == '{"jobs": []}'
        with other_session(server) as rewriter:
            rewriter.execute("LOCK TABLE classroom_job")
            with pytest.raises(ConnectionClosed):
                progress.recv(60)
    with listen(server, lesson, session) as progress:
        assert progress.recv(60) == '{"jobs": []}'
