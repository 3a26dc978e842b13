import datetime
import secrets
import uuid
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.formats import date_format
from django.utils.translation import gettext_lazy as _

from classroom.core.sorting import NamedQuerySet, NameOrderField
from classroom.models.accounts import User
from classroom.models.rooms import Room, Seat

RETENTION_TIMES = ["video_days", "embedding_days"]

DAYS = [MinValueValidator(1), MaxValueValidator(3650)]


class School(models.Model):
    """The one row about this site as a whole."""

    is_simulated = models.BooleanField(default=False)
    video_days = models.PositiveIntegerField(
        _("days to keep video"),
        default=90,
        validators=DAYS,
        help_text=_(
            "From its upload. Every copy then goes, and logs lose all but the lesson's own rows of people "
            "who have consented. Reflections stay."
        ),
    )
    embedding_days = models.PositiveIntegerField(
        _("days to keep crops and embeddings"),
        default=30,
        validators=DAYS,
        help_text=_(
            "These small pictures and numbers describe how people look, and serve to name them. "
            "A name review that is still open then is closed."
        ),
    )

    reads_posture = models.BooleanField(
        _("read posture from video"),
        default=True,
        help_text=_("Only ever of students with that consent. Switching it off erases every posture here."),
    )

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(embedding_days__lte=F("video_days")),
                name="embeddings_go_no_later_than_video",
                violation_error_message=_("Crops and embeddings cannot be kept for longer than their video."),
            )
        ]

    def __str__(self) -> str:
        return "simulated school" if self.is_simulated else "school"

    @classmethod
    def current(cls) -> "School":
        return cls.objects.first() or cls()


class PersonQuerySet(NamedQuerySet["Person"]):
    def students(self) -> "PersonQuerySet":
        return self.filter(user=None)

    def able_to_teach(self) -> "PersonQuerySet":
        return self.filter(user__is_active=True, user__is_teacher=True)


class Person(models.Model):
    """A student or a teacher. Names are not unique."""

    name = models.CharField(_("name"), max_length=200)
    name_order = NameOrderField(default=b"", blank=True)
    user = models.OneToOneField(User, null=True, blank=True, on_delete=models.PROTECT, related_name="person")
    key = models.UUIDField(
        null=True, default=uuid.uuid4, editable=False, help_text="Unlike the id, no restore can reuse it."
    )

    objects = PersonQuerySet.as_manager()

    class Meta:
        ordering = ["name_order", "pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def can_teach(self) -> bool:
        return bool(self.user and self.user.is_active and self.user.is_teacher)


def references_to_people() -> list["models.ForeignKey[Any, Any]"]:
    """Every column that holds a person's id, those of many-to-many tables included."""
    relations = Person._meta.get_fields(include_hidden=True)
    return [each.field for each in relations if isinstance(each, models.ManyToOneRel)]


class Identifier(models.Model):
    """What the school's other systems call a student, so that a roster finds them again."""

    class System(models.TextChoices):
        NUMBER = "number", _("Student number")
        EMAIL = "email", _("Email")
        ONEROSTER = "oneroster", _("OneRoster id")
        CANVAS = "canvas", _("Canvas id")

    person = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="identifiers")
    system = models.CharField(max_length=10, choices=System)
    value = models.CharField(max_length=255)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["system", "value"], name="one_person_per_identifier")]

    def __str__(self) -> str:
        return f"identifier {self.pk}"


class ClassQuerySet(NamedQuerySet["SchoolClass"]):
    def running(self) -> "ClassQuerySet":
        return self.exclude(ends_on__lt=timezone.localdate())


class SchoolClass(models.Model):
    name = models.CharField(_("name"), max_length=100)
    name_order = NameOrderField(default=b"", blank=True)
    roster_id = models.CharField(max_length=255, blank=True, editable=False, help_text="From OneRoster.")
    room = models.ForeignKey(
        Room, verbose_name=_("room"), null=True, blank=True, on_delete=models.PROTECT, related_name="classes"
    )
    # Enrolments keep their own dates, so that a mistyped day can be taken back.
    ends_on = models.DateField(
        _("last day"), null=True, blank=True, help_text=_("Nobody is in the class after this day.")
    )

    objects = ClassQuerySet.as_manager()

    class Meta:
        verbose_name = _("class")
        ordering = ["name_order", "pk"]

    def __str__(self) -> str:
        """Each year may have a 7A."""
        if self.ends_on is None:
            return self.name
        return _("%(name)s (until %(day)s)") % {"name": self.name, "day": date_format(self.ends_on)}

    @property
    def has_ended(self) -> bool:
        return bool(self.ends_on and self.ends_on < timezone.localdate())


