"""The commands that work on a site's data folder."""

import sys
from pathlib import Path

import click

from analytics.errors import InputError
from deskround.data_folder import DEMO_FOLDER, SITE_FOLDER

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

port_option = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
data_option = click.option(
    "--data",
    type=FOLDER,
    default=SITE_FOLDER,
    envvar="DESKROUND_DATA",
    show_default=True,
    help="Holds all the site's data.",
)


@click.command()
@port_option
@data_option
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 opens the site to the network.")
@click.option("--certificate", type=FILE, help="A PEM certificate, to serve HTTPS.")
@click.option("--private-key", type=FILE, help="The certificate's key, if it is in another file.")
@click.option(
    "--video-python",
    type=FILE,
    envvar="DESKROUND_VIDEO_PYTHON",
    help="Another environment's Python, for the video and research workers.",
)
@click.option("--no-video-workers", is_flag=True, help="Leave those two queues to `deskround worker`.")
def serve(
    port: int,
    data: Path,
    host: str,
    certificate: Path | None,
    private_key: Path | None,
    video_python: Path | None,
    no_video_workers: bool,
) -> None:
    """Run the site: the web server and its workers."""
    from deskround import server

    def announce(url: str) -> None:
        from django.conf import settings

        from classroom.accounts.links import first_admin_path
        from classroom.accounts.models import User

        click.echo(f"Deskround is at {url}/ with its data in {settings.DATA_FOLDER}. Ctrl-C stops it.")
        if not User.objects.exists():
            click.echo(f"Make the first admin at {url}{first_admin_path()}")
        if not (settings.IS_LOOPBACK_ONLY or settings.SESSION_COOKIE_SECURE):
            click.echo("Without --certificate, what crosses the network is not encrypted.")

    # Not resolved: a virtual environment's Python is a link to one that lacks its packages.
    python = str(video_python.absolute()) if video_python else sys.executable
    address = server.Address(host, port, certificate, private_key)
    server.serve(data, address, announce, None if no_video_workers else python)


@click.command()
@click.argument("queue")
@data_option
def worker(queue: str, data: Path) -> None:
    """Do the jobs of one queue, beside `serve --no-video-workers` on the same machine."""
    _open_site(data)
    from deskround.worker import work_alone

    work_alone(queue)


@click.command()
@port_option
@click.option("--data", type=FOLDER, default=DEMO_FOLDER, show_default=True, help="Holds the demo's data.")
def demo(port: int, data: Path) -> None:
    """Serve a simulated school, with a sign-in for each role."""
    from deskround import server

    def announce(url: str) -> None:
        from deskround.demo import open_demo

        click.echo("Preparing the simulated school...", err=True)
        sign_ins = open_demo()
        click.echo(f"The simulated school is at {url}/ and Ctrl-C stops it. Sign in as:")
        for username, password in sign_ins.items():
            click.echo(f"  {username:<10}  password: {password}")

    server.serve(data, server.Address("127.0.0.1", port), announce)


@click.command("reset-link")
@click.argument("username")
@data_option
def reset_link(username: str, data: Path) -> None:
    """Print a one-time link that sets a user's password, for when no admin can sign in."""
    _open_site(data)
    from classroom.accounts.links import issue_link
    from classroom.accounts.models import User

    users = {user.username: user for user in User.objects.filter(is_active=True)}
    if (user := users.get(User.normalize_username(username))) is None:
        raise InputError(f"No user {username} can sign in. The users are: {', '.join(users)}.")
    click.echo(f"Open this path on the site: {issue_link(user)}")


@click.command("add-model")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--name", help="What the site calls it. By default, the folder's or the file's name.")
@data_option
def add_model(path: Path, name: str | None, data: Path) -> None:
    """Copy a folder with an ONNX model, or an AGW checkpoint, into a site."""
    _open_site(data)
    from classroom.research.bringing import bring_model

    embedder = bring_model(path, ((name or "").strip() or path.resolve().name)[:100])
    click.echo(f"Added {embedder}. An admin can choose it under Studies, and a researcher for a study.")


def _open_site(data: Path) -> None:
    from deskround import server

    if not (data.expanduser() / "deskround.sqlite3").exists():
        raise InputError(f"{data} holds no site. Give the folder that `serve` uses with --data.")
    server.use_folder(data)


COMMANDS = [demo, serve, worker, reset_link, add_model]
