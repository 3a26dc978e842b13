import datetime
import uuid
from collections.abc import Collection, Iterable

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from classroom.core.writes import TooLarge, check_row
from classroom.jobs.cause import for_consent_of
from classroom.jobs.queue import reread_logs
from classroom.models import ledger
from classroom.models.accounts import User
from classroom.models.consent import Consent, Scope, SignedForm, consenting, scope_names
from classroom.models.erasure import Erasure
from classroom.models.lessons import Lesson
from classroom.models.school import Person
from classroom.school.consent.history import standings

MOST_FORM_BYTES = 20 * 10**6
FORM_SIGNATURES = {b"%PDF-": "pdf", b"\x89PNG": "png", b"\xff\xd8\xff": "jpg"}


@transaction.atomic
def give_consent(consents: Collection[Consent], *, form: File | None = None) -> None:
    """Record these, then redo those people's lessons. A signed form is for one person."""
    people, today = {consent.person_id for consent in consents}, timezone.localdate()
    answers = standings(people)
    leaving = Erasure.objects.running().filter(removes_person=True, person__in=people).first()
    if leaving and leaving.person:
        raise ValidationError(_("%s is being taken off the school's roll.") % leaving.person.name)
    for consent in consents:
        check_row(consent, exclude=["person", "recorded_by"])
        if consent.given_on > today:
            raise ValidationError(_("Consent cannot be given on a day that is still to come."))
        if consent.valid_until and consent.valid_until < consent.given_on:
            raise ValidationError(_("The consent ends before it was given."))
        if (no := answers[consent.person_id, consent.scope].no) and consent.given_on < min(
            no.given_on, today
        ):
            raise ValidationError(
                _("%(name)s said no to %(scope)s on %(day)s. A yes from before that day does not count.")
                % {
                    "name": consent.person.name,
                    "scope": scope_names([no.scope]),
                    "day": date_format(no.given_on),
                }
            )
    if form:
        [person] = people
        signed = _store_form(person, form)
        for consent in consents:
            consent.form = signed
    store_consents(consents, timezone.now())


def store_consents(consents: Collection[Consent], moment: datetime.datetime) -> None:
    """Without checks, for a restore too."""
    if not consents:
        return
    people = {consent.person_id for consent in consents}
    being_erased = _being_erased(people)
    for consent in consents:
        # In force at once, it would make the erasure spare what is to go.
        consent.is_waiting = (consent.person_id, consent.scope) in being_erased
        consent.recorded_at = moment
        if consent.valid_until:
            # The latest word counts, also when it is for a shorter time.
            earlier = Consent.objects.filter(
                person=consent.person_id,
                scope=consent.scope,
                given_on__lte=consent.given_on,
                withdrawn_at=None,
            )
            earlier.exclude(valid_until__lte=consent.valid_until).update(valid_until=consent.valid_until)
    Consent.objects.bulk_create(consents)
    keys = dict(Person.objects.filter(pk__in=people).values_list("pk", "key"))
    rows = [
        [
            *(str(keys[each.person_id]), each.scope, str(each.given_on)),
            *(each.valid_until and str(each.valid_until), each.recorded_by and each.recorded_by.username),
        ]
        for each in consents
    ]
    ledger.record(ledger.Yes(rows, at=ledger.stamp(moment)))
    _redo_lessons(people)


@transaction.atomic
def release_waiting_consents() -> None:
    waiting = list(Consent.objects.filter(is_waiting=True))
    being_erased = _being_erased({each.person_id for each in waiting})
    ready = [each for each in waiting if (each.person_id, each.scope) not in being_erased]
    Consent.objects.filter(pk__in=[each.pk for each in ready]).update(is_waiting=False)
    _redo_lessons({each.person_id for each in ready})


def _being_erased(people: set[int]) -> set[tuple[int, str]]:
    erasing = Erasure.objects.running().filter(person__in=people).values_list("person", "scopes")
    return {(person, scope) for person, scopes in erasing for scope in scopes}


def _redo_lessons(people: set[int]) -> None:
    with for_consent_of(people):
        reread_logs(
            Lesson.objects.filter(Q(placements__student__in=people) | Q(teachers__in=people)).distinct()
        )


def give_own_consent(user: User, scopes: Iterable[Scope]) -> None:
    held = Consent.objects.in_force().filter(person=user.person).values_list("scope", flat=True)
    give_consent(
        [
            Consent(person=user.person, scope=scope, given_by=user.name, recorded_by=user)
            for scope in scopes
            if scope not in held
        ]
    )


def teachers_without_consent(lesson: Lesson, *, on_video: bool) -> list[Person]:
    return list(lesson.teachers.exclude(pk__among=consenting(on_video=on_video)))


def check_teachers_consent(lesson: Lesson, *, on_video: bool) -> None:
    if missing := teachers_without_consent(lesson, on_video=on_video):
        raise ValidationError(
            _(
                "%s has not agreed to be recorded and named. They can agree on this lesson's page, "
                "or an admin can record it."
            )
            % missing[0].name
        )


def _store_form(person_id: int, content: File) -> SignedForm:
    if content.size > MOST_FORM_BYTES:
        raise TooLarge(_("The signed form is larger than the limit of 20 MB. Scan it at a lower quality."))
    start = content.read(8)
    extension = next((each for signature, each in FORM_SIGNATURES.items() if start.startswith(signature)), "")
    if not extension:
        raise ValidationError(_("The signed form must be a PDF, PNG or JPEG file."))
    name = default_storage.save(f"forms/{uuid.uuid4()}", content)
    return SignedForm.objects.create(person_id=person_id, file=name, extension=extension)
