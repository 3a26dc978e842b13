"""Who probably sits in each of a survey's seats, and who is probably the teacher. A user confirms both."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from classroom.inputs.sources.nameable import nameable_people
from classroom.inputs.surveys.seats import SurveyedSeat, seats_of
from classroom.inputs.videos.corrections import Card
from classroom.models.lessons import Placement
from classroom.models.rooms import SAME_SEAT
from classroom.models.surveys import RoomSurvey
from classroom.models.videos import THINGS, Figure
from reid.geometry.boxes import centres, iou
from reid.identity.thresholds import IDENTITY

MOST_WALKERS_OFFERED = 8


@dataclass
class SeatProposal:
    number: int  # its place in the survey's seats
    seat: SurveyedSeat
    figure: Figure | None
    student: int | None = None
    doubted: int | None = None  # the other candidate, where their seat and their looks disagree


class Proposals:
    def __init__(self, survey: RoomSurvey) -> None:
        self.survey, self.lesson = survey, survey.video.source.lesson
        self.nameable = set(nameable_people(survey.video.source).values_list("pk", flat=True))
        self.teachers = [each for each in self.lesson.teachers.all() if each.pk in self.nameable]
        self._students = self.nameable - {each.pk for each in self.teachers}
        figures = Figure.objects.filter(found_person__source=survey.pk).select_related("found_person")
        self._boxes = {figure: figure.boxes for figure in figures.defer("embedding")}

    @cached_property
    def seats(self) -> list[SeatProposal]:
        """Likely swaps come first."""
        seats = [SeatProposal(at, seat, self._sitter(seat)) for at, seat in enumerate(seats_of(self.survey))]
        for each in seats:
            each.student = self._by_seat(each.seat)
        if not self.survey.is_confirmed:
            self._compare_with_looks(seats)
        for each in seats:
            # A name from the review page is a user's own word.
            if each.figure and (named := self._confirmed(each.figure)) in self._students:
                for other in seats:
                    other.student = None if other.student == named else other.student
                each.student, each.doubted = named, None
        return sorted(seats, key=lambda each: each.doubted is None)

    @cached_property
    def walkers(self) -> list[Figure]:
        """From the one who is on the move the most, and whoever has been named as a teacher."""
        teachers = {each.pk for each in self.teachers}
        people = [figure for figure in self._boxes if figure.basis not in THINGS]
        people.sort(key=lambda figure: (self._confirmed(figure) not in teachers, -self._roaming(figure)))
        named = sum(self._confirmed(figure) in teachers for figure in people)
        return people[: max(named, MOST_WALKERS_OFFERED)]

    @cached_property
    def likely_walkers(self) -> list[Figure]:
        """The first, and those who could be the same person at other times."""
        cards, teachers = list(map(Card, self.walkers)), {each.pk for each in self.teachers}
        return [
            card.figure
            for card in cards
            if card is cards[0] or not card.is_beside(cards[0]) or self._confirmed(card.figure) in teachers
        ]

    def cards_of(self, teacher: int) -> list[int]:
        named = [figure.pk for figure in self.walkers if self._confirmed(figure) == teacher]
        return named or [figure.pk for figure in self.walkers[:1] if len(self.teachers) == 1]

    def _roaming(self, figure: Figure) -> float:
        """Body widths from their usual place, summed over time. A wander counts for no more than a few."""
        boxes = self._boxes[figure].boxes
        middles = centres(boxes)
        widths = np.linalg.norm(middles - np.median(middles, axis=0), axis=1) / np.median(boxes[:, 2])
        return float((widths - 0.5).clip(0, 3).sum())

    def _confirmed(self, figure: Figure) -> int | None:
        return figure.found_person.person_id if figure.basis == Figure.Basis.CONFIRMED else None

    def _sitter(self, seat: SurveyedSeat) -> Figure | None:
        def overlap(figure: Figure) -> float:
            boxes = self._boxes[figure]
            then = boxes.boxes[np.abs(boxes.times - seat.time) < 0.01]
            return float(iou(then, np.array([seat.box])).max(initial=0))

        best = max(self._boxes if seat.box else (), key=overlap, default=None)
        return best if best and overlap(best) >= IDENTITY.mark_iou else None

    def _by_seat(self, seat: SurveyedSeat) -> int | None:
        for each in self._placements:
            is_theirs = seat.label and each.seat_label == seat.label
            if not seat.label and each.position:
                is_theirs = math.dist(each.position, (seat.x, seat.y)) < SAME_SEAT
            if is_theirs and each.student_id in self._students:
                return each.student_id
        return None

    @cached_property
    def _placements(self) -> list[Placement]:
        """This lesson's, or else those of the class's last lesson in the room that the video shows."""
        room = self.survey.room_id
        if room is None:
            return []
        lesson = (
            self.lesson
            if self.lesson.room_id == room
            else self.lesson.school_class.lessons.filter(room=room).first()
        )
        return list(lesson.placements.filter(is_absent=False)) if lesson else []

    def _compare_with_looks(self, seats: list[SeatProposal]) -> None:
        """Clothes change, so looks overrule the seats only for two who each look like the other."""
        pairs = [
            (each, each.student, like)
            for each in seats
            if each.figure and (like := each.figure.suggested_id) in self._students and like != each.student
        ]
        seated, swaps = {each.student for each in seats}, {(usual, like) for _each, usual, like in pairs}
        for each, usual, like in pairs:
            if (like, usual) in swaps:
                each.student, each.doubted = like, usual
            elif usual or like in seated:
                each.doubted = like
            else:
                each.student = like
