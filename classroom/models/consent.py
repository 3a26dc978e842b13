import datetime
from functools import lru_cache

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from classroom.models.accounts import User
from classroom.models.school import Person, School


class Scope(models.TextChoices):
    RECORDING = "recording", _("Recording")
    IDENTIFICATION = "identification", _("Identification")
    POSTURE = "posture", _("Posture")
    PLATFORM = "platform", _("Platform records")
    RESEARCH = "research", _("Research")


class SignedForm(models.Model):
    """A scan of the paper, for one person."""

    person = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="signed_forms")
    file = models.FileField(editable=False)
    extension = models.CharField(max_length=4, editable=False)

    def __str__(self) -> str:
        return f"signed form {self.pk}"


class Answer(models.Model):
    """What one person, or their guardian, said about one scope on one day."""

    scope = models.CharField(max_length=20, choices=Scope)
    given_by = models.CharField(_("given by"), max_length=200, blank=True)
    given_on = models.DateField(_("given on"), default=timezone.localdate)
    recorded_by = models.ForeignKey(
        User,
        null=True,
        on_delete=models.PROTECT,
        related_name="+",
        editable=False,
        help_text="Empty where a restore has lost that account.",
    )
    recorded_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True
        ordering = ["pk"]


class ConsentQuerySet(models.QuerySet["Consent"]):
    def standing(self) -> "ConsentQuerySet":
        """Those that are in force, or have run out so lately that nothing is erased yet."""
        return self.filter(withdrawn_at=None, is_waiting=False)

    def in_force(self, day: datetime.date | None = None) -> "ConsentQuerySet":
        day = day or timezone.localdate()
        return self.standing().filter(Q(valid_until=None) | Q(valid_until__gte=day), given_on__lte=day)


class Consent(Answer):
    """A yes. Without one the answer is no; a withdrawal keeps the record."""

    person = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="consents")
    valid_until = models.DateField(_("valid until"), null=True, blank=True)
    form = models.ForeignKey(
        SignedForm, null=True, on_delete=models.CASCADE, related_name="+", editable=False
    )
    withdrawn_at = models.DateTimeField(null=True, editable=False)
    is_waiting = models.BooleanField(
        default=False, editable=False, help_text="It takes effect when an erasure of its scope has ended."
    )

    objects = ConsentQuerySet.as_manager()

    def __str__(self) -> str:
        return f"consent {self.pk}"

    @property
    def word(self) -> str:
        return gettext("Yes")


class Refusal(Answer):
    """A no. Only a yes that is recorded for this one person, or that is of a later day, overrides it."""

    person = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="refusals")
    is_withdrawal = models.BooleanField(default=False, editable=False, help_text="It ended a yes.")

    def __str__(self) -> str:
        return f"refusal {self.pk}"

    @property
    def word(self) -> str:
        return gettext("Withdrawn") if self.is_withdrawal else gettext("Refused")


def holding(*scopes: str) -> models.QuerySet[Person]:
    """Filter other rows by these people with `__among`, whose cost does not grow with the site."""
    return _holding(scopes, timezone.localdate()).all()


@lru_cache(maxsize=32)
def _holding(scopes: tuple[str, ...], day: datetime.date) -> models.QuerySet[Person]:
    """Nearly every query builds this one. It is only ever copied, so no answer is kept."""
    people = Person.objects.all()
    for scope in scopes:
        given = Consent.objects.in_force(day).filter(scope=scope, person=models.OuterRef("pk"))
        people = people.filter(models.Exists(given))
    return people


def with_posture() -> models.QuerySet[Person]:
    """The people whose posture may be read and shown."""
    is_off = School.objects.filter(reads_posture=False)
    people = holding(Scope.IDENTIFICATION, Scope.RECORDING, Scope.POSTURE)
    return people.filter(~models.Exists(is_off)) if settings.READS_POSTURE else people.filter(pk=0)


def with_platform_records() -> models.QuerySet[Person]:
    return holding(Scope.IDENTIFICATION, Scope.PLATFORM)


def consenting(*, on_video: bool = False, for_research: bool = False) -> models.QuerySet[Person]:
    """The people who may be named now. A video takes recording consent too, and a study research."""
    return holding(Scope.IDENTIFICATION, *[Scope.RECORDING] * on_video, *[Scope.RESEARCH] * for_research)


def spared_by_purges(*, on_video: bool = False) -> models.QuerySet[Person]:
    """As `consenting`, with those who can still renew: someone else's erasure must not take their data."""
    people = Person.objects.all()
    for scope in (Scope.IDENTIFICATION, *[Scope.RECORDING] * on_video):
        given = Consent.objects.standing().filter(scope=scope, person=models.OuterRef("pk"))
        people = people.filter(models.Exists(given))
    return people


def scope_names(scopes: list[str]) -> str:
    return ", ".join(str(Scope(scope).label).lower() for scope in scopes)
