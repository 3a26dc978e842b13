"""The job that finds a video's camera and seats, and puts them on a plan that the class already has."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from analytics.tracks import Track
from classroom.inputs.surveys.seats import SurveyedSeat, stored
from classroom.inputs.videos import camera
from classroom.inputs.videos.corrections import marks_of
from classroom.jobs.attempt import Attempt
from classroom.jobs.queue import enqueue
from classroom.models.rooms import Room, Seat
from classroom.models.sources import Positions, Source
from classroom.models.surveys import RoomSurvey
from classroom.models.videos import Video
from classroom.pipeline import Kind, Work
from classroom.school.lessons.clock import lesson_clock
from reid.geometry.placing import Setup
from reid.geometry.views import View
from reid.identity.people import find_people
from reid.survey.alignment import Alignment, align_seats
from reid.survey.layout import Front
from reid.survey.survey import FoundSeat, KnownDistance, Survey, survey_room
from reid.survey.tying import settle_on_seats, tie_by_walkers
from reid.tracking.tracks import Tracks

# A class may change between a few layouts of its furniture, and each is a room here.
EARLIER_LESSONS_TRIED = 10
SHORTEST_KNOWN_PIXELS = 20


def lacks_survey(video: Video) -> bool:
    source = video.source
    if not video.tracks or source.is_purge_due or source.jobs.unfinished(Work.SURVEY):
        return False
    if camera.has_floor_points(video):
        return False
    survey = RoomSurvey.objects.filter(video=video).first()
    return not survey or (not survey.is_confirmed and survey.placed_sources != placed_sources(video))


def placed_sources(video: Video) -> list[int]:
    """The lesson's other files that give positions, and so fix its plan."""
    gives_positions = Q(kind=Kind.POSITIONS, first_time__isnull=False) | Q(video__seconds_placed__gt=0)
    others = Source.objects.filter(gives_positions, lesson=video.source.lesson_id).exclude(pk=video.pk)
    return list(others.values_list("pk", flat=True))


@transaction.atomic
def give_known_distance(video: Video, ends: Sequence[float], metres: float) -> None:
    """`ends` holds x and y of two pixels that show the floor."""
    video.check_review_is_open()
    points = np.reshape(ends, (2, 2))
    if not ((points >= 0) & (points <= (video.width, video.height))).all():
        raise ValidationError(_("Both ends must be in the picture."))
    if np.linalg.norm(points[0] - points[1]) < SHORTEST_KNOWN_PIXELS or not 0.3 <= metres <= 50:
        raise ValidationError(_("Choose two spots that are well apart, between 0.3 and 50 m."))
    if not RoomSurvey.objects.filter(video=video, is_confirmed=False).update(known_distance=[*ends, metres]):
        raise ValidationError(_("A distance can be given only until the names are confirmed."))
    enqueue(Work.SURVEY, lesson=video.source.lesson, source=video.source)


def survey_video(attempt: Attempt, video: Video) -> None:
    row = RoomSurvey.objects.filter(video=video).first() or RoomSurvey(video=video)
    with video.tracks.open("rb") as file:
        tracks = Tracks.from_bytes(file.read())
    views, row.placed_sources = camera.stored_views(video), placed_sources(video)
    teachers = video.source.lesson.teachers.values_list("user__height_cm", flat=True)
    given = row.known_distance
    found = survey_room(
        tracks,
        views,
        marks=marks_of(video),
        ignored={number: view.setup.ignored_areas for number, view in enumerate(camera.set_views(video))},
        # Of two teachers, nobody knows yet who is who.
        teacher_stature=teachers[0] / 100 if len(teachers) == 1 and teachers[0] else None,
        known_distance=given and KnownDistance(tuple(given[:2]), tuple(given[2:4]), given[4]),
    )
    row.room, row.doubt, labels = None, found.doubt or "", dict[int, str]()
    if not found.doubt:
        row.room, found, labels = _on_a_known_plan(video, found, tracks, views, row.placed_sources)
        if row.placed_sources and not row.room:
            row.doubt = RoomSurvey.Doubt.OTHER_PLAN
    _fill(row, found, labels)
    with attempt.finish():
        if not RoomSurvey.objects.filter(video=video, is_confirmed=True).exists():
            row.save()


