"""The services of docker-compose.yml as processes, each with a folder of its own, as on separate hosts."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg

from tests.live.server import CHECKOUT, free_port, guarded_environment, wait_for

LEASE_SECONDS = 15


def compose(*arguments, **variables):
    command = ["docker-compose", "--env-file", os.devnull, "--profile", "gpu", *arguments]
    environment = {"PATH": os.environ["PATH"], "DESKROUND_TIME_ZONE": "Europe/Copenhagen", **variables}
    return subprocess.run(command, cwd=CHECKOUT, env=environment, capture_output=True, text=True)


def compose_services(**variables):
    printed = compose("config", "--format", "json", "--no-env-resolution", **variables)
    assert printed.returncode == 0, printed.stderr
    return json.loads(printed.stdout)["services"]


class Service:
    def __init__(self, folder, definition, environment):
        self.folder, self.definition, self.data = folder, definition, folder / "data"
        self.command, self.process = definition["command"], None
        own = {**definition["environment"], **environment, "DESKROUND_DATA": str(self.data)}
        self.environment = {**guarded_environment(folder), "DESKROUND_WEB_PROCESSES": "", **own}
        folder.mkdir()

    def start(self):
        (self.folder / "alive").unlink(missing_ok=True)
        with (self.folder / "output").open("a") as output:
            self.process = subprocess.Popen(
                self.command,
                env=self.environment,
                cwd=self.folder,
                stdout=output,
                stderr=output,
                process_group=0,
            )

    def is_healthy(self):
        _shell, test = self.definition["healthcheck"]["test"]
        check = ["sh", "-c", test.replace("$$", "$")]
        return (
            subprocess.run(check, env=self.environment, cwd=self.folder, capture_output=True).returncode == 0
        )

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, 9)

    @property
    def output(self):
        return (self.folder / "output").read_text()

    @property
    def is_frozen(self):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.process.pid).status() == psutil.STATUS_STOPPED


class Deployment:
    def __init__(self, folder, definitions, site):
        self.folder, self.definitions, self.faults, self.services = folder, definitions, folder / "faults", {}
        port = free_port()
        self.url, self.restarts = f"http://127.0.0.1:{port}", []
        self.environment = {
            **site,
            "DESKROUND_LISTEN_HOST": "127.0.0.1",
            "DESKROUND_LISTEN_PORT": str(port),
            "DESKROUND_LEASE_SECONDS": str(LEASE_SECONDS),
            "FAULTS": str(self.faults),
            "SCAN_HOLDS": str(folder / "scan-holds"),
        }
        self.faults.mkdir()
        self._stopping = threading.Event()
        self._restarter = threading.Thread(target=self._restart_the_dead, daemon=True)
        self._restarter.start()

    def up(self, *names, sabotaged=False):
        """A name like `video.2` is a further replica."""
        for name in names:
            service = Service(self.folder / name, self.definitions[name.partition(".")[0]], self.environment)
            if sabotaged:
                service.command = [
                    sys.executable,
                    Path(__file__).with_name("saboteur.py"),
                    *service.command[1:],
                ]
            service.start()
            self.services[name] = service
        self.wait_until_healthy()

    def wait_until_healthy(self):
        for name, service in list(self.services.items()):
            wait_for(service.is_healthy, f"{name} to be healthy")

    def down(self):
        """Each service's exit status."""
        self._stopping.set()
        self._restarter.join()
        for service in self.services.values():
            service.process.terminate()
        try:
            return {name: service.process.wait(60) for name, service in self.services.items()}
        finally:
            for service in self.services.values():
                service.kill()

    def sql(self, query, *parameters):
        with psycopg.connect(self.environment["DESKROUND_DATABASE_URL"]) as database:
            return database.execute(query, parameters).fetchall()

    def _restart_the_dead(self):
        while not self._stopping.wait(0.2):
            for name, service in list(self.services.items()):
                if service.process.poll() is not None:
                    self.restarts.append(name)
                    service.start()
