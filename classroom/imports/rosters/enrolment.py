"""Plans and applies a roster. Importing the same file again changes nothing."""

import datetime
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from analytics.names import folded, name_words
from analytics.readers import ReadOptions, label_key, left_out
from analytics.readers.oneroster import is_oneroster, read_oneroster
from analytics.readers.pupils import Pupil, name_key
from analytics.readers.rosters import Membership, Roster, read_roster
from classroom.core.plans import NEW, Line, Offer, Plan, reading
from classroom.core.writes import check_day
from classroom.imports.rosters.class_lists import ClassList, ClassLists, rows_of_class
from classroom.imports.rosters.directory import Directory, could_be_either, distinct
from classroom.models.school import Enrolment, Person, SchoolClass
from classroom.school.lessons.facts import seating_changed
from classroom.school.removed import RemovedStudents, left_out_note
from classroom.school.roll import students_by_name, students_with_classes, whereabouts
from classroom.school.usual_seats import seat_by_code

Role = Enrolment.Role
FIRST, LAST = datetime.date.min, datetime.date.max


def plan_roster(
    file: File,
    *,
    school_class: SchoolClass | None = None,
    day: datetime.date | None = None,
    others_leave: bool = False,
    day_first: bool | None = None,
    answers: Iterable[str] = (),
) -> "RosterPlan":
    """Each of `answers` is an offer's row, a colon, and a person's id or `new`."""
    if day:
        check_day(day)
    with reading(file) as path:
        read = read_oneroster if is_oneroster(path) else read_roster
        roster = read(path, ReadOptions(day_first=day_first), name=file.name or "")
    rows = rows_of_class(roster, school_class) if school_class else roster
    by_row = {row: answer for row, _colon, answer in (each.partition(":") for each in answers)}
    plan = RosterPlan(rows, school_class, day, others_leave, by_row)
    plan.notes += [Line(_("Left out"), text) for text in left_out(roster.dropped)]
    if others := len(roster) - len(rows):
        plan.notes.append(Line(_("Left out"), _("Rows of other classes: %d") % others))
    return plan


