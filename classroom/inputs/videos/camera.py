"""Ties each view of a video to the floor plan, and keeps that for the room."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from classroom.core.versions import version_of
from classroom.inputs.videos.keys import key_of
from classroom.jobs.queue import update_results
from classroom.models.lessons import Placement
from classroom.models.surveys import RoomSurvey
from classroom.models.videos import Calibration, CameraSetup, RoomCamera, Video
from reid.errors import FloorError
from reid.geometry.camera import Camera, fit_camera
from reid.geometry.landmarks import Landmarks
from reid.geometry.placing import Scene, Setup
from reid.geometry.views import View, view_near

MOST_ROWS = 100
MOST_KEPT_PER_ROOM = 20

Rows = Sequence[Sequence[float]]


@dataclass(frozen=True)
class SetView:
    """A view with its set-up, which is blank and unsaved where there is none."""

    spans: list[tuple[float, float]]
    setup: CameraSetup

    @property
    def seconds(self) -> float:
        return sum(end - start for start, end in self.spans)


def stored_views(video: Video) -> list[View]:
    return [
        View([(start, end) for start, end in view.spans], Landmarks.from_bytes(bytes(view.landmarks)), None)
        for view in video.views.all()
    ]


def set_views(video: Video) -> list[SetView]:
    """Until the video has been scanned, it is taken for one view."""
    views = stored_views(video)
    setups = {view_near(views, setup.time) if views else 0: setup for setup in video.setups.all()}
    all_spans = [view.spans for view in views] if views or video.tracks else [[(0.0, video.duration)]]
    return [
        SetView(spans, setups.get(number) or CameraSetup(video=video, time=middle(spans)))
        for number, spans in enumerate(all_spans)
    ]


def middle(spans: Sequence[tuple[float, float]]) -> float:
    return sum(max(spans, key=lambda span: span[1] - span[0])) / 2


def typical_time(video: Video) -> float:
    views = set_views(video)
    return middle(max(views, key=lambda view: view.seconds).spans) if views else 0


def has_floor_points(video: Video) -> bool:
    return video.setups.exclude(floor_error=None).exists()


def cameras_of(video: Video) -> dict[int, Camera]:
    """By view number. Floor points set an estimate aside, since the two need not be on one plan."""
    points = {number: view.setup.floor_points for number, view in enumerate(set_views(video))}
    if any(points.values()):
        return {number: _camera(rows, video) for number, rows in points.items() if rows}
    estimates = RoomSurvey.objects.filter(video=video, is_confirmed=True).values_list("cameras", flat=True)
    return {number: Camera.from_json(each) for number, each in estimates.first() or ()}


def scene_of(video: Video, placements: Iterable[Placement]) -> Scene:
    views, cameras = stored_views(video), cameras_of(video)
    setups = {
        number: Setup(cameras.get(number), view.setup.ignored_areas)
        for number, view in enumerate(set_views(video)[: len(views)])
    }
    seats = {key_of(each.student_id): each.position for each in placements if each.position}
    return Scene(views, setups, seats, (video.width, video.height))


def version(video: Video) -> str:
    """Of what users have marked. What the scan finds meanwhile is no change to that."""
    return version_of(list(video.setups.filter(is_from_room=False).values("floor_points", "ignored_areas")))


def seconds_placed(video: Video) -> float:
    placed = cameras_of(video)
    return sum(view.seconds for number, view in enumerate(set_views(video)) if number in placed)


@transaction.atomic
def set_camera(
    video: Video,
    *,
    time: float | None = None,
    floor_points: Rows | None = None,
    ignored_areas: Rows | None = None,
) -> CameraSetup:
    """For the view that holds the frame at `time`, by default the longest. What is not given stays."""
    views, known = set_views(video), stored_views(video)
    if not views:
        raise ValidationError(
            _("The camera never stays still in this video, so it cannot be tied to the plan.")
        )
    if time is not None and not 0 <= time <= video.duration:
        raise ValidationError(_("That moment is not in the video."))
    if time is None or not known:
        setup = max(views, key=lambda view: view.seconds).setup
    else:
        setup = views[view_near(known, time)].setup
    setup.time, setup.is_from_room = setup.time if time is None else time, False
    if floor_points is not None:
        setup.floor_points = _checked_points(video, floor_points)
        try:
            setup.floor_error = _camera(setup.floor_points, video).error if setup.floor_points else None
        except FloorError as error:
            raise ValidationError(str(error)) from None
    if ignored_areas is not None:
        setup.ignored_areas = _checked_areas(ignored_areas)
    setup.save()
    if known:
        _keep_for_room(setup, known[view_near(known, setup.time)].landmarks)
    update_results(video.source.lesson)
    return setup


def share_with_room(video: Video) -> None:
    """Once the views are known: the room keeps this video's set-ups, and lends its own to the other views."""
    for view, known in zip(set_views(video), stored_views(video), strict=True):
        if view.setup.pk and not view.setup.is_from_room:
            _keep_for_room(view.setup, known.landmarks)
        elif not view.setup.pk and (kept := _same_view(video, known.landmarks)):
            view.setup.is_from_room = True
            _copy(kept[0], view.setup)


def _keep_for_room(setup: CameraSetup, landmarks: Landmarks) -> None:
    room = setup.video.source.lesson.room
    outdated = [*_same_view(setup.video, landmarks), *room.cameras.all()[MOST_KEPT_PER_ROOM - 1 :]]
    RoomCamera.objects.filter(pk__in=[each.pk for each in outdated]).delete()
    if setup.floor_points or setup.ignored_areas:
        _copy(setup, RoomCamera(room=room, landmarks=landmarks.to_bytes()))


def _same_view(video: Video, landmarks: Landmarks) -> list[RoomCamera]:
    return [
        kept
        for kept in video.source.lesson.room.cameras.all()
        if Landmarks.from_bytes(bytes(kept.landmarks)).shift_of(landmarks).is_moved is False
    ]


def _copy(source: Calibration, target: Calibration) -> None:
    target.floor_points, target.floor_error = source.floor_points, source.floor_error
    target.ignored_areas = source.ignored_areas
    target.save()


def _checked_points(video: Video, points: Rows) -> list[list[float]]:
    rows = np.array(points, dtype=float).reshape(-1, 4)
    if len(rows) > MOST_ROWS or not np.isfinite(rows).all():
        raise ValidationError(_("Give at most %d points, each as four numbers.") % MOST_ROWS)
    if (rows[:, :2] < 0).any() or (rows[:, :2] > (video.width, video.height)).any():
        raise ValidationError(
            _("A point is outside the picture, which is %(width)d by %(height)d pixels.")
            % {"width": video.width, "height": video.height}
        )
    return rows.tolist()


def _checked_areas(areas: Rows) -> list[list[float]]:
    rows = np.array(areas, dtype=float).reshape(-1, 4)
    if len(rows) > MOST_ROWS or not np.isfinite(rows).all() or (rows[:, 2:] <= 0).any():
        raise ValidationError(_("Give at most %d areas, each with a width and a height.") % MOST_ROWS)
    return rows.tolist()


def _camera(points: Rows, video: Video) -> Camera:
    rows = np.array(points)
    return fit_camera(rows[:, :2], rows[:, 2:], (video.width, video.height))
