"""Turns what a user says about the figures of a video into marks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from classroom.inputs.sources.nameable import check_nameable
from classroom.inputs.videos.keys import Key, key_of
from classroom.jobs.queue import update_results
from classroom.models.accounts import User
from classroom.models.school import Person
from classroom.models.videos import Correction, Figure, Video
from reid.identity.marks import Mark

Action = Correction.Action
# A moment's overlap is a slip of the detector; more than that is two people.
FORGIVEN_FRAMES, FORGIVEN_SHARE = 2, 0.25
SWAPPED_TRACKLETS = 20
MOST_CORRECTIONS = 2000


def marks_of(video: Video) -> list[Mark]:
    rows = (row for marks in video.corrections.values_list("marks", flat=True) for row in marks)
    return [Mark(time, tuple(box), key, is_denial) for time, box, key, is_denial in rows]


@transaction.atomic
def record(video: Video, action: str, marks: Iterable[Mark], *, by: User) -> None:
    if video.corrections.count() >= MOST_CORRECTIONS:
        raise ValidationError(_("A video can have at most %d corrections.") % MOST_CORRECTIONS)
    Correction.objects.create(video=video, action=action, marks=[astuple(mark) for mark in marks], made_by=by)
    update_results(video.source.lesson)


@transaction.atomic
def undo(video: Video, *, by: User) -> None:
    video.check_review_is_open()
    if (last := video.corrections.filter(made_by=by).last()) is None:
        raise ValidationError(_("You have nothing to undo."))
    last.delete()
    update_results(video.source.lesson)


class Card:
    """A figure as the user saw it, or only its pictures at `times`. `seen_at` adds a clicked frame."""

    def __init__(self, figure: Figure, times: Sequence[float] = (), seen_at: float | None = None) -> None:
        self.figure, self.boxes, self.is_part = figure, figure.boxes, bool(times)
        self.key = figure.key or Key.NAMELESS.fresh()
        marked = set(np.flatnonzero(self.boxes.is_marked).tolist())
        shown = {self.boxes.nearest(picture["time"]) for picture in figure.pictures}
        if times:
            self.rows = {self._row_at(time) for time in times}
            doubted = [
                each for each in figure.doubts if any(each["start"] <= time <= each["end"] for time in times)
            ]
            self._rest = {
                row
                for row in shown - self.rows
                if not any(each["start"] <= self.boxes.times[row] <= each["end"] for each in doubted)
            }
        else:
            self.rows, self._rest = (
                marked | shown | (set() if seen_at is None else {self._row_at(seen_at)}),
                set(),
            )

    def marked(self, key: str, *, is_denial: bool = False) -> list[Mark]:
        return [self.boxes.mark(row, key, is_denial=is_denial) for row in sorted(self.rows)]

    def rest_held(self) -> list[Mark]:
        """Marks that keep the card's other pictures as they are."""
        return [self.boxes.mark(row, self.key) for row in sorted(self._rest)]

    def is_beside(self, other: "Card") -> bool:
        own, theirs = self.boxes.times, other.boxes.times
        if self.is_part:
            own = own[np.isin(self.boxes.tracklets, self.boxes.tracklets[list(self.rows)])]
        return bool(
            np.isin(own, theirs).sum() > max(FORGIVEN_FRAMES, FORGIVEN_SHARE * min(len(own), len(theirs)))
        )

    def _row_at(self, time: float) -> int:
        row = self.boxes.nearest(time)
        if not abs(self.boxes.times[row] - time) <= 1:
            raise ValidationError(_("They are not in the picture at that moment."))
        return row


def name(names: Mapping[Card, Person]) -> list[Mark]:
    """The latest word counts: a whole card takes its name from any other that is in the picture with it."""
    marks, given = [], dict[Person, Card]()
    source = next(iter(names)).figure.found_person.source
    check_nameable(source, names.values())
    for card, person in names.items():
        if person in given and card.is_beside(given[person]):
            raise _two_people()
        given[person] = card
        holders = Figure.objects.filter(found_person__source=source, key=key_of(person.pk))
        for holder in map(Card, holders.exclude(pk__in=[each.figure.pk for each in names])):
            if not card.is_part and card.is_beside(holder):
                marks += holder.marked(Key.NAMELESS.fresh())
        if card.is_part and card.figure.found_person.person != person:
            marks += _confirmed_elsewhere(person, card)
        marks += [*card.rest_held(), *card.marked(key_of(person.pk))]
    return marks


def same_person(card: Card) -> list[Mark]:
    return [*card.rest_held(), *card.marked(card.key)]


def not_this_person(card: Card) -> list[Mark]:
    """A whole card loses its name. A part goes to whoever else fits it best."""
    person = card.figure.found_person.person_id or card.figure.suggested_id
    if card.is_part:
        return [*card.rest_held(), *card.marked(card.key, is_denial=True)]
    if person is None:
        raise ValidationError(_("This card has no name to take away."))
    return [*card.marked(key_of(person), is_denial=True), *card.marked(Key.NAMELESS.fresh())]


def set_apart(card: Card, kind: Key) -> list[Mark]:
    return [*card.rest_held(), *card.marked(kind.fresh())]


def split(card: Card) -> list[Mark]:
    if not card.rest_held():
        raise ValidationError(_("Choose the pictures that show somebody else, and leave at least one."))
    return set_apart(card, Key.NAMELESS)


def merge(card: Card, other: Card) -> list[Mark]:
    """Where both have a name, the other's stays."""
    if card.is_beside(other):
        raise _two_people()
    key = next((each.key for each in (other, card) if Key.PERSON.matches(each.key)), other.key)
    return [*card.rest_held(), *card.marked(key), *other.marked(key)]


def swap(card: Card, other: Card, time: float) -> list[Mark]:
    """Each is the other from `time` on."""
    cards, marks = (card, other), []
    if not any((each.boxes.times >= time).any() for each in cards):
        raise ValidationError(_("Neither of them is seen after that moment."))
    own, theirs = (key_of(pk) if (pk := each.figure.found_person.person_id) else each.key for each in cards)
    for each, before, after in ((card, own, theirs), (other, theirs, own)):
        is_after = each.boxes.times >= time
        for rows, key in ((np.flatnonzero(~is_after)[::-1], before), (np.flatnonzero(is_after), after)):
            # The row nearest the moment fixes the cut, and the long tracklets hold the rest in place.
            _numbers, firsts, counts = np.unique(
                each.boxes.tracklets[rows], return_index=True, return_counts=True
            )
            held = {
                *rows[:1],
                *rows[firsts[np.argsort(-counts)[:SWAPPED_TRACKLETS]]],
                *rows[each.boxes.is_marked[rows]],
            }
            marks += [each.boxes.mark(row, key) for row in sorted(held)]
    return marks


def _confirmed_elsewhere(person: Person, part: Card) -> list[Mark]:
    """A name that rests on a seat would otherwise leave its card for this part."""
    found = part.figure.found_person
    seated = Figure.objects.filter(
        found_person__source=found.source, found_person__person=person, basis=Figure.Basis.SEAT
    )
    return [card.boxes.mark(min(card.rows), key_of(person.pk)) for card in map(Card, seated)]


def _two_people() -> ValidationError:
    return ValidationError(_("Those two are in the picture together, so they cannot be one person."))
