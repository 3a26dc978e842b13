"""A teacher who drops simulated lessons and names their seats. The detections are simulated too."""

import datetime
from dataclasses import replace

import numpy as np
from django.core.files.base import ContentFile

from classroom.access.audience import Audience
from classroom.inputs.sources.services import add_source
from classroom.inputs.surveys.seats import seats_of
from classroom.models.lessons import Lesson
from classroom.models.sources import Source
from classroom.models.surveys import RoomSurvey
from classroom.models.videos import Video
from classroom.pipeline import Work
from classroom.results.reflection import build_reflection
from deskround import simulation
from deskround.simulation import Mount, random_scenario
from reid.geometry.boxes import iou
from tests.site.browsing import OpenForm
from tests.site.filming import empty_room, rescan
from tests.site.school import run_jobs

SECONDS, SIZE = 240, (1280, 720)
MONDAY = datetime.date(2026, 3, 9)
HIGH_AT_THE_BACK = Mount("back", along=0.45, height=2.8, field_of_view=95)
# Deep enough for the camera to see a teacher behind the last row.
ROOM = replace(simulation.rows_room(3, 4), depth=9)
ROWS = replace(random_scenario(0), room=ROOM, mount=HIGH_AT_THE_BACK, uniform=False)


def name_of(label):
    return f"Pupil {label}"


def drop(client, day=MONDAY, **answers):
    started = client.post("/lessons/start/", {"agrees": "on", "date": day, **answers})
    assert started.status_code == 200, started.text
    return Lesson.objects.get(pk=started.json()["next"].split("/")[2])


def film(lesson, user, scenario=ROWS, *, truth=None, **fields):
    """Gives the video, with the simulator's `truth` of the lesson and of what was `found` in it."""
    truth = truth or scenario.lesson(SECONDS)
    found = scenario.detections(truth, SIZE)
    source = Source(lesson=lesson, kind="video", name="lesson.mp4", uploaded_by=user, **fields)
    add_source(source, content=ContentFile(empty_room()))
    run_jobs(work=Work.READ)
    Source.objects.filter(pk=source.pk).update(last_time=SECONDS)
    Video.objects.filter(pk=source.pk).update(duration=SECONDS)
    video = Video.objects.get(pk=source.pk)
    rescan(video, found.detections)
    work()
    video.truth, video.found = truth, found
    return video


def work():
    for each in (Work.FIND_VISITS, Work.SURVEY):
        run_jobs(work=each)


def sitters(video):
    """Who really sits in each surveyed seat."""
    detections, labels = video.found.detections, []
    for seat in seats_of(RoomSurvey.objects.get(video=video.pk)):
        rows = np.flatnonzero(detections.times == seat.time)
        labels.append(video.found.people[rows[iou(detections.boxes[rows], np.array([seat.box])).argmax()]])
    return labels


def names_form(client, video):
    return OpenForm(client, f"/videos/{video.pk}/names/", "seat-")


def true_names(video, leaving_out=()):
    return {
        f"seat-{number}": "" if label in (*leaving_out, simulation.TEACHER) else name_of(label)
        for number, label in enumerate(sitters(video))
    }


def confirm(client, video, names=(), **more):
    answer = names_form(client, video).send(names, **more)
    assert answer.status_code == 302, answer.context["form"].errors
    work()


def statuses(lesson):
    reflection = build_reflection(Audience(Lesson.objects.get(pk=lesson.pk)))
    return {each.name.removeprefix("Pupil "): each.status for each in reflection.students}
