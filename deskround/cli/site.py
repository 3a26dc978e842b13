"""The commands that run a site, whole or a part at a time."""

import os
import signal
import sys
import threading
from pathlib import Path

import click

from deskround.cli.options import FILE, FOLDER, data_option, explaining_servers, open_site
from deskround.data_folder import DEMO_FOLDER

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, envvar="DESKROUND_LISTEN_PORT", show_default=True
)
host_option = click.option(
    "--host",
    default="127.0.0.1",
    envvar="DESKROUND_LISTEN_HOST",
    show_default=True,
    help="0.0.0.0 opens the site to the network.",
)
certificate_option = click.option("--certificate", type=FILE, help="A PEM certificate, to serve HTTPS.")
key_option = click.option("--private-key", type=FILE, help="The certificate's key, if it is in another file.")
processes_option = click.option(
    "--processes",
    type=click.IntRange(1, 64),
    default=2,
    envvar="DESKROUND_WEB_PROCESSES",
    show_default=True,
    help="Those that answer pages. Each can keep a core busy.",
)
alive_option = click.option(
    "--alive-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Touched at each heartbeat, for a health check.",
)


@click.command()
@port_option
@data_option
@host_option
@certificate_option
@key_option
@processes_option
@click.option(
    "--video-python",
    type=FILE,
    envvar="DESKROUND_VIDEO_PYTHON",
    help="Another environment's Python, for the video and research workers.",
)
@click.option("--no-video-workers", is_flag=True, help="Leave those two queues to `deskround worker`.")
@explaining_servers()
def serve(
    port: int,
    data: Path,
    host: str,
    certificate: Path | None,
    private_key: Path | None,
    processes: int,
    video_python: Path | None,
    no_video_workers: bool,
) -> None:
    """Run the site: the web server and its workers."""
    from deskround import server

    # Not resolved: a virtual environment's Python is a link to one that lacks its packages.
    python = str(video_python.absolute()) if video_python else sys.executable
    address = server.Address(host, port, certificate, private_key)
    server.serve(data, address, _announce, processes, None if no_video_workers else python)


@click.command()
@port_option
@data_option
@host_option
@certificate_option
@key_option
@processes_option
@explaining_servers()
def web(
    port: int, data: Path, host: str, certificate: Path | None, private_key: Path | None, processes: int
) -> None:
    """Run the web server alone, beside `scheduler` and a `worker` for each queue."""
    from deskround import server

    server.serve_pages(data, server.Address(host, port, certificate, private_key), _announce, processes)


@click.command()
@click.argument("queue")
@data_option
@alive_option
@explaining_servers()
def worker(queue: str, data: Path, alive_file: Path | None) -> None:
    """Do the jobs of one queue: quick, video or research."""
    open_site(data)
    from deskround.site_state import check_ready
    from deskround.worker import work_alone

    check_ready()
    work_alone(queue, alive_file)


@click.command()
@data_option
@alive_option
@explaining_servers()
def scheduler(data: Path, alive_file: Path | None) -> None:
    """Recover lost jobs, finish erasures and enforce retention. `serve` does this by itself."""
    open_site(data)
    from classroom.jobs.sweeper import release
    from deskround.scheduler import keep_house
    from deskround.site_state import check_ready

    check_ready()
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    click.echo("Keeping house. Ctrl-C stops it.")
    keep_house(stopping, alive_file=alive_file)
    release(os.getpid())


@click.command()
@port_option
@click.option("--data", type=FOLDER, default=DEMO_FOLDER, show_default=True, help="Holds the demo's data.")
def demo(port: int, data: Path) -> None:
    """Serve a simulated school, with a sign-in for each role."""
    from deskround import server, services

    services.ignore_servers()

    def announce(url: str) -> None:
        from deskround.demo import open_demo

        click.echo("Preparing the simulated school...", err=True)
        sign_ins = open_demo()
        click.echo(f"The simulated school is at {url}/ and Ctrl-C stops it. Sign in as:")
        for username, password in sign_ins.items():
            click.echo(f"  {username:<10}  password: {password}")

    server.serve(data, server.Address("127.0.0.1", port), announce)


def _announce(url: str) -> None:
    from django.conf import settings

    from classroom.models.accounts import User
    from classroom.school.accounts.links import first_admin_path

    click.echo(f"Deskround is at {url}/ with its data in {settings.DATA_FOLDER}. Ctrl-C stops it.")
    if not User.objects.exists():
        click.echo(f"Make the first admin at {url}{first_admin_path()}")
    if not (settings.IS_LOOPBACK_ONLY or settings.SESSION_COOKIE_SECURE):
        click.echo("Without --certificate or a proxy for HTTPS, what crosses the network is not encrypted.")


COMMANDS = [demo, serve, web, worker, scheduler]
