"""Throw-away PostgreSQL, Redis and S3 servers on loopback, from the programs on PATH.

`python -m tests.stack.servers COMMAND...` runs a command beside them, and names them in THROWAWAY_ variables.
"""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import boto3
import httpx
import psycopg
import redis

from tests.live.server import free_port, wait_for

# PostgreSQL refuses to run as root.
UNPRIVILEGED = {"user": "nobody", "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


class Program:
    stop_signal = signal.SIGTERM

    def __init__(self, folder):
        self.folder, self.port, self.password = folder, free_port(), secrets.token_hex(16)
        self.options, self.process = {}, None
        folder.mkdir()

    def start(self):
        log = self.folder.with_suffix(".log")
        with log.open("a") as output:
            self.process = subprocess.Popen(
                self.command(), stdout=output, stderr=output, cwd=self.folder, **self.options
            )

        def is_up():
            assert self.process.poll() is None, log.read_text()
            with suppress(psycopg.OperationalError, redis.ConnectionError, httpx.TransportError):
                return self.answers()

        wait_for(is_up, type(self).__name__)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(60)


class Postgres(Program):
    program, stop_signal = ("postgres",), signal.SIGINT

    def __init__(self, folder):
        super().__init__(folder)
        self.options = UNPRIVILEGED
        if UNPRIVILEGED:
            shutil.chown(folder, "nobody")
        (folder / "password").write_text(self.password)
        (folder / "password").chmod(0o644)
        initdb = ["initdb", "data", "-U", "postgres", "-A", "scram-sha-256", "--pwfile=password", "--no-sync"]
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en"]
        subprocess.run([*initdb, *locale], check=True, stdout=subprocess.DEVNULL, cwd=folder, **UNPRIVILEGED)

    def command(self):
        return [*self.program, "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]

    def url(self, name="postgres"):
        return f"postgresql://postgres:{self.password}@127.0.0.1:{self.port}/{name}"

    def answers(self):
        with psycopg.connect(self.url()):
            return True


class Redis(Program):
    def __init__(self, folder):
        super().__init__(folder)
        self.program = ["redis-server", "--save", "", "--requirepass", self.password]

    def command(self):
        return [*self.program, "--bind", "127.0.0.1", "--port", str(self.port)]

    def url(self):
        return f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    def answers(self):
        with redis.from_url(self.url()) as client:
            return client.ping()


class S3(Program):
    stop_signal = signal.SIGKILL

    def command(self):
        quiet = dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off")
        keys = {"MINIO_ROOT_USER": "deskround", "MINIO_ROOT_PASSWORD": self.password}
        self.options = {"env": {"PATH": os.environ["PATH"], "HOME": str(self.folder), **quiet, **keys}}
        return ["minio", "server", "data", "--address", f"127.0.0.1:{self.port}"]

    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def answers(self):
        return httpx.get(f"{self.url()}/minio/health/cluster").is_success


class Servers:
    def __init__(self, folder):
        self.postgres, self.redis, self.s3 = (
            Postgres(folder / "pg"),
            Redis(folder / "redis"),
            S3(folder / "s3"),
        )

    def environment(self):
        return {
            "DESKROUND_DATABASE_URL": self.postgres.url(),
            "DESKROUND_BROKER_URL": self.redis.url(),
            "DESKROUND_S3_BUCKET": "deskround",
            "DESKROUND_S3_ENDPOINT": self.s3.url(),
            "DESKROUND_S3_ACCESS_KEY": "deskround",
            "DESKROUND_S3_SECRET_KEY": self.s3.password,
        }


def throwaway():
    """The variables of the servers that this process was started beside, if any."""
    return {name.removeprefix("THROWAWAY_"): os.environ[name] for name in os.environ if "THROWAWAY_" in name}


def stored_files(environment, data):
    """By name, the content of each file in a site's folder, and in any bucket and tables."""
    files = {}
    for path in data.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            files[path.relative_to(data).as_posix()] = path.read_bytes()
    if prefix := environment.get("DESKROUND_S3_BUCKET", "").partition("/")[2]:
        for each in bucket_of(environment).objects.filter(Prefix=f"{prefix}/"):
            files[each.key.removeprefix(f"{prefix}/")] = each.get()["Body"].read()
    if url := environment.get("DESKROUND_DATABASE_URL"):
        with psycopg.connect(url) as database:
            files |= table_files(database.cursor())
    return files


def table_files(cursor):
    cursor.execute("CHECKPOINT")
    cursor.execute(
        "SELECT relname, pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class "
        "WHERE relkind IN ('r', 'i', 't') AND (oid >= 16384 OR relname = 'pg_statistic')"
    )
    return dict(cursor.fetchall())


def bucket_of(environment):
    keys = [environment[f"DESKROUND_S3_{name}_KEY"] for name in ("ACCESS", "SECRET")]
    session = boto3.Session(*keys, region_name="us-east-1")
    return session.resource("s3", endpoint_url=environment["DESKROUND_S3_ENDPOINT"]).Bucket("deskround")


def new_site(environment):
    """Variables for an empty site on these servers. A message that strays between two sites is harmless."""
    name, url = f"site_{secrets.token_hex(4)}", environment["DESKROUND_DATABASE_URL"]
    with psycopg.connect(url, autocommit=True) as database:
        database.execute(f"CREATE DATABASE {name}")
    # Each process of a test run has one site at a time.
    number = 1 + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    return {
        **environment,
        "DESKROUND_DATABASE_URL": f"{url.rpartition('/')[0]}/{name}",
        "DESKROUND_BROKER_URL": f"{environment['DESKROUND_BROKER_URL'].rpartition('/')[0]}/{number}",
        "DESKROUND_S3_BUCKET": f"deskround/{name}",
    }


@contextmanager
def running(prepare=lambda servers: None):
    with tempfile.TemporaryDirectory(prefix="deskround-servers-") as folder, ExitStack() as stack:
        Path(folder).chmod(0o711)
        prepare(servers := Servers(Path(folder)))
        for program in (servers.postgres, servers.redis, servers.s3):
            program.start()
            stack.callback(program.stop)
        bucket_of(servers.environment()).create()
        yield servers


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with running() as started:
        named = {f"THROWAWAY_{name}": value for name, value in started.environment().items()}
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | named).returncode)
