"""Labelled pupils to train and measure posture on, each with the room that it was filmed in."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageStat

from reid.errors import ReidError
from reid.posture.crops import square_crop
from reid.posture.kinds import Pose

# Standing and discussing are not poses of a seated pupil, and are left out.
CLABEHAVIOR_POSES = {
    "lookup": Pose.FORWARD,
    "read": Pose.DOWN,
    "write": Pose.DOWN,
    "turn_head": Pose.TURNED,
    "raise_hand": Pose.HAND_RAISED,
}
PICTURES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff"}
_POSE_NAMES = ", ".join(pose.name.lower() for pose in Pose)
_LAYOUT = f"Sort the crops as FOLDER/<room>/<pose>/*.jpg, where a pose is one of {_POSE_NAMES}."


class DatasetError(ReidError):
    """A folder of labelled pictures cannot be used."""


@dataclass(frozen=True)
class Example:
    """One pupil in one picture. The box is left, top, width and height, in pixels."""

    image: Path
    box: tuple[float, float, float, float]
    pose: Pose
    room: str


def read_examples(folder: Path) -> list[Example]:
    """ClaBehavior, or crops of one pupil each in `folder/<room>/<pose>/`."""
    examples = read_clabehavior(folder) if _label_files(folder) else _read_sorted_crops(folder)
    if not examples:
        raise DatasetError(f"{folder} holds no labelled pictures. {_LAYOUT}")
    return examples


def crops_of(examples: Sequence[Example]) -> Iterator[np.ndarray]:
    """Each example's `square_crop`, in order, with one picture in memory at a time."""
    for path, pupils in groupby(examples, lambda example: example.image):
        with _opened(path) as image:
            picture = np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
        yield from (square_crop(picture, np.array(pupil.box)) for pupil in pupils)


def read_clabehavior(folder: Path) -> list[Example]:
    """Both of ClaBehavior's splits, from its `coco` folder or the one that holds `dataset/coco`."""
    files = _label_files(folder)
    if not files:
        raise DatasetError(f"{folder} does not hold ClaBehavior's dataset/coco/annotations.")
    try:
        return [example for path in files for example in _read_split(path)]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DatasetError(f"ClaBehavior in {folder} is damaged or incomplete: {error}.") from error


def _label_files(folder: Path) -> list[Path]:
    places = [folder, folder / "coco", folder / "dataset/coco"]
    return sorted(path for place in places for path in place.glob("annotations/instances_*2017.json"))


def _read_split(path: Path) -> list[Example]:
    labels = json.loads(path.read_bytes())
    poses = {each["id"]: CLABEHAVIOR_POSES.get(each["name"]) for each in labels["categories"]}
    pupils = defaultdict(list)
    for each in labels["annotations"]:
        if (pose := poses[each["category_id"]]) is not None:
            left, top, width, height = map(float, each["bbox"])
            pupils[each["image_id"]].append(((left, top, width, height), pose))
    examples = []
    for each in labels["images"]:
        image = path.parents[1] / path.stem.removeprefix("instances_") / each["file_name"]
        room = _room(image)
        examples += [Example(image, box, pose, room) for box, pose in pupils[each["id"]]]
    return examples


def _room(path: Path) -> str:
    """The set names no rooms. One was filmed in 4K, and the other two differ in colour.

    Mean blue over mean red is 0.61 to 0.63 in the yellow room, and 1.01 to 1.21 in the blue.
    """
    with _opened(path) as image:
        if image.width == 3840:
            return "white"
        image.draft("RGB", (160, 90))
        red, _, blue = ImageStat.Stat(image.convert("RGB")).mean
    return "yellow" if blue < 0.8 * red else "blue"


def _read_sorted_crops(folder: Path) -> list[Example]:
    examples = []
    for path in _pictures_in(folder):
        parts = path.relative_to(folder).parts
        if len(parts) < 3:
            raise DatasetError(f"{path} is not in a room's folder for a pose. {_LAYOUT}")
        pose = Pose.__members__.get(re.sub(r"[\s-]+", "_", parts[1].strip()).upper())
        if pose is None:
            raise DatasetError(f"{folder / parts[0] / parts[1]} is not named after a pose. {_LAYOUT}")
        with _opened(path) as image:
            width, height = ImageOps.exif_transpose(image).size
        examples.append(Example(path, (0, 0, width, height), pose, parts[0]))
    return examples


def _pictures_in(folder: Path) -> Iterator[Path]:
    try:
        # Names with a dot in front are the system's own, such as macOS's ._photo.jpg.
        for path in sorted(path for path in folder.iterdir() if not path.name.startswith(".")):
            if path.is_dir():
                yield from _pictures_in(path)
            elif path.suffix.lower() in PICTURES:
                yield path
    except OSError as error:
        raise DatasetError(f"{folder} cannot be read: {error.strerror}.") from error


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            yield image
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, too large or no picture"
        raise DatasetError(f"{path} cannot be read: {cause}.") from error
