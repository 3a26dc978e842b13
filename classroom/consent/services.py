from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from classroom.accounts.models import User
from classroom.consent.models import Consent, Scope, consenting
from classroom.jobs.queue import reread_logs
from classroom.lessons.models import Lesson
from classroom.photos.models import Photo
from classroom.photos.services import delete_photos
from classroom.school.models import Person
from classroom.writes import save_row


@transaction.atomic
def change_consent(*, give: Iterable[Consent] = (), withdraw: Iterable[tuple[int, str]] = ()) -> None:
    """Withdraw (person id, scope) pairs and record new consents, then redo those people's lessons."""
    people = set()
    for person_id, scope in withdraw:
        Consent.objects.filter(person=person_id, scope=scope, withdrawn_at=None).update(
            withdrawn_at=timezone.now()
        )
        people.add(person_id)
    for consent in give:
        if consent.given_on > timezone.localdate():
            raise ValidationError(_("Consent cannot be given on a day that is still to come."))
        if consent.valid_until and consent.valid_until < consent.given_on:
            raise ValidationError(_("The consent ends before it was given."))
        people.add(save_row(consent).person_id)
    delete_photos(Photo.objects.filter(person__in=people).exclude(person__in=consenting(on_video=True)))
    reread_logs(Lesson.objects.filter(Q(placements__student__in=people) | Q(teachers__in=people)).distinct())


def give_own_consent(user: User) -> None:
    """A teacher agrees to be recorded and named in their own lessons."""
    held = Consent.objects.in_force().filter(person=user.person).values_list("scope", flat=True)
    change_consent(
        give=[
            Consent(person=user.person, scope=scope, given_by=user.name, recorded_by=user)
            for scope in (Scope.RECORDING, Scope.IDENTIFICATION)
            if scope not in held
        ]
    )


def teachers_without_consent(lesson: Lesson, *, on_video: bool) -> list[Person]:
    return list(lesson.teachers.exclude(pk__in=consenting(on_video=on_video)))


def check_teachers_consent(lesson: Lesson, *, on_video: bool) -> None:
    if missing := teachers_without_consent(lesson, on_video=on_video):
        raise ValidationError(
            _(
                "%s has not agreed to be recorded and named. They can agree on this lesson's page, "
                "or an admin can record it."
            )
            % missing[0].name
        )
