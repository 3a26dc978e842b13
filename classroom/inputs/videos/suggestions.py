"""Names for a user to confirm. A suggestion counts for nothing until then."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np

from classroom.inputs.videos.keys import key_of, person_of
from classroom.models.photos import Photo
from classroom.models.videos import Figure, Video
from reid.identity import gallery
from reid.identity.people import Basis, People

EARLIER_LESSONS = 3

Packed = Iterable[tuple[int, bytes | memoryview]]  # by person


def pack_embeddings(embeddings: np.ndarray) -> bytes:
    return embeddings.astype("<f2").tobytes()


def suggest(video: Video, people: People, nameable: Collection[int]) -> dict[int, tuple[int | None, str]]:
    """A person's id and the reason, by figure number."""
    taken = {figure.key for figure in people.identities}
    wanting = [number for number, figure in enumerate(people.identities) if figure.basis == Basis.NOTHING]
    found: dict[int, tuple[str, str]] = {}
    teachers = list(video.source.lesson.teachers.values_list("pk", flat=True))
    if people.walker is not None and len(teachers) == 1 and teachers[0] in nameable:
        key = key_of(teachers[0])
        if key not in taken | people.identities[people.walker].denied:
            found[people.walker] = key, Figure.Hint.WALKS
    # A lesson's own camera is a far better guide than a photo.
    for hint, embeddings in (
        (Figure.Hint.EARLIER, _earlier_embeddings),
        (Figure.Hint.PHOTO, _photo_embeddings),
    ):
        if wanting := [number for number in wanting if number not in found]:
            offered = {key for key, _hint in found.values()}
            stored = _by_key(embeddings(video, nameable), length=people.tracks.components.shape[1])
            known = {key: rows for key, rows in stored.items() if key not in offered}
            found |= {
                number: (key, hint) for number, (key, _) in gallery.suggest(people, wanting, known).items()
            }
    return {number: (person_of(key), hint) for number, (key, hint) in found.items()}


def _earlier_embeddings(video: Video, nameable: Collection[int]) -> Packed:
    lesson = video.source.lesson
    figures = Figure.objects.filter(
        basis=Figure.Basis.CONFIRMED,
        found_person__person__in=nameable,
        found_person__source__lesson__school_class=lesson.school_class_id,
        found_person__source__lesson__date__lte=lesson.date,
        found_person__source__video__made_with__embedder=video.made_with["embedder"],
    ).exclude(found_person__source=video.pk)
    latest = figures.order_by("-found_person__source__lesson__date", "-pk")[: EARLIER_LESSONS * len(nameable)]
    return latest.values_list("found_person__person", "embedding")


def _photo_embeddings(video: Video, nameable: Collection[int]) -> Packed:
    photos = Photo.objects.filter(person__in=nameable, embedder=video.made_with["embedder"])
    return photos.values_list("person", "embeddings")


def _by_key(rows: Packed, *, length: int) -> dict[str, np.ndarray]:
    packed: dict[str, bytes] = defaultdict(bytes)
    for person, embeddings in rows:
        packed[key_of(person)] += bytes(embeddings)
    return {
        key: np.frombuffer(embeddings, "<f2").reshape(-1, length).astype(np.float32)
        for key, embeddings in packed.items()
        if embeddings
    }
