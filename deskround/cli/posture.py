"""The options of `posture`. Its work is in `posture_run`, loaded on demand."""

from pathlib import Path

import click

from deskround.cli.options import EXISTING_FOLDER, FOLDER
from reid.posture.paper import DEFAULT_SUBSPACES, MOST_SUBSPACES

_folder = click.argument("folder", type=EXISTING_FOLDER)


@click.group()
def posture() -> None:
    """Train the posture model of Liu (2020), and compare it with others.

    Both commands read ClaBehavior, or crops sorted as FOLDER/<room>/<pose>/*.jpg. The poses are forward,
    down, turned, hand_raised and cannot_tell.
    """


@posture.command()
@_folder
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    required=True,
    help="The .safetensors file to write.",
)
@click.option(
    "--subspaces",
    type=click.IntRange(1, MOST_SUBSPACES),
    default=DEFAULT_SUBSPACES,
    show_default=True,
    help="How many subspaces the features are fused in.",
)
def train(folder: Path, out: Path, subspaces: int) -> None:
    """Train the paper's model on every room in FOLDER."""
    from deskround.cli.posture_run import run_train

    run_train(folder, out, subspaces)


@posture.command()
@_folder
@click.option(
    "--out",
    type=FOLDER,
    required=True,
    help="Where to write report.html and its tables.",
)
def compare(folder: Path, out: Path) -> None:
    """Compare Deskround's model, the paper's, HOG, LBP and ResNet-50, leaving out each room in turn."""
    from deskround.cli.posture_run import run_compare

    run_compare(folder, out)


COMMANDS: list[click.Command] = [posture]
