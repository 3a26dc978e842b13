"""The options of `track`. Its work is in `track_run`, loaded on demand."""

from pathlib import Path

import click

from deskround.cli.options import FILE, FOLDER


@click.command()
@click.argument("video", type=FILE)
@click.option(
    "--out",
    type=FOLDER,
    required=True,
    help="Where to write tracks.csv, seats.csv and report.html.",
)
@click.option("--enrol", type=FILE, metavar="CSV", help="Who is who: person,time,left,top,width,height.")
@click.option(
    "--floor",
    type=FILE,
    metavar="CSV",
    help="Four or more floor points: image_x,image_y,x,y. Without them, the camera is estimated.",
)
@click.option(
    "--teacher-height", type=float, metavar="METRES", help="Fixes the scale of an estimated camera."
)
@click.option(
    "--seats", type=FILE, metavar="CSV", help="Name people by the seating chart: student,x,y in metres."
)
@click.option("--ignore", type=FILE, metavar="CSV", help="Areas such as a mirror: left,top,width,height.")
@click.option("--preview", is_flag=True, help="Also write preview.mp4, with the names drawn in.")
@click.option(
    "--posture/--no-posture",
    default=True,
    envvar="DESKROUND_POSTURE",
    show_envvar=True,
    help="Whether to read named people's posture. On by default.",
)
def track(
    video: Path, out: Path, preview: bool, posture: bool, teacher_height: float | None, **tables: Path | None
) -> None:
    """Find who is where when in a video."""
    from deskround.cli.track_run import run

    run(video, out, preview, posture, teacher_height, **tables)


COMMANDS: list[click.Command] = [track]
