"""The list of a lesson's files, each with its jobs and its next step."""

from typing import Any

from django.db.models import Count, Exists, OuterRef, Q

from classroom.access.audience import Audience
from classroom.access.rules import To, allowed, may
from classroom.inputs.sources.deadlines import deadlines
from classroom.models.jobs import Job, State
from classroom.models.lessons import Lesson
from classroom.models.school import School
from classroom.models.sources import FoundPerson, Source
from classroom.models.surveys import RoomSurvey
from classroom.models.videos import THINGS, CameraSetup, MaskedCopy
from classroom.results.observers import suggested_offsets


def files_context(user: Any, lesson: Lesson) -> dict[str, Any]:
    unfinished = list(allowed(user, Job).filter(lesson=lesson).exclude(state=State.DONE))
    unnamed = Q(found_people__pk__among=FoundPerson.objects.unnamed())
    sources = (
        allowed(user, Source)
        .filter(lesson=lesson)
        .annotate(
            found_count=Count(
                "found_people",
                filter=(~Q(found_people__figure__basis__in=THINGS) | Q(found_people__figure=None))
                & Q(found_people__pk__among=FoundPerson.objects.not_withheld()),
            ),
            unnamed_count=Count("found_people", filter=unnamed),
            has_named_seats=Exists(RoomSurvey.objects.filter(video=OuterRef("pk"), is_confirmed=True)),
            is_tied=Exists(CameraSetup.objects.filter(video=OuterRef("pk")).exclude(floor_error=None)),
        )
        .select_related("video__survey")
        .defer("video__backdrop")
        .order_by("pk")
    )
    videos = [source.pk for source in sources if source.is_video]
    masked = videos and allowed(user, MaskedCopy).filter(video__in=videos).values_list("video", flat=True)
    may_open = set(allowed(user, Source, To.CHANGE).filter(lesson=lesson))
    audience, school = Audience.of(user, lesson), School.current()
    for job in unfinished:
        job.error = audience.error(job)
    suggested = (
        {} if any(job.is_active and job.affects_results for job in unfinished) else suggested_offsets(lesson)
    )
    return {
        "lesson": lesson,
        "videos": videos,
        "masked": set(masked),
        "files": [
            (
                source,
                audience.file_name(source),
                source in may_open,
                deadlines(source, school),
                [job for job in unfinished if job.source_id == source.pk],
                (found := suggested.get(source.pk))
                and {**vars(found), "offset": source.offset + found.seconds},
            )
            for source in sources
        ],
        "lesson_jobs": [job for job in unfinished if job.source_id is None],
        "is_complete": not any(job.affects_results for job in unfinished)
        and not any(source.unnamed_count and not source.has_named_seats for source in sources),
        "is_analysed": hasattr(lesson, "analysis"),
        "may_reflect": may(user, lesson, To.REFLECT),
    }
