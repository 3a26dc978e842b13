"""What the `reid` commands do."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from analytics.errors import InputError
from analytics.readers.boxes import read_labels
from deskround.cli.positions_run import say
from deskround.cli.track_run import _writing
from reid.models.loading import load_detector
from reid.research import evaluation
from reid.research.cutting import Reach, add_video
from reid.research.frames import read_frames
from reid.research.label_writers import write_cvat, write_mot
from reid.research.labels import Labels
from reid.research.models import load_model
from reid.research.pages import report_files
from reid.research.sets import read_set


def add(
    folder: Path,
    video: Path,
    *,
    labels: Path,
    school_class: str,
    name: str | None,
    iou: float,
    every: float,
    same_people: str | None,
) -> None:
    given = read_labels(labels)
    with _progress("Cutting samples") as advance:
        added = add_video(
            folder,
            video,
            given,
            school_class=school_class,
            video_name=name or video.name,
            detector=load_detector()[0] if iou else None,
            every_seconds=every,
            iou=iou,
            reach=Reach(same_people) if same_people else None,
            on_progress=advance,
        )
    _say_left_out(given)
    how = f"matched a detection at IoU {iou:g}" if iou else "were taken as they are"
    say(
        f"{added.matched:,} of {added.labelled:,} labelled boxes in {added.frames:,} frames {how}. "
        f"Added {added.people} of {added.people + added.people_unmatched} people to {folder}. "
        f"One label is one person within the {added.reach}."
    )
    if iou and added.matched < added.labelled / 2:
        say("Most did not match. If the labels were not drawn on this detector's boxes, try --iou 0.5.")


def evaluate(folder: Path, out: Path, specs: Sequence[str], **settings: Any) -> None:
    samples, models = read_set(folder), [load_model(spec) for spec in specs]
    with _writing(out):
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    with _progress("Scoring") as advance:
        report = evaluation.evaluate(samples, models, on_progress=advance, **settings)
    files = report_files(report)
    with _writing(out):
        for name, content in files.items():
            (out / name).write_bytes(content)
    say(f"Scored {report.selection['scored']} of {report.selection['in_set']} people.")
    say(f"Wrote {', '.join(files)} in {out}.")


def export(path: Path, to: str, out: Path, video: Path | None) -> None:
    if out.exists():
        raise InputError(f"{out} exists already. Give --out a new file.")
    labels = read_labels(path)
    labels = labels.fitted(read_frames(video)) if video else labels
    content = write_cvat(labels) if to == "cvat" else write_mot(labels)
    with _writing(out):
        out.write_bytes(content)
    _say_left_out(labels)
    say(f"Wrote {len(labels):,} boxes in {out}.")


def _say_left_out(labels: Labels) -> None:
    for what, count in labels.left_out.items():
        say(f"Left out of {labels.name}: {what} ({count:,}).")


@contextmanager
def _progress(title: str) -> Iterator[Callable[[float], None]]:
    """Nothing is drawn until the work has begun, so that an error in the inputs stands alone."""
    layout = title + ": {percentage:3.0f}%|{bar}| {remaining} left"
    with tqdm(total=1, bar_format=layout, mininterval=1, miniters=0, delay=0.1) as bar:
        yield lambda share: bar.update(min(share, 1) - bar.n)
