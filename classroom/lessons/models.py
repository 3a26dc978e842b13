import datetime
from collections.abc import Iterable
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from classroom.accounts.models import User
from classroom.rooms.models import Room
from classroom.school.models import Person, SchoolClass

LONGEST_LESSON_SECONDS = 4 * 3600
LESSON_SECOND = [MinValueValidator(0), MaxValueValidator(LONGEST_LESSON_SECONDS)]


class Lesson(models.Model):
    school_class = models.ForeignKey(
        SchoolClass, verbose_name=_("class"), on_delete=models.PROTECT, related_name="lessons"
    )
    room = models.ForeignKey(Room, on_delete=models.PROTECT, related_name="lessons", editable=False)
    teachers = models.ManyToManyField(Person, verbose_name=_("taught by"), related_name="lessons_taught")
    title = models.CharField(_("title"), max_length=200)
    date = models.DateField(
        _("date"),
        default=timezone.localdate,
        validators=[
            MinValueValidator(datetime.date(1971, 1, 1)),
            MaxValueValidator(datetime.date(2999, 1, 1)),
        ],
    )
    start_time = models.TimeField(
        _("start time"),
        null=True,
        blank=True,
        help_text=_("With the length, this picks the lesson out of all-day logs and platform records."),
    )
    minutes = models.PositiveIntegerField(
        _("length in minutes"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(LONGEST_LESSON_SECONDS // 60)],
        help_text=_("Leave empty to use everything that was recorded."),
    )
    # Erasing the first rows of a log must not move the lesson's clock.
    earliest_time = models.FloatField(null=True, editable=False, help_text="Unix seconds.")

    class Meta:
        ordering = ["-date", "-pk"]

    def __str__(self) -> str:
        return self.title

    def unix_time(self, time_of_day: datetime.time = datetime.time.min) -> float:
        return datetime.datetime.combine(self.date, time_of_day, timezone.get_default_timezone()).timestamp()

    def people_present(self) -> models.QuerySet[Person]:
        students = self.placements.filter(is_absent=False).values("student")
        return Person.objects.filter(Q(pk__in=students) | Q(pk__in=self.teachers.all()))

    def has_teacher_among(self, people: models.QuerySet[Person]) -> bool:
        return self.teachers.filter(pk__among=people).exists()

    def present_besides(self, students: Iterable[int]) -> "models.QuerySet[Placement]":
        return self.placements.filter(is_absent=False).exclude(student__in=list(students))


def with_teacher_outside(people: models.QuerySet[Person]) -> models.QuerySet[Any]:
    """The ids of those lessons, as a subquery."""
    return Lesson.teachers.through.objects.exclude(person__among=people).values("lesson")


class Share(models.Model):
    """A teacher lets one more user read a lesson's reflection."""

    lesson = models.ForeignKey(Lesson, on_delete=models.CASCADE, related_name="shares")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["lesson", "user"], name="one_share_per_user")]

    def __str__(self) -> str:
        return f"share {self.pk}"


class Placement(models.Model):
    """Where a student sat in one lesson. The seat is copied, so moving furniture leaves the past alone."""

    lesson = models.ForeignKey(Lesson, on_delete=models.CASCADE, related_name="placements")
    student = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="placements")
    seat_label = models.CharField(max_length=50, blank=True)
    x = models.FloatField(null=True)
    y = models.FloatField(null=True)
    group = models.CharField(max_length=50, blank=True)
    is_absent = models.BooleanField(_("absent"), default=False)
    # Until someone sets this lesson's seating, a student with no seat takes their usual one.
    is_set_by_user = models.BooleanField(default=False)

    class Meta:
        ordering = ["student__name", "student_id"]
        constraints = [models.UniqueConstraint(fields=["lesson", "student"], name="one_placement_each")]

    def __str__(self) -> str:
        return f"placement {self.pk}"

    @property
    def position(self) -> tuple[float, float] | None:
        return None if self.x is None or self.y is None else (self.x, self.y)


class Phase(models.Model):
    class Kind(models.TextChoices):
        WHOLE_CLASS = "whole_class", _("Whole class")
        SEATWORK = "seatwork", _("Seatwork")
        GROUP_WORK = "group_work", _("Group work")
        OTHER = "other", _("Other")

    lesson = models.ForeignKey(Lesson, on_delete=models.CASCADE, related_name="phases")
    kind = models.CharField(_("kind"), max_length=20, choices=Kind)
    name = models.CharField(_("name"), max_length=100, blank=True)
    start = models.FloatField(validators=LESSON_SECOND, help_text="Seconds from the lesson's start.")
    end = models.FloatField(validators=LESSON_SECOND, help_text="Seconds from the lesson's start.")

    class Meta:
        ordering = ["start", "pk"]
        constraints = [
            models.CheckConstraint(
                condition=Q(start__lt=F("end")),
                name="phase_starts_before_it_ends",
                violation_error_message=_("A phase must end after it starts."),
            )
        ]

    def __str__(self) -> str:
        return self.name or self.get_kind_display()
