import copy
import datetime
import math
import zoneinfo
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from classroom.models.accounts import User
from classroom.models.rooms import SAME_SEAT, Room, Zone
from classroom.models.school import Person, SchoolClass

LONGEST_LESSON_SECONDS = 4 * 3600
LESSON_SECOND = [MinValueValidator(0), MaxValueValidator(LONGEST_LESSON_SECONDS)]


def site_time_zone() -> str:
    return settings.TIME_ZONE


class Lesson(models.Model):
    """It keeps its own copy of all that its results depend on. `facts.py` says when that copy changes."""

    school_class = models.ForeignKey(
        SchoolClass, verbose_name=_("class"), on_delete=models.PROTECT, related_name="lessons"
    )
    room = models.ForeignKey(Room, on_delete=models.PROTECT, related_name="lessons", editable=False)
    teachers = models.ManyToManyField(Person, verbose_name=_("taught by"), related_name="lessons_taught")
    made_by = models.ForeignKey(User, null=True, editable=False, on_delete=models.PROTECT, related_name="+")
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
    is_finished = models.BooleanField(
        default=False, editable=False, help_text="It has had data, and no longer follows the school."
    )
    time_zone = models.CharField(max_length=100, default=site_time_zone, editable=False)
    room_facts = models.JSONField(
        default=dict, editable=False, help_text="The room's shape and detector setting, by field."
    )
    zone_facts = models.JSONField(default=list, editable=False, help_text="The fields of each zone.")
    teacher_codes = models.JSONField(default=list, editable=False, help_text="Rows of code, person.")
    learned_weights = models.JSONField(
        null=True,
        editable=False,
        help_text="Those of participation, with their trial. Empty for the defaults.",
    )
    vacated_seats = models.JSONField(
        default=list, editable=False, help_text="Rows of x, y, group, where someone sat who is off the roll."
    )

    class Meta:
        ordering = ["-date", "-pk"]

    def __str__(self) -> str:
        return self.title

    @property
    def kept_room(self) -> Room:
        """The room with the shape and detector setting that this lesson keeps. It is never saved."""
        room = copy.copy(self.room)
        vars(room).update(self.room_facts)
        return room

    @property
    def kept_zones(self) -> list[Zone]:
        return [Zone(**fields) for fields in self.zone_facts]

    @property
    def tzinfo(self) -> zoneinfo.ZoneInfo:
        return zoneinfo.ZoneInfo(self.time_zone)

    def local_time(self, unix_seconds: float) -> datetime.datetime:
        return datetime.datetime.fromtimestamp(unix_seconds, self.tzinfo)

    def unix_time(self, time_of_day: datetime.time = datetime.time.min) -> float:
        return datetime.datetime.combine(self.date, time_of_day, self.tzinfo).timestamp()

    def people_present(self) -> models.QuerySet[Person]:
        students = self.placements.filter(is_absent=False).values("student")
        return Person.objects.filter(Q(pk__in=students) | Q(pk__in=self.teachers.all()))

    def has_teacher_among(self, people: models.QuerySet[Person]) -> bool:
        return self.teachers.filter(pk__among=people).exists()

    def present_besides(self, students: Iterable[int]) -> list["Placement"]:
        """Their seats were taken, which keeps the results of `students` right."""
        seated = self.placements.filter(is_absent=False).exclude(student__in=list(students))
        others = [*seated, *(Placement(x=x, y=y, group=group) for x, y, group in self.vacated_seats)]
        return others + self._in_seats_without_names(others)

    def surveyed_seats(self) -> list[dict[str, Any]]:
        """Those that its videos show, once their names are confirmed."""
        surveys = self.sources.filter(video__survey__is_confirmed=True)
        each_videos = surveys.values_list("video__survey__seats", flat=True)
        return [seat for seats in each_videos for seat in seats if not seat["is_teachers"]]

    def _in_seats_without_names(self, known: list["Placement"]) -> list["Placement"]:
        nameless: list[Placement] = []
        if seats := self.surveyed_seats():
            taken = [each.position for each in [*known, *self.placements.all()] if each.position]
            for seat in seats:
                if all(math.dist((seat["x"], seat["y"]), place) >= SAME_SEAT for place in taken):
                    taken.append((seat["x"], seat["y"]))
                    group = seat["in_room"][2] if seat["in_room"] else ""
                    nameless.append(Placement(x=seat["x"], y=seat["y"], group=group))
        return nameless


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


class PlacementFacts(models.Model):
    code = models.CharField(max_length=50, blank=True, help_text="What this lesson's logs call them.")
    seat_label = models.CharField(max_length=50, blank=True)
    x = models.FloatField(null=True)
    y = models.FloatField(null=True)
    group = models.CharField(max_length=50, blank=True)
    is_absent = models.BooleanField(_("absent"), default=False)
    # Until someone sets this lesson's seating, a student with no seat takes their usual one.
    is_set_by_user = models.BooleanField(default=False)

    class Meta:
        abstract = True


class Placement(PlacementFacts):
    """A student in one lesson. Code and seat are copied, so that changing either leaves the past alone."""

    lesson = models.ForeignKey(Lesson, on_delete=models.CASCADE, related_name="placements")
    student = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="placements")

    class Meta:
        ordering = ["student__name_order", "student_id"]
        constraints = [models.UniqueConstraint(fields=["lesson", "student"], name="one_placement_each")]

    def __str__(self) -> str:
        return f"placement {self.pk}"

    @property
    def position(self) -> tuple[float, float] | None:
        return None if self.x is None or self.y is None else (self.x, self.y)


class Redo(models.Model):
    """What a lesson kept before its teacher last brought it up to date, so that they can undo that."""

    lesson = models.OneToOneField(Lesson, primary_key=True, on_delete=models.CASCADE, related_name="redo")
    parts = models.JSONField(help_text="Which kinds of fact were taken from the school.")
    before = models.JSONField(help_text="The lesson's own fields.")
    made_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"redo {self.pk}"


class EarlierPlacement(PlacementFacts):
    redo = models.ForeignKey(Redo, on_delete=models.CASCADE, related_name="placements")
    student = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="earlier_placements")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["redo", "student"], name="one_earlier_placement_each")]

    def __str__(self) -> str:
        return f"earlier placement {self.pk}"


class Phase(models.Model):
    class Kind(models.TextChoices):
        WHOLE_CLASS = "whole_class", _("Whole class")
        SEATWORK = "seatwork", _("Seatwork")
        GROUP_WORK = "group_work", _("Group work")
        OTHER = "other", _("Other")

    lesson = models.ForeignKey(Lesson, on_delete=models.CASCADE, related_name="phases")
    made_by = models.ForeignKey(User, null=True, editable=False, on_delete=models.PROTECT, related_name="+")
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
