import datetime

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

from classroom.accounts.models import User
from classroom.rooms.models import Room, Seat


class School(models.Model):
    """The one row about this site as a whole."""

    is_simulated = models.BooleanField(default=False)

    def __str__(self) -> str:
        return "simulated school" if self.is_simulated else "school"


class Person(models.Model):
    """A student or a teacher. Names are not unique."""

    name = models.CharField(_("name"), max_length=200)
    user = models.OneToOneField(User, null=True, blank=True, on_delete=models.PROTECT, related_name="person")

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name


class SchoolClass(models.Model):
    name = models.CharField(_("name"), max_length=100)
    room = models.ForeignKey(
        Room, verbose_name=_("room"), null=True, blank=True, on_delete=models.PROTECT, related_name="classes"
    )

    class Meta:
        verbose_name = _("class")
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name


class EnrolmentQuerySet(models.QuerySet["Enrolment"]):
    def not_left_by(self, day: datetime.date) -> "EnrolmentQuerySet":
        return self.filter(Q(ends_on=None) | Q(ends_on__gte=day))

    def on(self, day: datetime.date) -> "EnrolmentQuerySet":
        return self.not_left_by(day).filter(Q(starts_on=None) | Q(starts_on__lte=day))

    def students(self) -> "EnrolmentQuerySet":
        return self.filter(role=Enrolment.Role.STUDENT)

    def teachers(self) -> "EnrolmentQuerySet":
        return self.filter(role=Enrolment.Role.TEACHER)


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
    starts_on = models.DateField(_("joined on"), null=True, blank=True)
    ends_on = models.DateField(_("last day"), null=True, blank=True)

    objects = EnrolmentQuerySet.as_manager()

    class Meta:
        ordering = ["person__name", "pk"]
        constraints = [
            models.CheckConstraint(
                condition=Q(starts_on__lte=F("ends_on")),
                name="enrolment_starts_before_it_ends",
                violation_error_message=_("The last day is before the day they joined."),
            )
        ]

    def __str__(self) -> str:
        return f"enrolment {self.pk}"

    def check_fits_class(self) -> None:
        if self.role == self.Role.TEACHER and not (self.person.user and self.person.user.is_teacher):
            raise ValidationError(_("Only an account with the teacher role can teach a class."))
        if self.seat and self.seat.room_id != self.school_class.room_id:
            raise ValidationError(_("That seat is not in this class's room."))
        classmates = self.school_class.enrolments.exclude(pk=self.pk)
        if self.starts_on:
            classmates = classmates.not_left_by(self.starts_on)
        if self.ends_on:
            classmates = classmates.exclude(starts_on__gt=self.ends_on)
        if classmates.filter(person=self.person).exists():
            raise ValidationError(_("They are already in this class at that time."))
        if self.code and classmates.filter(code__iexact=self.code).exists():
            raise ValidationError(_("Somebody else in this class has the code %s.") % self.code)


class Study(models.Model):
    """Grants its researchers the work on its classes."""

    name = models.CharField(_("name"), max_length=200)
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

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name
