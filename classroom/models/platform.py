from django.db import models
from django.utils.translation import gettext_lazy as _

from analytics.participation.records import Activity
from classroom.models.accounts import User
from classroom.models.lessons import Lesson
from classroom.models.school import Person


class ActivityKind(models.TextChoices):
    ATTENDANCE = Activity.ATTENDANCE.value, _("Attendance")
    SEATWORK = Activity.SEATWORK.value, _("Seatwork")
    TEST = Activity.TEST.value, _("In-class test")
    WITH_STUDENTS = Activity.WITH_STUDENTS.value, _("With other students")
    WITH_TEACHER = Activity.WITH_TEACHER.value, _("With the teacher")


class PlatformRecord(models.Model):
    """An event in a log, or a cell in a gradebook or a register. What is missing has no row."""

    lesson = models.ForeignKey(Lesson, on_delete=models.CASCADE, related_name="platform_records")
    student = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="platform_records")
    key = models.CharField(max_length=64, help_text="The same when the same record is imported again.")
    platform = models.CharField(max_length=20)
    activity = models.CharField(max_length=20, choices=ActivityKind)
    item = models.CharField(
        max_length=200,
        blank=True,
        help_text="Empty in the row that says a log holds no such event of theirs.",
    )
    time = models.FloatField(null=True, help_text="Unix seconds, for an event.")
    took_part = models.FloatField(help_text="1 for yes, 0 for a recorded no, 0.5 for late.")
    mark = models.FloatField(null=True, help_text="A share of full marks.")
    imported_by = models.ForeignKey(
        User, null=True, editable=False, on_delete=models.PROTECT, related_name="+"
    )

    class Meta:
        ordering = ["time", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["lesson", "student", "key"], name="one_record_per_key")
        ]

    def __str__(self) -> str:
        return f"platform record {self.pk}"


class PlatformAccount(models.Model):
    """Whom a platform's id stands for, as a user said."""

    student = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="platform_accounts")
    platform = models.CharField(max_length=20)
    identifier = models.CharField(max_length=255)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["student", "platform", "identifier"], name="one_account_each")
        ]

    def __str__(self) -> str:
        return f"platform account {self.pk}"
