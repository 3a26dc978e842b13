"""The school's classes in memory, and which of them a roster's row means."""

import datetime
from collections import defaultdict

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from analytics.names import folded
from analytics.readers import label_key
from analytics.readers.pupils import Pupil, name_key
from analytics.readers.rosters import Roster
from classroom.imports.rosters.directory import Directory
from classroom.models.school import Enrolment, Person, SchoolClass


class ClassList:
    def __init__(self, row: SchoolClass) -> None:
        self.row = row
        self.enrolments: list[Enrolment] = []
        self.students_by_name: dict[str, list[Enrolment]] = defaultdict(list)  # from before the import
        self.had_students = False
        self.listed: set[int] = set()  # the `id()` of each person in the file
        self.guessed: set[str] = set()  # names in the file that fit several students
        self._by_person: dict[int, list[Enrolment]] = defaultdict(list)

    def add(self, enrolment: Enrolment) -> None:
        self.enrolments.append(enrolment)
        self._by_person[id(enrolment.person)].append(enrolment)
        if enrolment.pk and enrolment.role == Enrolment.Role.STUDENT:
            self.students_by_name[folded(name_key(enrolment.person.name))].append(enrolment)
            self.had_students = True

    def has_ended_by(self, day: datetime.date) -> bool:
        return bool(self.row.ends_on and self.row.ends_on < day)

    def of(self, person: Person) -> list[Enrolment]:
        return sorted(self._by_person[id(person)], key=lambda each: each.starts_on or datetime.date.min)


class ClassLists:
    def __init__(self, directory: Directory, chosen: SchoolClass | None, day: datetime.date) -> None:
        lists = {row.pk: ClassList(row) for row in SchoolClass.objects.all()}
        for enrolment in Enrolment.objects.order_by("pk"):
            own = lists[enrolment.school_class_id]
            enrolment.person, enrolment.school_class = directory.people[enrolment.person_id], own.row
            own.add(enrolment)
        self._chosen = lists[chosen.pk] if chosen else None
        self._by_roster_id = {each.row.roster_id: each for each in lists.values() if each.row.roster_id}
        self._by_name: dict[str, list[ClassList]] = defaultdict(list)
        for each in lists.values():
            # This year's 7A is not last year's.
            if not each.has_ended_by(day):
                self._by_name[label_key(each.row.name)].append(each)
        self.new: list[SchoolClass] = []
        self.in_file: dict[ClassList, None] = {}

    def find(self, pupil: Pupil, roster_id: str) -> ClassList:
        found = self._chosen or self._by_roster_id.get(roster_id) or self._named(pupil, roster_id)
        self.in_file[found] = None
        if roster_id:
            self._by_roster_id[roster_id] = found
        return found

    def is_known(self, pupil: Pupil, roster_id: str) -> bool:
        return bool(
            self._chosen or roster_id in self._by_roster_id or self._by_name[label_key(pupil.class_name)]
        )

    def _named(self, pupil: Pupil, roster_id: str) -> ClassList:
        if not pupil.class_name:
            raise ValidationError(_("%s: no class is given. Choose the class to import into.") % pupil.place)
        same = self._by_name[label_key(pupil.class_name)]
        # OneRoster tells classes of one title apart.
        free = [each for each in same if not (roster_id and (each.row.roster_id or each in self.in_file))]
        if len(free) > 1:
            raise ValidationError(
                _("%(place)s: several classes are called %(name)s. Rename one, or choose the class.")
                % {"place": pupil.place, "name": pupil.class_name}
            )
        if not free:
            self.new.append(SchoolClass(name=pupil.class_name, roster_id=roster_id))
            same += (free := [ClassList(self.new[-1])])
        return free[0]


def rows_of_class(roster: Roster, school_class: SchoolClass) -> Roster:
    names = dict.fromkeys(pupil.class_name for pupil, _membership in roster if pupil.class_name)
    if len(names) <= 1:
        return roster
    if rows := [row for row in roster if label_key(row[0].class_name) == label_key(school_class.name)]:
        return rows
    raise ValidationError(
        _("None of the file's classes is called %(name)s: %(names)s. Leave the class to the file.")
        % {"name": school_class.name, "names": ", ".join(list(names)[:12])}
    )
