from contextlib import suppress
from operator import attrgetter
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from classroom.models.lessons import Lesson
from classroom.models.photos import Photo
from classroom.models.research import Experiment
from classroom.models.sources import Source
from classroom.models.tuning import Tuning
from classroom.pipeline import BESIDE_RESULTS, STAGES, Stage, Work

SCHEDULER = "scheduler"


class State(models.TextChoices):
    QUEUED = "queued", _("Waiting")
    RUNNING = "running", _("Running")
    DONE = "done", _("Done")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")


class Step(models.TextChoices):
    LOADING_MODELS = "loading_models", _("Getting the models ready. The first time, this downloads them.")
    SCANNING = "scanning", _("Looking through the video")
    TELLING_APART = "telling_apart", _("Telling people apart")
    COPYING = "copying", _("Making a copy to play in the browser")
    MASKING = "masking", _("Making the masked copy")
    READING_POSTURES = "reading_postures", _("Reading posture")
    CUTTING = "cutting", _("Cutting the labelled people out of the videos")
    TRAINING = "training", _("Training")
    SCORING = "scoring", _("Scoring each model and method")


ACTIVE = [State.QUEUED, State.RUNNING]
STOPPED = [State.FAILED, State.CANCELLED]


class JobQuerySet(models.QuerySet["Job"]):
    def unfinished(self, work: Work) -> "JobQuerySet":
        """Queued, running, failed or cancelled."""
        return self.filter(work=work).exclude(state=State.DONE)


class Job(models.Model):
    """Work on a lesson, a source, a photo, a tuning or an experiment, or a piece of another job.

    A piece is deleted once it is done. Any other row is reused.
    """

    lesson = models.ForeignKey(Lesson, null=True, on_delete=models.CASCADE, related_name="jobs")
    source = models.ForeignKey(Source, null=True, on_delete=models.CASCADE, related_name="jobs")
    photo = models.OneToOneField(Photo, null=True, on_delete=models.CASCADE, related_name="job")
    tuning = models.OneToOneField(Tuning, null=True, on_delete=models.CASCADE, related_name="job")
    experiment = models.OneToOneField(Experiment, null=True, on_delete=models.CASCADE, related_name="job")
    parent = models.ForeignKey("self", null=True, on_delete=models.CASCADE, related_name="pieces")
    piece = models.JSONField(null=True, help_text="What this part of the parent's work is.")
    for_consent_of = models.JSONField(
        null=True, help_text="Where only consent or retention asked for it: whose results it may change."
    )
    work = models.CharField(max_length=20, choices=Work)
    queue = models.CharField(max_length=20)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)
    crashes = models.PositiveIntegerField(default=0, help_text="Workers lost since it last got further.")
    is_hosting = models.BooleanField(default=False, help_text="Its worker is busy with another job.")
    changed_at = models.DateTimeField(default=timezone.now, help_text="When it entered its state.")
    worker = models.CharField(max_length=300, blank=True)
    sent_at = models.DateTimeField(null=True)
    lease_until = models.DateTimeField(null=True)
    step = models.CharField(max_length=20, choices=Step, blank=True)
    progress = models.FloatField(default=0, help_text="From 0 to 1.")
    seconds_left = models.FloatField(null=True)
    error = models.TextField(blank=True)
    is_server_fault = models.BooleanField(default=False, help_text="The error quotes no file.")

    objects = JobQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["source", "work"], name="one_job_per_source_and_work"),
            models.UniqueConstraint(
                fields=["lesson", "work"], condition=Q(source=None), name="one_job_per_lesson_and_work"
            ),
        ]

    def __str__(self) -> str:
        return f"job {self.pk}"

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def stage(self) -> Stage:
        return self.source.type.reading if self.source and self.work == Work.READ else STAGES[self.work]

    @property
    def subject(self) -> Any:
        """What its handler works on. None where that is a video, and the source has not proved to be one."""
        with suppress(ObjectDoesNotExist):
            return attrgetter(self.stage.subject)(self)
        return None

    @property
    def affects_results(self) -> bool:
        return self.work not in BESIDE_RESULTS


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> "WorkerQuerySet":
        return self.filter(lease_until__gte=Now())


class Worker(models.Model):
    """A process that serves a queue, or the scheduler."""

    name = models.CharField(max_length=300, unique=True)
    queue = models.CharField(max_length=20)
    version = models.CharField(max_length=50)
    lease_until = models.DateTimeField()

    objects = WorkerQuerySet.as_manager()

    class Meta:
        ordering = ["queue", "name"]

    def __str__(self) -> str:
        return self.name
