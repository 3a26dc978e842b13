import uuid
import zoneinfo

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from analytics.tracks import Track
from classroom.models.accounts import User
from classroom.models.consent import consenting
from classroom.models.lessons import Lesson
from classroom.models.rooms import Room
from classroom.models.school import Person
from classroom.pipeline import LOG_KINDS, SOURCE_TYPES, TAPS, Kind, SourceType


class Unit(models.TextChoices):
    METRES = "m", _("Metres")
    CENTIMETRES = "cm", _("Centimetres")
    MILLIMETRES = "mm", _("Millimetres")
    FEET = "ft", _("Feet")
    PLAN_PIXELS = "px", _("Pixels of the room's plan")


def check_time_zone(name: str) -> None:
    if name not in zoneinfo.available_timezones():
        raise ValidationError(_("Use the name of a time zone, such as Europe/Oslo."))


class SourceQuerySet(models.QuerySet["Source"]):
    def logs(self) -> "SourceQuerySet":
        return self.filter(kind__in=LOG_KINDS)

    def log_files(self) -> "SourceQuerySet":
        return self.logs().filter(is_tapped=False)


class Source(models.Model):
    """An uploaded file, or an observer's taps. What is read from it stays on its own clock."""

    lesson = models.ForeignKey(Lesson, on_delete=models.CASCADE, related_name="sources")
    kind = models.CharField(_("kind"), max_length=20, choices=Kind)
    name = models.CharField(max_length=255)
    file = models.FileField(editable=False, blank=True, help_text="Empty once a video's original is gone.")
    uploaded_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+", editable=False)
    uploaded_at = models.DateTimeField(auto_now_add=True)
    offset = models.FloatField(
        _("clock offset in seconds"),
        default=0,
        validators=[MinValueValidator(-1e9), MaxValueValidator(1e9)],
        help_text=_("Added to this file's times. 30 means that it began 30 seconds into the lesson."),
    )
    unit = models.CharField(_("unit of x and y"), max_length=2, choices=Unit, blank=True)
    is_teachers = models.BooleanField(
        _("a log that names nobody is the teacher's"),
        default=True,
        help_text=_("Unless the file's name is a student's name or code."),
    )
    day_first = models.BooleanField(_("dates put the day first"), null=True, blank=True)
    lesson_key = models.CharField(
        _("lesson in the file"), max_length=200, blank=True, help_text=_("For a log that holds several.")
    )
    time_zone = models.CharField(
        _("time zone"),
        max_length=100,
        blank=True,
        validators=[check_time_zone],
        help_text=_("For times that give none."),
    )
    columns = models.JSONField(
        default=dict,
        blank=True,
        help_text="The heading of each role that has an unusual one.",
    )
    visit_events = models.JSONField(null=True, blank=True, help_text="The events that are visits.")
    findings = models.JSONField(
        default=dict, editable=False, help_text="What reading it showed, for the import page."
    )
    parts_to_send = models.JSONField(
        default=dict, editable=False, help_text="A lesson's id for each part's key."
    )
    is_tapped = models.BooleanField(default=False, editable=False)
    observed_video = models.ForeignKey(
        "self", null=True, editable=False, on_delete=models.SET_NULL, related_name="taps"
    )
    is_absolute = models.BooleanField(default=False, editable=False, help_text="Times are Unix seconds.")
    first_time = models.FloatField(null=True, editable=False)
    last_time = models.FloatField(null=True, editable=False)
    dropped = models.JSONField(default=dict, editable=False, help_text="Rows left out, by reason.")
    labels_elsewhere = models.JSONField(
        default=list, editable=False, help_text="Whom a log names in rows that belong to other lessons."
    )
    is_purge_due = models.BooleanField(
        default=False, editable=False, help_text="What it holds of people without consent is being erased."
    )
    purged_at = models.DateTimeField(null=True, editable=False)
    locked_until = models.DateTimeField(
        null=True, editable=False, help_text="Until then, its purge waits for an answer from its owner."
    )
    has_waited = models.BooleanField(
        default=False, editable=False, help_text="Its purge goes ahead, whatever is lost by that."
    )
    original_must_go = models.BooleanField(
        default=False, editable=False, help_text="The video shows someone without consent to recording."
    )

    objects = SourceQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["kind"], condition=Q(is_purge_due=True), name="sources_being_purged")]

    def __str__(self) -> str:
        return f"source {self.pk}"

    @property
    def type(self) -> SourceType:
        return TAPS if self.is_tapped else SOURCE_TYPES[self.kind]

    @property
    def is_log_file(self) -> bool:
        return self.type.is_log and not self.is_tapped

    @property
    def is_video(self) -> bool:
        return self.kind == Kind.VIDEO

    @property
    def seconds(self) -> float:
        return (self.last_time or 0) - (self.first_time or 0)