def _on_a_known_plan(
    video: Video, found: Survey, tracks: Tracks, views: list[View], placed: list[int]
) -> tuple[Room | None, Survey, dict[int, str]]:
    """The room, the survey on its plan, and the label that each seat has there."""
    lesson = video.source.lesson
    if placed and (similarity := _by_walkers(video, found, tracks, views, placed)) is not None:
        tied, known = found.moved(similarity), list(lesson.room.seats.all())
        nudge, pairs = settle_on_seats(_places(tied.seats), _places(known))
        return lesson.room, tied.moved(nudge), {own: known[other].label for own, other in pairs.items()}
    recent = lesson.school_class.lessons.select_related("room")[: 0 if placed else EARLIER_LESSONS_TRIED]
    for room in dict.fromkeys([lesson.room, *(each.room for each in recent)]):
        known = list(room.seats.all())
        if alignment := _by_seats(video, found, room, known):
            labels = {own: known[other].label for own, other in alignment.pairs.items()}
            return room, found.moved(_as_drawn(room) @ alignment.similarity), labels
    return None, found, {}


def _by_seats(video: Video, found: Survey, room: Room, known: list[Seat]) -> Alignment | None:
    as_drawn = _as_drawn(room)[:2, :2]
    last = RoomSurvey.objects.filter(room=room, is_confirmed=True).exclude(video=video).order_by("pk").last()
    return align_seats(
        _places(found.seats),
        _places(known) @ as_drawn,
        found_front=found.front,
        known_front=cast(Front, room.front),
        camera_now=_camera_place(video, found),
        camera_before=np.array(last.camera_place) @ as_drawn if last else None,
    )


def _places(seats: Sequence[Seat | FoundSeat]) -> np.ndarray:
    return np.reshape([(seat.x, seat.y) for seat in seats], (-1, 2))


def _by_walkers(
    video: Video, found: Survey, tracks: Tracks, views: list[View], placed: list[int]
) -> np.ndarray | None:
    lesson = video.source.lesson
    shifts, as_drawn = lesson_clock(lesson, lesson.sources.all()).shifts, _as_drawn(lesson.kept_room)
    people = find_people(
        tracks, views, setups={number: Setup(each) for number, each in found.cameras.items()}
    )
    own = [
        Track.from_readings(people.tracks.times[each.rows] + shifts[video.pk], people.places[each.rows])
        for each in people.identities
    ]
    rows = Positions.objects.filter(found_person__source__in=placed).values_list(
        "found_person__source", "packed"
    )
    known = [Track.from_bytes(bytes(packed)).shifted(shifts[source]) for source, packed in rows]
    similarity = tie_by_walkers(
        [(np.rint(track.times), track.xy) for track in own],
        [(np.rint(track.times), track.xy @ as_drawn[:2, :2]) for track in known],
    )
    return None if similarity is None else as_drawn @ similarity


def _as_drawn(room: Room) -> np.ndarray:
    """Between a room's coordinates and its plan's as drawn, with y down. It is its own inverse."""
    return np.diag([1.0, -1.0 if room.y_points_up else 1.0, 1.0])


def _camera_place(video: Video, found: Survey) -> np.ndarray:
    return next(iter(found.cameras.values())).viewpoint((video.width, video.height)).position[:2]


def _fill(row: RoomSurvey, found: Survey, labels: dict[int, str]) -> None:
    row.clear_time = found.clear_time
    if row.doubt:
        found = replace(found, cameras={}, seats=[], bounds=None, front="", error=None)
    row.cameras = [[number, each.to_json()] for number, each in found.cameras.items()]
    row.camera_place = _camera_place(row.video, found).tolist() if found.cameras else None
    row.bounds, row.front, row.error = (
        found.bounds and list(map(float, found.bounds)),
        found.front,
        found.error,
    )
    seats = [
        SurveyedSeat(round(each.x, 2), round(each.y, 2), each.table, each.time, list(map(float, each.box)))
        for each in found.seats
    ]
    row.seats = stored([replace(seat, label=labels.get(number, "")) for number, seat in enumerate(seats)])
