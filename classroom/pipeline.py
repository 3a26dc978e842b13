"""The way from an upload to a visit: each kind of source, each kind of work, and what follows what.

    video     read → find people → find visits → read postures → find visits
                    ↘ make playback    ↘ survey, where there are no floor points
    log       read → find visits
    erasure   a video: close review → mask, find visits        a log or taps: read → find visits

Functions are named here, and not imported. So every layer can read the table, and only a worker loads
a handler.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db import models
from django.utils.module_loading import import_string
from django.utils.translation import gettext_lazy as _

QUICK_QUEUE = "quick"
VIDEO_QUEUE = "video"
RESEARCH_QUEUE = "research"
QUEUES = [QUICK_QUEUE, VIDEO_QUEUE, RESEARCH_QUEUE]


class Kind(models.TextChoices):
    VIDEO = "video", _("Video")
    POSITIONS = "positions", _("Position log")
    OBSERVATIONS = "observations", _("Observation log")


class Work(models.TextChoices):
    READ = "read", _("Reading the file")
    FIND_PEOPLE = "find_people", _("Finding people")
    SCAN_SEGMENT = "scan_stretch", _("Looking through a stretch of a video")
    SURVEY = "survey", _("Finding the camera and the seats")
    FIND_VISITS = "find_visits", _("Finding stops and visits")
    MAKE_PLAYBACK = "make_playback", _("Making a copy to play in the browser")
    CLOSE_REVIEW = "close_review", _("Closing the name review")
    MASK = "mask", _("Making the masked copy")
    READ_PHOTO = "read_photo", _("Checking the photo")
    TUNE = "tune", _("Tuning")
    READ_POSTURES = "read_postures", _("Reading posture")
    READ_LABELS = "read_labels", _("Counting the frames, for a study's labels")
    EXPERIMENT = "experiment", _("Running the experiment")


@dataclass(frozen=True)
class Stage:
    queue: str
    handler: str  # called with the attempt and the subject
    subject: str = "source"  # an attribute of the job
    then: tuple[Work, ...] = ()  # asked for in the transaction that ends this work
    is_needed: str = ""  # says whether a subject needs this work when it is asked for; by default it does
    waits_for: tuple[Work, ...] = ()  # on the same source, where it is queued or running
    affects_results: bool = True
    is_part_of_erasure: bool = True  # then an erasure waits for it


@dataclass(frozen=True)
class SourceType:
    reading: Stage  # what `Work.READ` does with it
    erased_by: Work  # keeps of it only what consent allows
    most_gigabytes: int
    is_log: bool = False  # it calls people by labels, such as codes or tags
    shows_people: bool = False  # it takes consent to recording, too


def _log(handler: str) -> SourceType:
    reading = Stage(QUICK_QUEUE, handler, then=(Work.FIND_VISITS,))
    return SourceType(reading, erased_by=Work.READ, most_gigabytes=5, is_log=True)


SOURCE_TYPES: dict[str, SourceType] = {
    Kind.VIDEO: SourceType(
        Stage(QUICK_QUEUE, "inputs.videos.reading.read_video", then=(Work.FIND_PEOPLE,)),
        erased_by=Work.CLOSE_REVIEW,
        most_gigabytes=20,
        shows_people=True,
    ),
    Kind.POSITIONS: _log("inputs.logs.reading.read_position_log"),
    Kind.OBSERVATIONS: _log("inputs.logs.reading.read_observation_log"),
}
# An observation log from a tablet. It has no file, so reading it is only ever part of an erasure.
TAPS = _log("inputs.observing.taps.purge_taps")

STAGES: dict[str, Stage] = {
    Work.FIND_PEOPLE: Stage(
        VIDEO_QUEUE,
        "inputs.videos.scanning.find_people",
        "source.video",
        then=(Work.CLOSE_REVIEW, Work.FIND_VISITS, Work.MAKE_PLAYBACK),
    ),
    Work.SCAN_SEGMENT: Stage(VIDEO_QUEUE, "inputs.videos.scanning.help_scan", "parent.source.video"),
    Work.FIND_VISITS: Stage(
        QUICK_QUEUE,
        "results.analysis.find_visits",
        "lesson",
        then=(Work.SURVEY, Work.READ_POSTURES, Work.MASK),
    ),
    Work.SURVEY: Stage(
        QUICK_QUEUE,
        "inputs.surveys.job.survey_video",
        "source.video",
        is_needed="inputs.surveys.job.lacks_survey",
        affects_results=False,
        is_part_of_erasure=False,
    ),
    Work.MAKE_PLAYBACK: Stage(
        VIDEO_QUEUE,
        "inputs.videos.playback.make_playback",
        "source.video",
        is_needed="inputs.videos.playback.lacks_playback",
        affects_results=False,
        is_part_of_erasure=False,
    ),
    Work.READ_POSTURES: Stage(
        VIDEO_QUEUE,
        "inputs.postures.job.read_postures",
        "source.video",
        then=(Work.FIND_VISITS,),
        is_needed="inputs.postures.upkeep.lacks_postures",
        is_part_of_erasure=False,
    ),
    Work.CLOSE_REVIEW: Stage(
        QUICK_QUEUE,
        "inputs.videos.closing.close_review",
        "source.video",
        then=(Work.FIND_VISITS, Work.READ_POSTURES, Work.MAKE_PLAYBACK, Work.MASK),
        is_needed="inputs.videos.closing.is_due_to_close",
    ),
    Work.MASK: Stage(
        VIDEO_QUEUE,
        "inputs.videos.masking.make_masked_copies",
        "source.video",
        is_needed="inputs.videos.masking.needs_masking",
        # Masking can delete the original, from which posture is read.
        waits_for=(Work.READ_POSTURES,),
        affects_results=False,
    ),
    Work.READ_PHOTO: Stage(VIDEO_QUEUE, "inputs.photos.reading.read_photo", "photo"),
    Work.READ_LABELS: Stage(
        VIDEO_QUEUE, "research.label_job.check_labels", affects_results=False, is_part_of_erasure=False
    ),
    Work.TUNE: Stage(QUICK_QUEUE, "research.tuning.job.tune", "tuning"),
    Work.EXPERIMENT: Stage(RESEARCH_QUEUE, "research.job.run_experiment", "experiment"),
}

LOG_KINDS = [kind for kind, each in SOURCE_TYPES.items() if each.is_log]
NO_PART_OF_ERASURE = [work for work, stage in STAGES.items() if not stage.is_part_of_erasure]
BESIDE_RESULTS = [work for work, stage in STAGES.items() if not stage.affects_results]


def function_named(name: str) -> Callable[..., Any]:
    return import_string(f"classroom.{name}")
