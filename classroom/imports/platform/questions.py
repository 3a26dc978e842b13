"""What an import puts to the user: who is who, and which lesson a column belongs to."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from analytics.participation.records import Activity
from analytics.readers.platform.entries import Account, Entry, Occasion
from classroom.imports.platform.people import Found, Roll
from classroom.imports.platform.timetable import Timetable
from classroom.models.lessons import Lesson
from classroom.models.platform import ActivityKind
from classroom.school.lessons.clock import local_time

A_TEACHER = "teacher"
AS_WELL = "+"  # after a lesson's id
Choices = list[tuple[str, str]]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@dataclass(frozen=True)
class Question:
    about: Literal["person", "lesson", "activity"]
    subject: str
    hint: str
    choices: Choices
    answer: str  # the user's, or else what is proposed. Empty leaves it out.
    key: str = ""


@dataclass
class Interview:
    """An answer that is not among the choices leaves that person or column out."""

    answers: Mapping[str, str]
    questions: list[Question] = field(default_factory=list)

    def ask(self, identity: object, proposed: Question) -> str:
        key = f"{proposed.about}-{digest(identity)[:16]}"
        answer = self.answers.get(key, proposed.answer)
        answer = answer if any(answer == value for value, _label in proposed.choices) else ""
        self.questions.append(replace(proposed, key=key, answer=answer))
        return answer


class People:
    """Whom each of a file's accounts stands for, once the user's answers are in."""

    def __init__(self, accounts: Iterable[Account], roll: Roll, interview: Interview) -> None:
        self.matches = roll.match(accounts)
        self.students = {key: each.student for key, each in self.matches.items() if each.student}
        self.teachers = {key for key, each in self.matches.items() if each.how == Found.TEACHER}
        self.to_remember: dict[str, int | None] = {}  # by handle; None forgets
        self.formerly: dict[Account, int] = {}
        hints = {
            Found.IN_DOUBT: _("No student fits for certain."),
            Found.BY_LIKENESS: _("Matched by name or label."),
            Found.AS_BEFORE: _("As in an earlier import."),
        }
        choices = [("", _("Leave out")), (A_TEACHER, _("A teacher"))]
        codes = roll.codes_of_namesakes()
        choices += [
            (str(pk), f"{each.name} {codes.get(pk, '')}".strip()) for pk, each in roll.offered.items()
        ]
        asked = [(account, match) for account, match in self.matches.items() if match.how in hints]
        for account, match in sorted(asked, key=lambda pair: (list(hints).index(pair[1].how), pair[0])):
            own_id = account.ids[0][1].split()[0] if account.ids else ""
            label = f"{account.name} ({own_id})" if account.name and own_id else account.name or own_id
            question = Question("person", label[:200], hints[match.how], choices, str(match.student or ""))
            self._take(account, interview.ask(account, question))

    def _take(self, account: Account, answer: str) -> None:
        match, student = self.matches[account], int(answer) if answer.isdecimal() else None
        self.students.pop(account, None)
        if student:
            self.students[account] = student
        elif answer == A_TEACHER:
            self.teachers.add(account)
        before = match.student if match.how == Found.AS_BEFORE else None
        if student != before and 0 < len(account.handle) <= 255:
            self.to_remember[account.handle] = student
        if before and student != before:
            self.formerly[account] = before


class Placing(NamedTuple):
    lesson: int
    activity: Activity | None = None  # of a gradebook's column
    leaves: Collection[int] = ()  # the lessons that the column is moved out of


def place_occasions(
    entries: list[Entry],
    timetable: Timetable,
    interview: Interview,
    scrub: Callable[[str], str],
    held_in: Mapping[Occasion, set[int]],
) -> dict[Occasion, Placing]:
    """For each occasion that has a lesson. `held_in` gives the lessons that a column is already in."""
    suggested = {entry.occasion: entry.activity for entry in entries if entry.occasion}
    timed = {(each.account, each.occasion) for each in entries if each.occasion and each.occasion.time}
    taken = Counter((account, occasion.day) for account, occasion in timed)
    days_with_several = {day for (_account, day), count in taken.items() if count > 1}

    def offer(lessons: Iterable[Lesson]) -> Choices:
        return [("", _("No lesson")), *((str(each.pk), timetable.label(each)) for each in lessons)]

    activities = [(kind.value, str(kind.label)) for kind in ActivityKind if kind != ActivityKind.ATTENDANCE]
    placed: dict[Occasion, Placing] = {}
    for occasion, suggestion in suggested.items():
        activity, held = None, held_in.get(occasion, set())
        if occasion.day is None:
            title = scrub(occasion.title)
            hint, choices = _moves(held, timetable) if held else ("", offer(timetable.own.values()))
            lesson = interview.ask(occasion.identity, Question("lesson", title, hint, choices, ""))
            kind = interview.ask(
                occasion.identity, Question("activity", title, "", activities, str(suggestion))
            )
            lesson, activity = (lesson, Activity(kind)) if kind else ("", None)
        elif found := timetable.of(occasion, is_only_one_that_day=occasion.day not in days_with_several):
            lesson = str(found) if found in timetable.own else ""
        elif own := [each for each in timetable.on_day.get(occasion.day, []) if each.pk in timetable.own]:
            time = f" {local_time(occasion.time):%H:%M}" if occasion.time else ""
            label, hint = date_format(occasion.day, "j M Y") + time, _("Its time does not say which lesson.")
            lesson = interview.ask(occasion.identity, Question("lesson", label, hint, offer(own), ""))
        else:
            continue
        if lesson:
            pk = int(lesson.removesuffix(AS_WELL))
            placed[occasion] = Placing(pk, activity, () if lesson.endswith(AS_WELL) or pk in held else held)
    return placed


def _moves(held: set[int], timetable: Timetable) -> tuple[str, Choices]:
    """A piece of work counts once, unless the user says that the column has new marks for another lesson."""
    labels = {pk: timetable.label(lesson) for pk, lesson in timetable.own.items()}
    others = {pk: label for pk, label in labels.items() if pk not in held}
    choices = [
        ("", _("Leave as it is")),
        *((str(pk), _("Update it in %s") % label) for pk, label in labels.items() if pk in held),
        *((str(pk), _("Move it to %s") % label) for pk, label in others.items()),
        *((f"{pk}{AS_WELL}", _("Count it in %s as well") % label) for pk, label in others.items()),
    ]
    return _("It is already in %s.") % "; ".join(labels[pk] for pk in labels if pk in held), choices
