"""Labelled pupils to train and measure posture on, each with the room that it was filmed in."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageStat

from reid.errors import ReidError
from reid.posture.kinds import Pose

# Standing and discussing are not poses of a seated pupil, and are left out.
CLABEHAVIOR_POSES = {
    "lookup": Pose.FORWARD,
    "read": Pose.DOWN,
    "write": Pose.DOWN,
    "turn_head": Pose.TURNED,
    "raise_hand": Pose.HAND_RAISED,
}


class DatasetError(ReidError):
    """A folder of labelled pictures cannot be used."""


@dataclass(frozen=True)
class Example:
    """One pupil in one picture. The box is left, top, width and height, in pixels."""

    image: Path
    box: tuple[float, float, float, float]
    pose: Pose
    room: str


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
    with Image.open(path) as image:
        if image.width == 3840:
            return "white"
        image.draft("RGB", (160, 90))
        red, _, blue = ImageStat.Stat(image.convert("RGB")).mean
    return "yellow" if blue < 0.8 * red else "blue"
