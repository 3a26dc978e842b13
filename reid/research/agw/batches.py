"""Identity-balanced batches, and their augmentation."""

from collections.abc import Iterator, Sequence

import numpy as np

from reid.research.samples import Sample

SHIFT = 10 / 256  # of the height
ERASE_CHANCE = 0.5
ERASED_AREA = (0.02, 0.4)
ERASED_ASPECT = (0.3, 1 / 0.3)


def by_person(samples: Sequence[Sample]) -> list[list[Sample]]:
    """Each person's samples. Someone with a single picture matches nothing, and is left out."""
    groups: dict[str, list[Sample]] = {}
    for sample in samples:
        groups.setdefault(sample.person, []).append(sample)
    return [group for group in groups.values() if len(group) > 1]


def balanced(
    groups: list[list[Sample]], people: int, pictures: int, random: np.random.Generator
) -> Iterator[tuple[list[Sample], np.ndarray]]:
    """Endless batches with each sample's group. Nobody comes twice until the round of everyone is over."""
    people = min(people, len(groups))
    while True:
        order = random.permutation(len(groups))
        for chosen in order[: len(order) - len(order) % people].reshape(-1, people):
            samples = [
                groups[person][index]
                for person in chosen
                for index in np.resize(random.permutation(len(groups[person])), pictures)
            ]
            yield samples, chosen.repeat(pictures)


def augmented(picture: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A normalised picture mirrored, shifted and partly erased at random, and its mask with it."""
    height, width = picture.shape[:2]
    if random.random() < 0.5:
        picture = picture[:, ::-1]
    margin = round(SHIFT * height)
    top, left = random.integers(2 * margin + 1, size=2)
    picture = np.pad(picture, [(margin, margin), (margin, margin), (0, 0)])
    picture = picture[top : top + height, left : left + width]
    if random.random() < ERASE_CHANCE:
        area, aspect = random.uniform(*ERASED_AREA) * height * width, random.uniform(*ERASED_ASPECT)
        rows, columns = min(round((area * aspect) ** 0.5), height), min(round((area / aspect) ** 0.5), width)
        top, left = random.integers([height - rows + 1, width - columns + 1])
        picture[top : top + rows, left : left + columns] = 0
    return picture
