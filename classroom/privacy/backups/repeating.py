"""Repeats on a restored database what the ledger has noted. What it already holds is passed over."""

import datetime
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model

from classroom.inputs.photos.services import delete_photos
from classroom.inputs.sources.services import delete_source
from classroom.models import ledger
from classroom.models.accounts import User
from classroom.models.consent import Consent
from classroom.models.erasure import RemovedStudent
from classroom.models.photos import Photo
from classroom.models.school import Person
from classroom.privacy.backups.deletions import WATCHED
from classroom.privacy.deleting import delete_class, delete_enrolment, delete_lesson
from classroom.privacy.erasure.services import No, refuse, withdraw_as
from classroom.privacy.merging import merge_students
from classroom.research.experiments import delete_experiment
from classroom.school.accounts.services import RIGHTS, save_user
from classroom.school.consent.services import store_consents
from classroom.school.removed import readmit
from classroom.school.rooms.services import delete_room


@dataclass
class Repeated:
    counts: Counter[str] = field(default_factory=Counter)  # by kind of note
    left_to_do: list[str] = field(default_factory=list)


def repeat(notes: Iterable[ledger.Note], backup_made_at: datetime.datetime) -> Repeated:
    return _Repeater(sorted(notes, key=lambda note: note.moment), backup_made_at).run()


class _Repeater:
    def __init__(self, notes: list[ledger.Note], backup_made_at: datetime.datetime) -> None:
        self._notes, self._made_at, self._done = notes, backup_made_at, Repeated()
        self._restores = [note for note in notes if isinstance(note, ledger.Restore)]
        self._users = {user.username: user for user in User.objects.all()}
        self._rights: dict[User, dict[str, bool]] = {}

    def run(self) -> Repeated:
        for note in self._notes:
            kind = type(note).__name__.lower()
            try:
                with transaction.atomic():
                    self._done.counts[kind] += self._repeat(note)
            except ValidationError as error:
                what = (
                    f"{note.model} {note.row}" if isinstance(note, ledger.Deletion) else "a student's entry"
                )
                self._done.left_to_do.append(
                    f"the {kind} of {what} on {note.moment:%Y-%m-%d}. {' '.join(error.messages)}"
                )
        # Admins are made before others are unmade, so that the site is never without one.
        for user, rights in sorted(self._rights.items(), key=lambda pair: not _can_manage(pair[1])):
            self._set_rights(user, rights)
        return self._done

    def _repeat(self, note: ledger.Note) -> int:
        match note:
            case ledger.Yes():
                return self._give(note)
            case ledger.Refusals():
                return self._refuse(note)
            case ledger.Withdrawal():
                return self._withdraw(note)
            case ledger.Removal():
                RemovedStudent.objects.get_or_create(reference=note.fields["reference"], defaults=note.fields)
            case ledger.Readmission():
                readmit(note.reference)
            case ledger.Merge():
                return self._merge(note)
            case ledger.Deletion() if row := self._row(WATCHED[note.model], note.row, note.moment):
                _DELETE.get(note.model, Model.delete)(row)
                return int(not WATCHED[note.model]._base_manager.filter(pk=note.row).exists())
            case ledger.Account() if user := self._row(User, note.row, note.moment):
                self._rights[user] = note.rights
        return 0

    def _give(self, note: ledger.Yes) -> int:
        people = Person.objects.filter(key__in={row[0] for row in note.consents})
        # Whoever has an answer from that moment on had this one, too, when the backup was made.
        people = people.exclude(consents__recorded_at__gte=note.moment)
        by_key = {str(each.key): each for each in people.exclude(refusals__recorded_at__gt=note.moment)}
        consents = [
            Consent(
                person=by_key[key],
                scope=scope,
                given_on=_day(given_on),
                valid_until=_day(valid_until),
                recorded_by=self._users.get(by),
            )
            for key, scope, given_on, valid_until, by in note.consents
            if key in by_key
        ]
        store_consents(consents, note.moment)
        return len(consents)

    def _refuse(self, note: ledger.Refusals) -> int:
        rows = {key: details for key, *details in note.refusals}
        people = list(Person.objects.filter(key__in=rows).exclude(refusals__recorded_at=note.moment))
        for person in people:
            scopes, given_on, by = rows[str(person.key)]
            refuse(No(person, scopes, self._users.get(by), given_on=_day(given_on), at=note.moment))
        return len(people)

    def _withdraw(self, note: ledger.Withdrawal) -> bool:
        person = Person.objects.filter(key=note.person).exclude(erasures__requested_at=note.moment).first()
        if person:
            by, given_on = self._users.get(note.by or ""), _day(note.given_on)
            withdraw_as(
                No(
                    person,
                    note.scopes,
                    by,
                    note.removes_person,
                    note.has_run_out,
                    given_on=given_on,
                    at=note.moment,
                )
            )
        return bool(person)

    def _merge(self, note: ledger.Merge) -> bool:
        kept, dropped = (Person.objects.filter(key=key).first() for key in (note.kept, note.dropped))
        if dropped and kept:
            merge_students(kept, dropped, by=None)
        elif dropped:
            # Later notes call the child by the key of an entry that is newer than the backup.
            Person.objects.filter(pk=dropped.pk).update(key=note.kept)
        return bool(dropped and kept)

    def _set_rights(self, user: User, rights: dict[str, bool]) -> None:
        if all(getattr(user, name) == rights[name] for name in RIGHTS):
            return
        vars(user).update(rights)
        try:
            save_user(user)
            self._done.counts["account"] += 1
        except ValidationError:
            user.refresh_from_db()
            user.set_unusable_password()
            user.oidc_subject = ""
            user.save()
            user.tokens.all().delete()
            self._done.left_to_do.append(
                f"{user.username} has since stopped being an admin, but the backup has no other. Their "
                f"password no longer works. Run `deskround reset-link {user.username}`, and make a new admin."
            )

    def _row(self, model: type[Model], pk: int, at: datetime.datetime) -> Any:
        """The row that had this id at that moment, if the backup holds it."""
        name = model.__name__
        is_same = self._made_after(name, pk, at) is self._made_after(name, pk, self._made_at)
        return model._base_manager.filter(pk=pk).first() if is_same else None

    def _made_after(self, model: str, pk: int, at: datetime.datetime) -> ledger.Restore | None:
        """The earlier restore after which that row was made. Rows made after two of them can share an id."""
        for restore in reversed(self._restores):
            if restore.moment <= at:
                if pk > restore.last_ids.get(model, 0):
                    return restore
                at = datetime.datetime.fromisoformat(restore.back_to)
        return None


_DELETE: dict[str, Callable[[Any], object]] = {
    "Lesson": delete_lesson,
    "Source": delete_source,
    "Photo": lambda photo: delete_photos(Photo.objects.filter(pk=photo.pk)),
    "Experiment": delete_experiment,
    "Enrolment": delete_enrolment,
    "SchoolClass": delete_class,
    "Room": delete_room,
}


def _can_manage(rights: dict[str, bool]) -> bool:
    return rights["is_active"] and rights["is_admin"]


def _day(text: str | None) -> Any:
    return text and datetime.date.fromisoformat(text)
