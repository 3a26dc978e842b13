"""The options of `reid`. Its work is in `reid_run`, loaded on demand."""

import copy
from pathlib import Path
from typing import Any

import click

from deskround.cli import reid_train
from deskround.cli.options import FILE, FOLDER
from reid.research.agw.settings import Settings
from reid.research.report import DRAWS, GALLERIES

_LABELS = click.Path(path_type=Path, exists=True)


@click.group(context_settings={"show_default": True})
def reid() -> None:
    """Repeat the re-identification experiments on labelled video."""


@reid.command()
@click.argument("folder", metavar="SET", type=FOLDER)
@click.argument("video", type=FILE)
@click.option("--labels", type=_LABELS, required=True, help="CVAT for video 1.1, MOT, or a tracks.csv.")
@click.option("--class", "school_class", required=True, help="The class that was filmed.")
@click.option("--name", show_default="the file's", help="What to call the video in the set.")
@click.option("--iou", default=0.8, help="The overlap that matches a detection. 0 takes the labelled boxes.")
@click.option("--every", default=10.0, help="Seconds from one frame that is used to the next.")
@click.option(
    "--same-people",
    type=click.Choice(["video", "class", "set"], case_sensitive=False),
    show_default="class for names, video for numbers",
    help="Within what one label is one person.",
)
def add(folder: Path, video: Path, **options: Any) -> None:
    """Add a video's labelled people to a set, which is made if it is new."""
    from deskround.cli import reid_run

    reid_run.add(folder, video, **options)


@reid.command()
@click.argument("folder", metavar="SET", type=FOLDER)
@click.option("--out", type=FOLDER, required=True, help="Where to write report.html and the tables.")
@click.option(
    "--model",
    "specs",
    multiple=True,
    default=["default"],
    metavar="SPEC",
    help="default, imagenet, a trained or ONNX model's folder, or an AGW checkpoint. Repeat it to compare.",
)
@click.option(
    "--part",
    type=click.Choice(["all", "test"], case_sensitive=False),
    default="all",
    help="Who to score. Those whom a model was trained or validated on are always left out.",
)
@click.option(
    "--gallery", "galleries", type=click.IntRange(1), multiple=True, default=GALLERIES, help="Boxes a person."
)
@click.option("--draws", default=DRAWS, help="How many times the gallery is drawn.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Decides the split and the draws.")
@click.option("--alpha", type=float, show_default="0", help="The most affinity within a frame.")
@click.option("--width", type=float, show_default="0.35", help="Spectral sigma, in median distances.")
def evaluate(folder: Path, out: Path, specs: tuple[str, ...], **options: Any) -> None:
    """Compare models and retrieval methods on a set."""
    from deskround.cli import reid_run

    reid_run.evaluate(
        folder, out, specs, **{key: value for key, value in options.items() if value is not None}
    )


@reid.command()
@click.argument("labels", type=_LABELS)
@click.option("--to", type=click.Choice(["cvat", "mot"], case_sensitive=False), required=True)
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    required=True,
    help="A new .xml for CVAT, or .zip for MOT.",
)
@click.option("--video", type=FILE, help="Needed for a tracks.csv. Other labels are checked against it.")
def export(labels: Path, to: str, out: Path, video: Path | None) -> None:
    """Write labels, or the tracks.csv of `track`, as CVAT for video or MOT."""
    from deskround.cli import reid_run

    reid_run.export(labels, to, out, video)


def _train_and_record(folder: Path, out: Path, start: Path | None, **options: Any) -> None:
    from reid.research.provenance import read_seen, record_people
    from reid.research.sets import read_set
    from reid.research.splitting import split_samples

    split = split_samples(read_set(folder), Settings(**options).seed)
    earlier = read_seen(start) if start else None
    click.get_current_context().invoke(reid_train.train, folder=folder, out=out, start=start, **options)
    record_people(out, split, earlier)


_train = copy.copy(reid_train.train)
_train.callback = _train_and_record
reid.add_command(_train)

COMMANDS: list[click.Command] = [reid]
