"""Data augmentation for Deskround's posture model: box jitter, colour changes and pasted heads."""

import csv
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from reid.geometry.boxes import corners, from_corners
from reid.posture.crops import SIDE, resized, square_crop
from reid.posture.dataset import DatasetError, Example, read_clabehavior
from reid.posture.kinds import Pose

# People seen from behind in ClaBehavior's stills, which the set leaves unlabelled. Model-labelled.
BACKS = Path(__file__).with_name("backs.csv")
# More of one pose in one room are the same few pupils again.
MOST_ALIKE = 500
CROPS_OF_A_BACK = 8
GRAFT_EVERY = 4


def choose_examples(folder: Path) -> list[Example]:
    """A fixed sample of ClaBehavior and the backs, in order of image."""
    labelled = read_clabehavior(folder)
    images = {path.name: path for path in labelled[0].image.parents[1].glob("*2017/*")}
    chosen, counts = [], Counter[tuple[str, Pose]]()
    for index in np.random.RandomState(0).permutation(len(labelled)):
        example = labelled[index]
        counts[example.room, example.pose] += 1
        if counts[example.room, example.pose] <= MOST_ALIKE:
            chosen.append(example)
    for image, *box, room in list(csv.reader(BACKS.read_text().splitlines()))[1:]:
        if image in images:
            left, top, width, height = map(float, box)
            chosen.append(Example(images[image], (left, top, width, height), Pose.CANNOT_TELL, room))
    return sorted(chosen, key=lambda example: example.image)


def read_image(path: Path) -> np.ndarray:
    pixels = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    if pixels is None:
        raise DatasetError(f"{path} is missing or damaged.")
    return pixels


def crop_counts(examples: Sequence[Example]) -> np.ndarray:
    return np.array([CROPS_OF_A_BACK if example.pose == Pose.CANNOT_TELL else 2 for example in examples])


def augmented_crops(examples: Sequence[Example]) -> Iterator[np.ndarray]:
    """So many crops of each example as `crop_counts` says. The first is unaltered."""
    random = np.random.RandomState(0)
    counted = zip(examples, crop_counts(examples), strict=True)
    for image, group in itertools.groupby(counted, lambda pair: pair[0].image):
        pixels = read_image(image)
        for example, count in group:
            box = np.array(example.box)
            yield square_crop(pixels, box)
            for number in range(1, count):
                crop = _refilmed(square_crop(pixels, _jittered(box, random)), random)
                yield cv2.flip(crop, 1) if number % 2 else crop


def graft_heads(examples: Sequence[Example]) -> list[tuple[Example, Example]]:
    """Pairs of a pupil whose face shows and a back in the same room."""
    random, pairs = np.random.RandomState(1), []
    for room in sorted({example.room for example in examples}):
        backs = [each for each in examples if each.room == room and each.pose == Pose.CANNOT_TELL]
        faces = [each for each in examples if each.room == room and each.pose in (Pose.FORWARD, Pose.DOWN)]
        pairs += [(face, backs[random.randint(len(backs))]) for face in faces[::GRAFT_EVERY] if backs]
    return pairs


def grafted(pairs: Sequence[tuple[Example, Example]]) -> Iterator[np.ndarray]:
    """Each head on its back's body. Without these, any plain shirt is taken for a back."""
    random, read = np.random.RandomState(2), lru_cache(maxsize=1)(read_image)
    backs = sorted(dict.fromkeys(back for _, back in pairs), key=lambda back: back.image)
    bodies = {back: square_crop(read(back.image), np.array(back.box)) for back in backs}
    oval = cv2.ellipse(
        np.zeros((SIDE, SIDE), np.float32),
        (SIDE // 2, SIDE // 3),
        (SIDE // 4, SIDE * 2 // 7),
        0,
        0,
        360,
        (1,),
        -1,
    )
    for face, back in pairs:
        shrinking = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 8), 0, random.uniform(0.75, 1))
        head, share = (
            cv2.warpAffine(each, shrinking, (SIDE, SIDE))
            for each in (square_crop(read(face.image), np.array(face.box)), cv2.blur(oval, (15, 15)))
        )
        body = cv2.flip(bodies[back], 1) if random.rand() < 0.5 else bodies[back]
        yield _refilmed(cv2.blendLinear(head, body, share, 1 - share), random)


def _jittered(box: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """As a detector might draw it, so that the shape of a labeller's box gives no pose away."""
    shifts = random.normal(0, [0.07, 0.08, 0.07, 0.12]).clip(-0.25, 0.25)
    if random.rand() < 0.15:
        shifts[3] += random.uniform(0, 0.8)  # legs under the desk
    return from_corners(corners(box) + shifts * np.tile(box[2:], 2))


def _refilmed(crop: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """By another camera in another light: tilted, softer and in other colours."""
    tilt = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), random.normal(0, 4), 1)
    crop = cv2.warpAffine(crop, tilt, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
    crop = resized(crop, round(SIDE * 4 ** -random.rand()))
    saturation = random.uniform(0.2, 1.3)
    mixing = (saturation * np.eye(3) + (1 - saturation) / 3) * np.exp(random.normal(0, 0.12, (3, 1)))
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(random.normal(0, 0.3))
    return cv2.LUT(cv2.transform(crop, mixing), curve.astype(np.uint8))