class KnownLayout(models.Model):
    """The answers last given in a room for logs with certain headings."""

    room = models.ForeignKey(Room, on_delete=models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64)
    answers = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["room", "digest"], name="one_layout_per_digest")]

    def __str__(self) -> str:
        return f"layout {self.pk}"


class Upload(models.Model):
    """A resumable upload. It outlives its completion, so that a repeated last request adds nothing."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    lesson = models.ForeignKey(Lesson, on_delete=models.CASCADE, related_name="uploads")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    size = models.BigIntegerField()
    source_fields = models.JSONField()
    source = models.OneToOneField(Source, null=True, on_delete=models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"upload {self.pk}"


class FoundPersonQuerySet(models.QuerySet["FoundPerson"]):
    def named(self) -> "FoundPersonQuerySet":
        """Those whose person may be named from this kind of source."""
        in_log = Q(source__kind__in=LOG_KINDS) & Q(person__among=consenting())
        return self.filter(in_log | Q(person__among=consenting(on_video=True)))

    def unnamed(self) -> "FoundPersonQuerySet":
        return self.filter(person=None, is_left_out=False)

    def not_withheld(self) -> "FoundPersonQuerySet":
        return self.named() | self.filter(person=None)


class FoundPerson(models.Model):
    """Someone a source tells apart from the rest: a tag, an observer's code, or a figure in a video."""

    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="found_people")
    label = models.CharField(max_length=255, editable=False)
    person = models.ForeignKey(Person, null=True, blank=True, on_delete=models.CASCADE, related_name="+")
    is_left_out = models.BooleanField(default=False)
    # A match by code, name or seat follows a change to the lesson's roster. A user's choice does not.
    is_set_by_user = models.BooleanField(default=False, editable=False)
    last_wearer = models.ForeignKey(
        Person,
        null=True,
        editable=False,
        on_delete=models.SET_NULL,
        related_name="+",
        help_text="Whose tag it was last time, where its path says that it was not theirs this time.",
    )

    objects = FoundPersonQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["source", "label"], name="one_found_person_per_label"),
            models.CheckConstraint(
                condition=Q(person=None) | Q(is_left_out=False), name="left_out_people_have_no_name"
            ),
        ]

    def __str__(self) -> str:
        return f"found person {self.pk}"


class Positions(models.Model):
    """One found person's track on the floor, as packed arrays."""

    found_person = models.OneToOneField(FoundPerson, on_delete=models.CASCADE, related_name="positions")
    packed = models.BinaryField()

    def __str__(self) -> str:
        return f"positions {self.pk}"

    @property
    def track(self) -> Track:
        return Track.from_bytes(bytes(self.packed))


class Observation(models.Model):
    """A row of an observation log: a visit where it names students, else an event."""

    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="observations")
    start = models.FloatField()
    end = models.FloatField()
    event = models.TextField(blank=True)
    students = models.ManyToManyField(FoundPerson, related_name="observations")
    key = models.UUIDField(null=True, help_text="From the tablet, as is the revision.")
    revision = models.BigIntegerField(default=0)

    class Meta:
        ordering = ["start", "pk"]
        constraints = [models.UniqueConstraint(fields=["source", "key"], name="one_observation_per_key")]

    def __str__(self) -> str:
        return f"observation {self.pk}"
