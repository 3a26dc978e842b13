"""The cheap stage of a video: from its tracks, the seats and the corrections to named figures and paths."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from analytics.tracks import Track
from classroom.inputs.postures.upkeep import update_postures
from classroom.inputs.sources.deadlines import deadlines
from classroom.inputs.sources.nameable import nameable_people
from classroom.inputs.videos import camera
from classroom.inputs.videos.corrections import marks_of
from classroom.inputs.videos.keys import Key, person_of
from classroom.inputs.videos.sequence import carried_marks
from classroom.inputs.videos.suggestions import pack_embeddings, suggest
from classroom.jobs.attempt import Attempt
from classroom.jobs.cause import whose_results_may_change
from classroom.models.consent import consenting, spared_by_purges
from classroom.models.sources import FoundPerson, Positions
from classroom.models.videos import THINGS, Figure, Video
from classroom.school.site_clock import trusted_now
from reid.identity import gallery, review
from reid.identity import people as found_people
from reid.identity.identity_boxes import IdentityBoxes, fingerprints
from reid.identity.people import People
from reid.masking.clear_cells import clear_cells
from reid.tracking.tracks import Tracks

Basis = Figure.Basis
LEFT_OUT = {Basis.UNKNOWN, Basis.NO_CONSENT, *THINGS}
MOST_DOUBTS = 100
# A bar of a few hundred pixels cannot show more breaks.
MOST_SPELLS = 200


@dataclass
class NamedFigure:
    """One identity in a video, as its name review shows it."""

    figure: Figure
    person_id: int | None
    track: Track


class Naming:
    """Who is who in a video, by its seats and corrections as they are now."""

    def __init__(self, video: Video) -> None:
        with video.tracks.open("rb") as stored:
            tracks = Tracks.from_bytes(stored.read())
        own_marks = marks_of(video)
        marks = [*carried_marks(video), *own_marks]
        # Students without consent keep their seats here, or they would be taken for a neighbour.
        scene = camera.scene_of(video, video.source.lesson.placements.filter(is_absent=False))
        self._video, self._confirmed = video, {mark.key for mark in own_marks if not mark.is_denial}
        self._people = found_people.find_people(
            tracks,
            scene.views,
            marks=marks,
            setups=scene.setups,
            seats=scene.seats,
            nameless_keys={mark.key for mark in marks if Key.NAMELESS.matches(mark.key)},
        )
        self._earlier = _earlier_cards(video, self._people)

    def cards(self, *, is_closing: bool = False) -> list[NamedFigure]:
        return _cards(self._video, self._people, self._confirmed, is_closing=is_closing)

    def store(self, cards: list[NamedFigure]) -> None:
        """Call it in a checkpoint, which sees to it that consent is still what it was."""
        video = self._video
        _store(video, cards, self._earlier)
        video.seconds_placed = camera.seconds_placed(video)
        video.save(update_fields=["seconds_placed"])
        update_postures(video)


def name_figures(attempt: Attempt, video: Video) -> None:
    cards = (naming := Naming(video)).cards()
    with attempt.checkpoint():
        naming.store(cards)


def _cards(video: Video, people: People, confirmed_keys: set[str], *, is_closing: bool) -> list[NamedFigure]:
    tracks, lesson, seen = people.tracks, video.source.lesson, review.Review(people)
    nameable = set(nameable_people(video.source).values_list("pk", flat=True))
    in_lesson = {
        *lesson.placements.values_list("student", flat=True),
        *lesson.teachers.values_list("pk", flat=True),
    }
    keepable = spared_by_purges if is_closing else consenting
    agreed = set(keepable(on_video=True).filter(pk__in=in_lesson).values_list("pk", flat=True))
    suggestions, doubts = suggest(video, people, nameable), seen.doubts()[:MOST_DOUBTS]
    cells = None
    if is_closing:
        is_confirmed = [
            each.basis == found_people.Basis.MARKS
            and each.key in confirmed_keys
            and person_of(each.key) in agreed
            for each in people.identities
        ]
        cells = clear_cells(people, np.flatnonzero(is_confirmed))
    keeps_embeddings = trusted_now() < deadlines(video.source).embeddings

    def picture(row: int) -> dict[str, float]:
        return {"time": float(tracks.times[row]), "crop": int(tracks.embedding_rows[row])}

    cards = []
    for number, each in enumerate(people.identities):
        times, person = tracks.times[each.rows], person_of(each.key)
        basis = _basis(each, person, confirmed_keys, in_lesson, agreed)
        suggested, hint = suggestions.get(number, (None, ""))
        if is_closing and hint == Figure.Hint.WALKS:
            # Nobody can confirm it later, and without the teacher the lesson would have no results.
            person, basis = suggested, Basis.WALKER
        keeps_embedding = keeps_embeddings and basis == Basis.CONFIRMED and person in agreed
        figure = Figure(
            packed_boxes=IdentityBoxes.of(people, each.rows, cells).to_bytes(),
            key=people.assignment.keys[number],
            basis=basis,
            confidence=float(people.confidences[each.rows].mean()),
            seconds_seen=review.seconds_seen(times),
            spells=review.spells(times, max(video.duration / MOST_SPELLS, 1.5)),
            pictures=[picture(row) for row in seen.portraits(each.rows)],
            doubts=[
                {**picture(doubt.row), "start": doubt.start, "end": doubt.end, "cost": doubt.cost}
                for doubt in doubts
                if doubt.identity == number and basis not in LEFT_OUT
            ],
            embedding=pack_embeddings(gallery.mean_embedding(people, each.rows)) if keeps_embedding else b"",
            suggested_id=suggested,
            hint=hint,
        )
        is_named = basis not in (*LEFT_OUT, Basis.NOTHING)
        is_tracked = basis not in LEFT_OUT and (person in agreed or not is_named)
        rows = each.rows if is_tracked else each.rows[:0]
        cards.append(
            NamedFigure(
                figure,
                person if is_named else None,
                Track.from_readings(tracks.times[rows], people.places[rows]),
            )
        )
    return cards


def _basis(
    figure: found_people.Identity,
    person: int | None,
    confirmed_keys: set[str],
    in_lesson: set[int],
    agreed: set[int],
) -> Figure.Basis:
    if figure.basis == found_people.Basis.SEAT:
        return Basis.SEAT if person in agreed else Basis.NO_CONSENT
    if figure.basis == found_people.Basis.THING:
        return Basis.LIKELY_THING
    if person in in_lesson:
        if figure.key in confirmed_keys:
            return Basis.CONFIRMED
        return Basis.PREVIOUS_FILE if person in agreed else Basis.NO_CONSENT
    if Key.THING.matches(figure.key):
        return Basis.THING
    if Key.WITHHELD.matches(figure.key):
        return Basis.NO_CONSENT
    return Basis.UNKNOWN if figure.key else Basis.NOTHING


def _earlier_cards(video: Video, people: People) -> dict[int, int]:
    """By figure number, the id of the card that held most of it, so that cards keep their labels."""
    stored = list(Figure.objects.filter(found_person__source=video.pk).only("packed_boxes"))
    if not (stored and people.identities):
        return {}
    tracks, figures = people.tracks, people.assignment.identities
    marks = fingerprints(tracks.times, tracks.boxes)
    order, shared = np.argsort(marks), np.zeros((len(people.identities) + 1, len(stored)))
    for index, boxes in enumerate(card.boxes for card in stored):
        wanted = fingerprints(boxes.times, boxes.boxes)
        rows = order[np.searchsorted(marks, wanted, sorter=order).clip(max=len(order) - 1)]
        np.add.at(shared[:, index], figures[rows[marks[rows] == wanted]], 1)
    pairs = zip(*linear_sum_assignment(shared[:-1], maximize=True), strict=True)
    return {int(number): stored[index].pk for number, index in pairs if shared[number, index]}


def _store(video: Video, cards: list[NamedFigure], earlier: dict[int, int]) -> None:
    source, settled = video.source, _paths_that_stay(video)
    source.found_people.exclude(pk__in=earlier.values()).delete()
    Positions.objects.filter(found_person__source=source).delete()
    Figure.objects.filter(found_person__source=source).delete()
    kept = source.found_people.in_bulk()
    used = {found.label for found in kept.values()}
    labels = (label for count in range(1, len(cards) + 1) if (label := f"person-{count}") not in used)
    positions = []
    for number, card in enumerate(cards):
        found = kept[earlier[number]] if number in earlier else FoundPerson(source=source, label=next(labels))
        found.person_id, found.is_left_out = card.person_id, card.figure.basis in LEFT_OUT
        found.save()
        card.figure.found_person = found
        if len(card.track):
            packed = settled.get((found.pk, found.person_id)) or card.track.to_bytes()
            positions.append(Positions(found_person=found, packed=packed))
    Figure.objects.bulk_create(card.figure for card in cards)
    Positions.objects.bulk_create(positions)


def _paths_that_stay(video: Video) -> dict[tuple[int, int | None], bytes]:
    """By card and person. A later release places people differently, which consent must not bring in."""
    if (changing := whose_results_may_change()) is None:
        return {}
    others = Positions.objects.filter(found_person__source=video.pk, found_person__person__isnull=False)
    rows = others.exclude(found_person__person__in=changing)
    columns = ("found_person", "found_person__person", "packed")
    return {(card, person): bytes(packed) for card, person, packed in rows.values_list(*columns)}