class EnrolmentQuerySet(models.QuerySet["Enrolment"]):
    def not_left_by(self, day: datetime.date) -> "EnrolmentQuerySet":
        return self.filter(
            Q(ends_on=None) | Q(ends_on__gte=day),
            Q(school_class__ends_on=None) | Q(school_class__ends_on__gte=day),
        )

    def on(self, day: datetime.date) -> "EnrolmentQuerySet":
        return self.not_left_by(day).filter(Q(starts_on=None) | Q(starts_on__lte=day))

    def students(self) -> "EnrolmentQuerySet":
        return self.filter(role=Enrolment.Role.STUDENT)

    def teachers(self) -> "EnrolmentQuerySet":
        return self.filter(role=Enrolment.Role.TEACHER)

    def able_to_teach(self) -> "EnrolmentQuerySet":
        """A teacher whose account is closed keeps their enrolment, for the day when it is opened again."""
        return self.teachers().filter(person__user__is_active=True, person__user__is_teacher=True)


class Enrolment(models.Model):
    """A person's time in a class. A missing date leaves that end open."""

    class Role(models.TextChoices):
        STUDENT = "student", _("Student")
        TEACHER = "teacher", _("Teacher")

    school_class = models.ForeignKey(SchoolClass, on_delete=models.CASCADE, related_name="enrolments")
    person = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="enrolments")
    role = models.CharField(max_length=10, choices=Role, default=Role.STUDENT)
    code = models.CharField(
        _("code"), max_length=50, blank=True, help_text=_("What position and observation logs call them.")
    )
    seat = models.ForeignKey(
        Seat, verbose_name=_("usual seat"), null=True, blank=True, on_delete=models.SET_NULL
    )
    seats_elsewhere = models.ManyToManyField(
        Seat, related_name="+", editable=False, help_text="Their usual seats in the class's earlier rooms."
    )
    starts_on = models.DateField(_("joined on"), null=True, blank=True)
    ends_on = models.DateField(_("last day"), null=True, blank=True)

    objects = EnrolmentQuerySet.as_manager()

    class Meta:
        ordering = ["person__name_order", "pk"]
        constraints = [
            models.CheckConstraint(
                condition=Q(starts_on__lte=F("ends_on")),
                name="enrolment_starts_before_it_ends",
                violation_error_message=_("The last day is before the day they joined."),
            )
        ]

    def __str__(self) -> str:
        return f"enrolment {self.pk}"

    @property
    def first_day(self) -> datetime.date:
        return self.starts_on or datetime.date.min

    @property
    def last_day(self) -> datetime.date:
        return min(self.ends_on or datetime.date.max, self.school_class.ends_on or datetime.date.max)


def new_study_key() -> str:
    return secrets.token_hex(32)


class Study(models.Model):
    """Grants its researchers the work on its classes."""

    name = models.CharField(_("name"), max_length=200)
    name_order = NameOrderField(default=b"", blank=True)
    researchers = models.ManyToManyField(
        User,
        verbose_name=_("researchers"),
        blank=True,
        related_name="studies",
        limit_choices_to={"is_researcher": True},
    )
    classes = models.ManyToManyField(
        SchoolClass, verbose_name=_("classes"), blank=True, related_name="studies"
    )
    key = models.CharField(max_length=64, default=new_study_key, editable=False)

    class Meta:
        ordering = ["name_order", "pk"]

    def __str__(self) -> str:
        return self.name

    def pseudonym(self, person: Person) -> str:
        """The same throughout this study, and unrelated to any other study's."""
        digest = salted_hmac("pseudonym", str(person.pk), secret=self.key, algorithm="sha256").hexdigest()
        return f"{'T' if person.user_id else 'S'}-{digest[:8]}"
