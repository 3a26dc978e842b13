"""The options of `stops`, `visits` and `tune`. What runs them is loaded on demand."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from deskround.cli.options import FOLDER

_FILE = click.Path(path_type=Path, readable=False)


def _number(flag: str, default: float, metavar: str, meaning: str) -> Callable[..., Any]:
    return click.option(flag, type=float, default=default, show_default=True, metavar=metavar, help=meaning)


def _columns(flag: str, name: str, table: str, roles: str) -> Callable[..., Any]:
    def as_mapping(
        _context: click.Context, _option: click.Parameter, given: tuple[str, ...]
    ) -> dict[str, str]:
        if not all("=" in each for each in given):
            raise click.BadParameter("Write it as ROLE=HEADING.")
        return {role.strip().casefold(): heading for role, heading in (each.split("=", 1) for each in given)}

    meaning = f"Name a column of the {table}: {roles}. Repeat it for several."
    return click.option(flag, name, multiple=True, metavar="ROLE=HEADING", callback=as_mapping, help=meaning)


def _position_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(
        [
            click.argument("positions", type=_FILE),
            click.option(
                "--unit",
                type=click.Choice(["mm", "cm", "m", "ft"], case_sensitive=False),
                help="The unit of positions and seats, where a file does not state it.",
            ),
            click.option(
                "--scale", type=float, metavar="METRES_PER_UNIT", help="For pixels and other units."
            ),
            click.option(
                "--person",
                multiple=True,
                metavar="ID",
                help="Whose stops to find. Repeat it for one person's several tags.",
            ),
            _columns("--column", "columns", "positions", "time, date, x, y, yaw, person or lesson"),
            _number("--duration", 10, "SECONDS", "The shortest stop."),
            _number("--radius", 1, "METRES", "How far a person may stray from a stop's centre."),
            _number("--range", 1, "METRES", "How near a student must be to count as visited."),
            _number("--max-gap", 10, "SECONDS", "A longer gap in the positions ends a stop."),
            click.option(
                "--time-zone",
                default="UTC",
                show_default=True,
                metavar="ZONE",
                help="For times that give none.",
            ),
            click.option(
                "--day-first/--month-first", default=None, help="How to read a date like 04/05/2024."
            ),
            click.option(
                "--code-page",
                default="cp1252",
                show_default=True,
                metavar="NAME",
                help="For text that is not UTF-8 or UTF-16.",
            ),
        ]
    ):
        command = option(command)
    return command


def _seats_options(command: Callable[..., None]) -> Callable[..., None]:
    file = click.option("--seats", type=_FILE, required=True, help="A table of [lesson],student,x,y,[group].")
    return file(
        _columns("--seats-column", "seats_columns", "seats", "student, x, y, group or lesson")(command)
    )


@click.command()
@_position_options
def stops(**options: Any) -> None:
    """Print where people stood still, as CSV."""
    from deskround.cli.positions_run import print_stops, read_inputs, take_parameters

    parameters = take_parameters(options)
    print_stops(read_inputs(**options), parameters)


@click.command()
@_seats_options
@click.option(
    "--method",
    type=click.Choice(["range", "nearest", "group", "facing"]),
    default="range",
    show_default=True,
    help="Whom a stop is a visit to.",
)
@click.option(
    "--detector", type=_FILE, help="A detector.json from tune. It replaces the method and the setting."
)
@_position_options
def visits(method: str, detector: Path | None, **options: Any) -> None:
    """Print the students near each of the teacher's stops, as CSV."""
    from analytics.api.detection import choose_detector
    from deskround.cli.positions_run import print_visits, read_inputs, take_parameters

    chosen = choose_detector(take_parameters(options), method, detector)
    print_visits(read_inputs(**options), chosen)


@click.command()
@_seats_options
@click.option("--observations", type=_FILE, required=True, help="A table of [lesson],time,students.")
@_columns("--log-column", "log_columns", "observations", "time, end, date, students, event or lesson")
@click.option(
    "--visit-event", "visit_events", multiple=True, metavar="NAME", help="An event that is a visit."
)
@_number("--offset", 0, "SECONDS", "Added to the observer's times.")
@click.option(
    "--out",
    type=FOLDER,
    required=True,
    help="Where to write report.html and its tables.",
)
@click.option(
    "--fold-by",
    type=click.Choice(["period", "lesson"]),
    default="period",
    show_default=True,
    help="What to hold out. Positions with fewer than two periods go by lesson.",
)
@_number("--cut-off", 0.2, "PRECISION", "The precision that the conditional choice must exceed.")
@_number("--effect-size", 0.3, "D", "The effect that a study is to find.")
@_number("--power", 0.8, "CHANCE", "The chance of finding it.")
@_position_options
def tune(out: Path, fold_by: Any, cut_off: float, effect_size: float, power: float, **options: Any) -> None:
    """Find the method and setting that agree best with an observer's log."""
    from analytics.api.tuning import Tuner
    from deskround.cli.positions_run import read_inputs, take_parameters
    from deskround.cli.tune_run import run_tuning

    tuner = Tuner(take_parameters(options), fold_by, cut_off, effect_size, power)
    run_tuning(tuner, read_inputs(**options), out)


COMMANDS: list[click.Command] = [stops, visits, tune]
