"""Plans and applies a table of consent. An empty cell changes nothing, and an old file undoes nothing."""

import datetime
from collections import defaultdict
from dataclasses import replace

from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from analytics.names import folded
from analytics.readers import ReadOptions, label_key
from analytics.readers.consents import ConsentRow, read_consents
from analytics.readers.pupils import Pupil, name_key
from classroom.core.plans import Line, Plan, reading
from classroom.imports.rosters.directory import Directory, could_be_either, distinct
from classroom.models.accounts import User
from classroom.models.consent import Consent, scope_names
from classroom.models.erasure import Erasure, RemovedStudent
from classroom.models.lessons import Placement
from classroom.models.school import Enrolment, Person, SchoolClass
from classroom.models.sources import Source
from classroom.privacy.erasure.reach import described
from classroom.privacy.erasure.services import No, record_refusals, withdraw_as
from classroom.privacy.postures import holding_postures
from classroom.school.consent.history import standings
from classroom.school.consent.services import give_consent
from classroom.school.removed import RemovedStudents, left_out_note


def plan_consent(
    file: File, *, by: User, school_class: SchoolClass | None = None, day_first: bool | None = None
) -> "ConsentPlan":
    with reading(file) as path:
        rows = read_consents(path, ReadOptions(day_first=day_first), name=file.name)
    return ConsentPlan(rows, school_class, by)


