"""A set on disk: `index.csv`, with a row for each sample, and a folder of crops for each video."""

import csv
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from filelock import FileLock
from PIL import Image

from reid.research.errors import SetError
from reid.research.samples import Sample

FORMAT = "1"
INDEX = "index.csv"
_TEXTS = ("person", "school_class", "video", "role", "skin_tone")
_BOX = ("left", "top", "width", "height")
_SIZE = ("frame_width", "frame_height")
_COLUMNS = ("format", "picture", *_TEXTS, "time", *_BOX, *_SIZE, "mask", "keypoints")


def read_set(folder: Path) -> list[Sample]:
    index = folder / INDEX
    if not index.is_file():
        raise SetError(f"{folder} is no set: it has no {INDEX}. Make one with `deskround reid add`.")
    with index.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file)
        try:
            return [_sample(folder, row) for row in rows]
        except (KeyError, TypeError, ValueError, AttributeError, csv.Error) as error:
            raise SetError(f"{index}, row {rows.line_num}, is damaged. Make the set again.") from error


def read_picture(path: Path) -> np.ndarray:
    """A sample's crop, as RGB."""
    try:
        with Image.open(path) as picture:
            return np.asarray(picture.convert("RGB"))
    except OSError as error:
        raise SetError(f"{path} is missing or damaged. Make the set again.") from error


class Addition:
    """The samples of one video, on their way into a set."""

    def __init__(self, crops: Path) -> None:
        self.crops = crops
        self.samples: list[Sample] = []

    def add(self, sample: Sample, picture: np.ndarray, mask: np.ndarray | None = None) -> None:
        """The sample's own `picture` and `mask` are replaced by the files written here."""
        path, mask_path = self.crops / f"{len(self.samples)}.png", None
        Image.fromarray(picture).save(path, compress_level=1)
        if mask is not None:
            mask_path = path.with_suffix(".mask.png")
            Image.fromarray(np.where(mask, 255, 0).astype(np.uint8)).save(mask_path)
        self.samples.append(replace(sample, picture=path, mask=mask_path))


@contextmanager
def adding(folder: Path, *, school_class: str, video: str) -> Iterator[Addition]:
    """The set gains all of a video's samples or, after an error, none."""
    check_new(folder, school_class=school_class, video=video)
    addition = Addition(folder / "crops" / uuid.uuid4().hex[:12])
    try:
        # The crops are pictures of children.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        addition.crops.mkdir(parents=True)
        yield addition
        with FileLock(folder / ".lock"):
            _write_index(
                folder, [*check_new(folder, school_class=school_class, video=video), *addition.samples]
            )
    except BaseException as error:
        shutil.rmtree(addition.crops, ignore_errors=True)
        if isinstance(error, OSError):
            raise SetError(f"{folder}: the set cannot be written there ({error.strerror}).") from error
        raise


def check_new(folder: Path, *, school_class: str, video: str) -> list[Sample]:
    """The samples that the set has already, of which none may be from this video."""
    samples = read_set(folder) if (folder / INDEX).exists() else []
    if any((sample.school_class, sample.video) == (school_class, video) for sample in samples):
        raise SetError(
            f"{folder} already has a video called {video} in {school_class}. If this is another one, "
            "give it another name."
        )
    return samples


def _write_index(folder: Path, samples: Sequence[Sample]) -> None:
    draft = folder / f".{INDEX}"
    with draft.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([_COLUMNS, *(_row(folder, sample) for sample in samples)])
    draft.replace(folder / INDEX)


def _row(folder: Path, sample: Sample) -> list[object]:
    texts = [getattr(sample, name) for name in _TEXTS]
    return [
        FORMAT,
        sample.picture.relative_to(folder).as_posix(),
        # A spreadsheet must not take a name for a formula, and the name must come back as it was.
        *(f"'{text}" if text.startswith(tuple("=+-@'\t\r")) else text for text in texts),
        sample.time,
        *sample.box,
        *sample.frame_size,
        sample.mask.relative_to(folder).as_posix() if sample.mask else "",
        "" if sample.keypoints is None else " ".join(f"{value:.6g}" for value in sample.keypoints.flat),
    ]


def _sample(folder: Path, row: dict[str, str]) -> Sample:
    if row["format"] != FORMAT:
        raise SetError(f"{folder} is in format {row['format']}, and this release reads format {FORMAT}.")
    left, top, width, height = (float(row[side]) for side in _BOX)
    return Sample(
        picture=folder / row["picture"],
        time=float(row["time"]),
        box=(left, top, width, height),
        frame_size=(int(row["frame_width"]), int(row["frame_height"])),
        mask=folder / row["mask"] if row["mask"] else None,
        keypoints=np.array(row["keypoints"].split(), np.float32).reshape(17, 3) if row["keypoints"] else None,
        **{name: row[name].removeprefix("'") for name in _TEXTS},
    )
