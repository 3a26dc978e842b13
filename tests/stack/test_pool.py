"""The web server's pool of connections to PostgreSQL."""

import subprocess
import sys

import psycopg

from deskround.postgresql.base import WRITERS_LOCK
from tests.live.server import Server, guarded_environment, lone_teacher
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


def test_a_request_that_gave_up_waiting_to_write_spoils_no_later_one(stack, tmp_path):
    site = new_site(stack.environment())
    url = site["DESKROUND_DATABASE_URL"]
    impatient = {**site, "DESKROUND_DATABASE_URL": f"{url}?options=-c%20lock_timeout%3D3s"}
    with Server(tmp_path, "web", environment=impatient) as server:
        api, room = lone_teacher(server), {"name": "Room", "width": 8, "depth": 6}
        with psycopg.connect(url) as other_writer:
            other_writer.execute("SELECT pg_advisory_xact_lock(%s)", [WRITERS_LOCK])
            assert api.http.post("/api/rooms/", json=room).status_code == 503
        assert [api.http.get("/api/rooms/").status_code for _ in range(20)] == [200] * 20
        assert api("POST", "rooms/", room)["name"] == "Room"