class ConsentPlan(Plan):
    def __init__(self, rows: list[ConsentRow], school_class: SchoolClass | None, by: User) -> None:
        super().__init__()
        self._by, self._today, self._directory = by, timezone.localdate(), Directory()
        self._given: list[Consent] = []
        self._refused: list[No] = []
        self._erasing: list[No] = []
        self._has_one_class = bool(school_class)
        self._enrolled: dict[tuple[str, str], list[Enrolment]] = defaultdict(list)
        enrolments = school_class.enrolments if school_class else Enrolment.objects
        for each in enrolments.select_related("school_class"):
            each.person = self._directory.people[each.person_id]
            self._enrolled["name", name_key(each.person.name)].append(each)
            self._enrolled["folded", folded(each.person.name)].append(each)
            self._enrolled["code", label_key(each.code)].append(each)
        self._standings, self._removed = standings(), RemovedStudents(with_readmitted=True)
        self._leaving = set(
            Erasure.objects.running().filter(removes_person=True).values_list("person", flat=True)
        )
        placed = Placement.objects.values_list("student", flat=True).order_by().distinct()
        self._in_files = set(placed.filter(lesson__sources__isnull=False))
        self._in_postures = set(placed.filter(lesson__sources__in=holding_postures(Source.objects.all())))
        seen: dict[Person, ConsentRow] = {}
        for row in rows:
            person = self._find(row.pupil)
            if any(row.answers.values()) and (removed := self._removed_since(row, person)):
                heading = _(
                    "Left out: a yes that may be for a child who was taken off the roll, with no later date. "
                    "If it is for another child, record it on their page."
                )
                self.notes.append(Line(heading, left_out_note(removed, row.pupil)[1]))
                if person:
                    self._plan_row(person, _without_yes(row))
            elif person is None:
                self.notes.append(
                    Line(_("Left out: no such student is enrolled"), f"{row.pupil.place}: {row.pupil.name}")
                )
            elif (first := seen.setdefault(person, row)) is row:
                self._plan_row(person, row)
            elif (first.answers, first.valid_until) != (row.answers, row.valid_until):
                raise ValidationError(
                    _("%(place)s: %(name)s has other answers in an earlier row. Keep one.")
                    % {"place": row.pupil.place, "name": person.name}
                )

    @transaction.atomic
    def apply(self) -> None:
        for no in self._erasing:
            withdraw_as(no)
        record_refusals(self._refused)
        give_consent(self._given)

    def _find(self, pupil: Pupil) -> Person | None:
        if person := self._directory.by_identifier(pupil):
            return None if person.pk in self._leaving else person
        if self._removed.with_id_of(pupil):
            return None
        key = ("name", name_key(pupil.name)) if pupil.name else ("code", label_key(pupil.code))
        if pupil.name and not self._enrolled[key]:
            key = ("folded", folded(key[1]))
        same = [
            each
            for each in (self._enrolled[key] if key[1] else [])
            if self._directory.could_be(pupil, each.person)
            and each.person_id not in self._leaving
            and (not (pupil.code and each.code) or label_key(each.code) == label_key(pupil.code))
            and (
                self._has_one_class or label_key(pupil.class_name) in ("", label_key(each.school_class.name))
            )
        ]
        if len(people := distinct(each.person for each in same)) > 1:
            raise could_be_either(pupil)
        return people[0] if people else None

    def _removed_since(self, row: ConsentRow, person: Person | None) -> RemovedStudent | None:
        """The child whose yes this may be, though it now fits a namesake or the next to have their code."""
        pupil = row.pupil
        fits = [self._removed.meant_by(pupil, fits_someone=bool(self._directory.by_identifier(pupil)))]
        if person and not pupil.name and not pupil.identifiers:
            classes = [each.school_class_id for each in self._enrolled["code", label_key(pupil.code)]]
            fits += self._removed.with_code(pupil.code, classes)
        day = row.given_on or datetime.date.min
        return next((each for each in fits if each and day <= each.removed_on), None)

    def _plan_row(self, person: Person, row: ConsentRow) -> None:
        given_on = row.given_on or self._today
        if given_on > self._today:
            raise ValidationError(_("%s: that day is still to come.") % row.pupil.place)
        if row.valid_until and row.valid_until < self._today and any(row.answers.values()):
            self.notes.append(Line(_("Left out: this consent has already ended"), person.name))
            row = _without_yes(row)
        yes = [
            scope for scope, is_yes in row.answers.items() if is_yes and self._is_new_yes(person, scope, row)
        ]
        no = [
            scope
            for scope, is_yes in row.answers.items()
            if not is_yes and self._is_new_no(person, scope, row)
        ]
        if yes:
            details = {"given_by": row.given_by[:200], "given_on": given_on, "valid_until": row.valid_until}
            self._given += [
                Consent(person=person, scope=scope, recorded_by=self._by, **details) for scope in yes
            ]
            until = _(", until %s") % date_format(row.valid_until) if row.valid_until else ""
            self.changes.append(Line(_("Consent given"), f"{person.name}: {scope_names(yes)}{until}"))
        if no:
            self._plan_no(No(person, no, self._by, given_by=row.given_by[:200], given_on=given_on))

    def _plan_no(self, no: No) -> None:
        person, reach = no.person, no.reach
        text = f"{person.name}: {scope_names(list(no.scopes))}."
        # Most are first refusals, of which nothing can be stored. Asking about each would take minutes.
        may_erase = any(self._standings[person.pk, scope].has_yes for scope in no.scopes) or (
            (reach.covers_names_in_video and (person.pk in self._in_files or person.user_id))
            or (reach.covers_posture and person.pk in self._in_postures)
        )
        if may_erase and no.erases:
            self._erasing.append(no)
            text += "".join(f" {label}: {count}." for label, count in described(reach.counts()))
            self.changes.append(Line(_("Consent withdrawn or refused, and data erased for good"), text))
        else:
            self._refused.append(no)
            self.changes.append(Line(_("Refused"), text))

    def _is_new_yes(self, person: Person, scope: str, row: ConsentRow) -> bool:
        standing = self._standings[person.pk, scope]
        if (no := standing.no) and (row.given_on or datetime.date.min) <= no.given_on:
            if not standing.has_yes:
                heading = _("Left out: they have said no, and the row has no later date")
                self.notes.append(Line(heading, f"{person.name}: {scope_names([scope])}"))
            return False
        if not standing.consents:
            return True
        latest = max(standing.consents, key=lambda each: each.given_on)
        if row.given_on and row.given_on != latest.given_on:
            return row.given_on > latest.given_on
        # Without a later date, it may be a form that was recorded before.
        return bool(row.valid_until) and row.valid_until not in {
            each.valid_until for each in standing.consents
        }

    def _is_new_no(self, person: Person, scope: str, row: ConsentRow) -> bool:
        standing = self._standings[person.pk, scope]
        if standing.is_no and standing.no:
            return bool(row.given_on and row.given_on > standing.no.given_on)
        given = [each.given_on for each in standing.consents if not each.withdrawn_at]
        if given and row.given_on and row.given_on < max(given):
            heading = _("Left out: consent was given after the row's date")
            self.notes.append(Line(heading, f"{person.name}: {scope_names([scope])}"))
            return False
        return True


def _without_yes(row: ConsentRow) -> ConsentRow:
    answers = {scope: False for scope, is_yes in row.answers.items() if not is_yes}
    return replace(row, answers=answers, valid_until=None)
