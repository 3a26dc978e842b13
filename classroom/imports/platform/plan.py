"""Turns a platform's file into the changes that importing it makes."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from django.db.models import QuerySet

from analytics.participation.records import Activity
from analytics.readers.platform.entries import Account, Entry, Occasion, PlatformFile
from classroom.access.rules import To, allowed
from classroom.access.scrubbing import NOBODY, Scrubber
from classroom.core.plans import Plan
from classroom.imports.platform import wording
from classroom.imports.platform.changes import Changes, Content, Place
from classroom.imports.platform.people import Found, Roll
from classroom.imports.platform.questions import Interview, People, digest, place_occasions
from classroom.imports.platform.timetable import Timetable
from classroom.jobs.queue import update_results
from classroom.models.lessons import Lesson, Placement
from classroom.models.platform import ActivityKind, PlatformAccount, PlatformRecord
from classroom.models.school import Person, SchoolClass
from classroom.school.lessons.clock import local_time

_ADDRESS = re.compile(r"[\w.+-]+@[\w.-]+|\b\d{1,3}(?:\.\d{1,3}){3}\b|https?://\S+")
_LONGEST_ITEM = 200


class RecordsPlan(Plan):
    def __init__(
        self, file: PlatformFile, user: Any, school_class: SchoolClass, answers: Mapping[str, str]
    ) -> None:
        super().__init__()
        self.file, self._class, self._user = file, school_class, user
        self.left_out: Counter[str] = Counter({str(reason): count for reason, count in file.skipped.items()})
        self.untimed: dict[Lesson, None] = {}
        self._contradicting: dict[Place, list[int]] = {}
        self._roll, self.timetable = Roll(user, school_class, file.platform), Timetable(user, school_class)
        accounts, interview = file.accounts, Interview(answers)
        self._scrubber = _scrubber(school_class, accounts)
        self._item = cache(self._scrubbed)
        self._people = People(accounts, self._roll, interview)
        self._occasions = place_occasions(
            file.entries, self.timetable, interview, self._item, self._held_in()
        )
        self.questions = interview.questions
        placements = Placement.objects.filter(lesson__in=self.timetable.own, student__in=self._roll.offered)
        self._is_absent = {
            row[:2]: row[2] for row in placements.values_list("lesson", "student", "is_absent")
        }

        said = self._said()
        self._changes = Changes(self._stored().filter(lesson__in={place.lesson for place in said}), said)
        self._changes.mark_silences(self._in_log())
        self.changes = wording.changes(self._changes, self.timetable, len(self._people.to_remember))
        self.notes = wording.notes(self.left_out, list(self._contradicting.values()), file.is_partial)

    @property
    def digest(self) -> str:
        changes = self._changes
        return digest(
            changes.added(), changes.replaced(), sorted(changes.removed()), self._people.to_remember
        )[:16]

    def apply(self) -> None:
        platform, students = self.file.platform, self._class.enrolments.values("person")
        for handle, student in self._people.to_remember.items():
            PlatformAccount.objects.filter(
                platform=platform, identifier=handle, student__in=students
            ).delete()
            if student:
                PlatformAccount.objects.create(platform=platform, identifier=handle, student_id=student)
        for lesson in self._changes.write(platform, self._user):
            update_results(self.timetable.own[lesson])

    def _stored(self) -> QuerySet[PlatformRecord]:
        return PlatformRecord.objects.filter(lesson__in=self.timetable.own, student__in=self._roll.offered)

    def _held_in(self) -> dict[Occasion, set[int]]:
        """The lessons in which an earlier import put each of a gradebook's columns."""
        columns = {
            digest(self.file.platform, entry.identity): entry.occasion
            for entry in self.file.entries
            if entry.occasion and entry.occasion.day is None
        }
        held = defaultdict(set)
        own = self._stored() & allowed(self._user, PlatformRecord, To.CHANGE)
        for lesson, key in own.values_list("lesson", "key") if columns else ():
            if key in columns:
                held[columns[key]].add(lesson)
        return held

    def _said(self) -> dict[Place, Content | None]:
        said: dict[Place, Content | None] = {}
        rows: dict[Place, int] = {}
        for entry in self.file.entries:
            account, activity = self._whose(entry)
            if not activity:
                self.left_out[self._why_no_activity(entry)] += 1
                continue
            lesson, chosen, leaves = self._placing(entry)
            student = self._people.students.get(account)
            key = digest(self.file.platform, entry.identity) if lesson else ""
            if student:
                said |= {Place(earlier, student, key): None for earlier in leaves}
            if lesson and account in self._people.formerly:
                said.setdefault(Place(lesson, self._people.formerly[account], key), None)
            if not student or not lesson or (lesson, student) not in self._is_absent:
                is_empty = entry.took_part is None
                self.left_out["no_value" if is_empty else self._why_not(entry, account, lesson)] += 1
                continue
            place, content = Place(lesson, student, key), self._content(entry, chosen or activity)
            if not content:
                self.left_out["no_value"] += 1
            if not (earlier := said.get(place)):
                said[place], rows[place] = content, entry.row
            elif content and content.says_the_same(earlier):
                self.left_out["duplicate"] += 1
            elif content:
                self._contradicting.setdefault(place, [rows[place]]).append(entry.row)
        if voided := {digest(self.file.platform, identity) for identity in self.file.voided}:
            stored = self._stored().filter(platform=self.file.platform).values_list(*Place._fields)
            said |= {Place(*row): None for row in stored if row[2] in voided}
        return {place: content for place, content in said.items() if place not in self._contradicting}

    def _whose(self, entry: Entry) -> tuple[Account, Activity | None]:
        teachers = self._people.teachers
        if entry.account in teachers:
            is_to_student = entry.towards and entry.towards not in teachers
            return entry.towards or entry.account, Activity.WITH_TEACHER if is_to_student else None
        if entry.activity == Activity.WITH_STUDENTS and entry.towards in teachers:
            return entry.account, Activity.WITH_TEACHER
        return entry.account, entry.activity

    def _placing(self, entry: Entry) -> tuple[int | None, Activity | None, Collection[int]]:
        if entry.occasion:
            return self._occasions.get(entry.occasion, (None, None, ()))
        lesson = self.timetable.at(entry.time or 0)
        return lesson if lesson in self.timetable.own else None, None, ()

    def _content(self, entry: Entry, activity: Activity) -> Content | None:
        if entry.took_part is None:
            return None
        item = self._item(entry.item) or str(ActivityKind(activity).label)
        return Content(
            activity.value, entry.time if entry.took_part else None, entry.took_part, entry.mark, item
        )

    def _why_no_activity(self, entry: Entry) -> str:
        if entry.account in self._people.teachers:
            return "teacher"
        # A grade counts once the user says that whoever gave it is a teacher.
        is_stranger = entry.towards and entry.account not in self._people.students
        return self._why_not(entry, entry.account, None) if is_stranger else "no_activity"

    def _why_not(self, entry: Entry, account: Account, lesson: int | None) -> str:
        if account not in self._people.students:
            reasons = {Found.WITHHELD: "no_consent", Found.ELSEWHERE: "elsewhere"}
            return reasons.get(self._people.matches[account].how, "unmatched")
        if lesson:
            return "not_placed"
        if entry.time is None:
            return "no_lesson"
        untimed = self.timetable.untimed.get(local_time(entry.time).date(), [])
        self.untimed |= dict.fromkeys(untimed)
        return "untimed" if untimed else "outside"

    def _in_log(self) -> dict[int, list[int]]:
        in_file = (
            set(self._people.students.values()) if self.file.is_log and not self.file.is_partial else set()
        )
        students = defaultdict(list)
        for (lesson, student), is_absent in sorted(self._is_absent.items()):
            if student in in_file and not is_absent:
                students[lesson].append(student)
        return students

    def _scrubbed(self, item: str) -> str:
        text = " ".join(item.replace("\0", " ").split())[: 2 * _LONGEST_ITEM]
        return self._scrubber(_ADDRESS.sub(NOBODY, text))[:_LONGEST_ITEM]


def _scrubber(school_class: SchoolClass, accounts: list[Account]) -> Scrubber:
    """Hides everyone in the class, and everyone else whom the file knows of."""
    names = {
        *school_class.enrolments.values_list("person__name", flat=True),
        *(each.name for each in accounts),
    }
    return Scrubber.hiding(Person(pk=number, name=name) for number, name in enumerate(sorted(names), 1))