class RosterPlan(Plan):
    def __init__(
        self,
        roster: Roster,
        chosen: SchoolClass | None,
        day: datetime.date | None,
        others_leave: bool,
        answers: dict[str, str],
    ) -> None:
        super().__init__()
        self._is_dated, self._day = bool(day), day or timezone.localdate()
        self._others_leave, self._directory = others_leave, Directory()
        self._classes = ClassLists(self._directory, chosen, self._day)
        self._answers, self._on_roll = answers, students_by_name()
        self._names_in_file = {name_key(pupil.name) for pupil, _membership in roster}
        self._whereabouts: dict[int, str] = {}
        self._removed = RemovedStudents()
        self._edited: dict[int, Person | Enrolment] = {}
        self._teachers = {
            label_key(email): self._directory.people[pk]
            for pk, email in Person.objects.able_to_teach().values_list("pk", "user__email")
        }
        # Rows that say more claim their student first, and leave the namesake to the others.
        for number, row in sorted(enumerate(roster, 1), key=lambda each: self._vagueness(each[1])):
            self._plan_row(number, *row)
        self.offers.sort(key=lambda offer: offer.row)
        self.changes[:0] = [Line(_("New classes"), row.name) for row in self._classes.new]
        for each in self._classes.in_file:
            self._finish_class(each)
        self._note_namesakes()

    @transaction.atomic
    def apply(self) -> None:
        edited = list(self._edited.values())
        enrolments = [row for row in edited if isinstance(row, Enrolment)]
        SchoolClass.objects.bulk_create(self._classes.new)
        people = [row for row in edited if isinstance(row, Person)]
        for renamed in (row for row in people if row.pk):
            renamed.save()
        Person.objects.bulk_create(row for row in people if not row.pk)
        Enrolment.objects.bulk_update([row for row in enrolments if row.pk], ["code", "starts_on", "ends_on"])
        Enrolment.objects.bulk_create(row for row in enrolments if not row.pk)
        self._directory.save()
        for school_class in {row.school_class for row in enrolments}:
            if school_class.room_id:
                seat_by_code(school_class)
            seating_changed(school_class)

    def _vagueness(self, row: tuple[Pupil, Membership]) -> tuple[bool, bool]:
        return not self._directory.by_identifier(row[0]), not row[0].code

    def _plan_row(self, number: int, pupil: Pupil, membership: Membership) -> None:
        teacher = (
            self._teachers.get(pupil.identifiers.get("email", "-"))
            if membership.role == Role.TEACHER
            else None
        )
        if membership.role != Role.STUDENT and not teacher:
            heading = _("Left out: not a student, nor a teacher whose account has that email")
            self.notes.append(Line(heading, f"{pupil.name} ({membership.role})"))
            return
        if membership.has_left and not self._classes.is_known(pupil, membership.class_id):
            self._note_not_in_class(pupil)
            return
        own = self._classes.find(pupil, membership.class_id)
        if own.has_ended_by(membership.starts_on or self._day):
            self.notes.append(Line(_("Left out: the class has ended"), f"{pupil.name}: {own.row}"))
            return
        person = teacher or self._directory.by_identifier(pupil) or self._namesake(pupil, membership, own)
        if membership.has_left:
            if not (person and own.of(person)):
                self._note_not_in_class(pupil)
            for enrolment in own.of(person) if person else []:
                self._leave(enrolment, membership.ends_on)
            return
        person = person or self._offer(number, pupil, own)
        if not teacher and (removed := self._removed.meant_by(pupil, fits_someone=person is not None)):
            self.notes.append(Line(*left_out_note(removed, pupil)))
            return
        person = teacher or self._update_person(person, pupil)
        own.listed.add(id(person))
        self._enrol(own, person, pupil, membership)

    def _namesake(self, pupil: Pupil, membership: Membership, own: ClassList) -> Person | None:
        key = name_key(pupil.name)
        alike = [
            each
            for each in own.students_by_name[folded(key)]
            if id(each.person) not in own.listed and self._directory.could_be(pupil, each.person)
        ]
        # Accents may be missing, unless the file spells that student's name with them too.
        same = [each for each in alike if name_key(each.person.name) == key] or [
            each for each in alike if name_key(each.person.name) not in self._names_in_file
        ]
        coded = [each for each in same if pupil.code and label_key(each.code) == label_key(pupil.code)]
        current = [each for each in same if (each.ends_on or LAST) >= self._day]
        people = distinct(each.person for each in coded or current or same)
        if len(people) > 1:
            if pupil.identifiers or pupil.code or membership != Membership():
                raise could_be_either(pupil)
            own.guessed.add(folded(key))
        return people[0] if people else None

    def _offer(self, number: int, pupil: Pupil, own: ClassList) -> Person | None:
        """A name alone never makes a row someone from another class: they would get that child's consent."""
        namesakes = (self._directory.people[pk] for pk in self._on_roll.get(name_words(pupil.name), ()))
        people = {
            str(each.pk): each
            for each in namesakes
            if id(each) not in own.listed and self._directory.could_be(pupil, each)
        }
        if not people:
            return None
        self._whereabouts = self._whereabouts or {
            each.pk: f"{each.name}: {whereabouts(each)}" for each in students_with_classes()
        }
        candidates = {each.pk: self._whereabouts[each.pk] for each in people.values()}
        answer = self._answers.get(str(number), "")
        answer = answer if answer == NEW or answer in people else ""
        self.offers.append(Offer(number, pupil.name, own.row.name, candidates, answer))
        if person := people.get(answer):
            self.changes.append(Line(_("Already on the roll, with their consent"), candidates[person.pk]))
        return person

    def _note_not_in_class(self, pupil: Pupil) -> None:
        self.notes.append(Line(_("Left out: has left, and is not in the class"), pupil.name))

    def _update_person(self, person: Person | None, pupil: Pupil) -> Person:
        if person is None:
            person = Person(name=pupil.name)
            self._edited[id(person)] = person
        elif _is_new_name(pupil.name, person.name):
            self.changes.append(Line(_("New names"), f"{person.name} → {pupil.name}"))
            person.name, self._edited[id(person)] = pupil.name, person
        if (new := self._directory.remember(pupil, person)) and person.pk:
            self.changes.append(Line(_("New ids"), f"{person.name}: {', '.join(each.value for each in new)}"))
        return person

    def _enrol(self, own: ClassList, person: Person, pupil: Pupil, membership: Membership) -> None:
        earlier, start = own.of(person), membership.starts_on
        during = [
            each
            for each in earlier
            if (each.ends_on or LAST) >= (start or (FIRST if membership.ends_on else self._day))
            and each.first_day <= (membership.ends_on or LAST)
        ]
        given = {"code": pupil.code, "starts_on": start, "ends_on": membership.ends_on}
        given = {name: value for name, value in given.items() if value}
        if during:
            enrolment = during[-1]
            if all(getattr(enrolment, name) == value for name, value in given.items()):
                return
            heading = _("New codes or dates")
        else:
            enrolment = Enrolment(school_class=own.row, person=person, role=membership.role)
            # A newcomer must not count as missed in the lessons before they came.
            if (own.had_students or self._is_dated) and (membership.ends_on or LAST) >= self._day:
                enrolment.starts_on = self._day
            own.add(enrolment)
            heading = _("Joining") if membership.role == Role.STUDENT else _("Teachers added")
        vars(enrolment).update(given)
        if (enrolment.starts_on or FIRST) > (enrolment.ends_on or LAST):
            raise ValidationError(_("%s: the last day is before the day they joined.") % pupil.place)
        self._record(heading, enrolment)

    def _leave(self, enrolment: Enrolment, stated: datetime.date | None = None) -> None:
        last_day = max(min(self._day - datetime.timedelta(days=1), stated or LAST), enrolment.first_day)
        if (enrolment.ends_on or LAST) > last_day:
            enrolment.ends_on = last_day
            self._record(_("Leaving"), enrolment)

    def _finish_class(self, own: ClassList) -> None:
        students = [each for each in own.enrolments if each.role == Role.STUDENT]
        for each in students:
            if id(each.person) in own.listed or each.last_day < self._day:
                continue
            if not self._others_leave:
                self.notes.append(Line(_("Not in the file, and staying"), _described(each)))
            elif folded(name_key(each.person.name)) in own.guessed:
                raise could_be_either(Pupil(own.row.name, each.person.name, {}))
            else:
                self._leave(each)
        self._check_overlaps(own)

    def _check_overlaps(self, own: ClassList) -> None:
        sharing: dict[object, list[Enrolment]] = defaultdict(list)
        for each in sorted(own.enrolments, key=lambda each: each.first_day):
            sharing[id(each.person)].append(each)
            sharing[label_key(each.code) or id(each)].append(each)
        for earlier, later in itertools.chain.from_iterable(map(itertools.pairwise, sharing.values())):
            if (earlier.ends_on or LAST) >= (later.starts_on or FIRST) and {
                id(earlier),
                id(later),
            } & self._edited.keys():
                raise ValidationError(
                    _("These would overlap: %(one)s, and %(other)s. Change a code or a date.")
                    % {"one": _described(earlier), "other": _described(later)}
                )

    def _note_namesakes(self) -> None:
        new = [row for row in self._edited.values() if isinstance(row, Person) and not row.pk]
        counts = Counter(name_words(person.name) for person in [*self._directory.people.values(), *new])
        heading = _(
            "New, though another student has that name. If they are one child, merge them under All students."
        )
        self.notes += [Line(heading, person.name) for person in new if counts[name_words(person.name)] > 1]

    def _record(self, heading: str, enrolment: Enrolment) -> None:
        self._edited[id(enrolment)] = enrolment
        self.changes.append(Line(heading, _described(enrolment)))


def _is_new_name(listed: str, stored: str) -> bool:
    """A list that drops accents, or turns names round, must not do that to the roll."""
    is_poorer = listed.isascii() and name_words(listed) == name_words(stored)
    return name_key(listed) != name_key(stored) and not is_poorer


def _described(enrolment: Enrolment) -> str:
    parts = [
        _("%(person)s in %(class)s")
        % {"person": enrolment.person.name, "class": enrolment.school_class.name},
        enrolment.code and _("code %s") % enrolment.code,
        enrolment.starts_on and _("from %s") % date_format(enrolment.starts_on),
        enrolment.ends_on and _("last day %s") % date_format(enrolment.ends_on),
    ]
    return ", ".join(part for part in parts if part)
