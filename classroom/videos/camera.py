"""Ties a video's picture to the floor plan."""

from collections.abc import Sequence

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from reid.floor import Camera, fit_camera, floor_positions

from analytics.tracks import Track
from classroom.jobs.queue import update_results
from classroom.videos.models import Figure, Video
from reid.errors import FloorError

MOST_POINTS = 100


@transaction.atomic
def set_floor_points(video: Video, points: Sequence[Sequence[float]]) -> None:
    """Rows of image_x, image_y, x, y. No rows unties the camera."""
    rows = np.array(points, dtype=float).reshape(-1, 4)
    if len(rows) > MOST_POINTS or not np.isfinite(rows).all():
        raise ValidationError(_("Give at most %d points, each as four numbers.") % MOST_POINTS)
    if (rows[:, :2] < 0).any() or (rows[:, :2] > (video.width, video.height)).any():
        raise ValidationError(
            _("A point is outside the picture, which is %(width)d by %(height)d pixels.")
            % {"width": video.width, "height": video.height}
        )
    video.floor_points = rows.tolist()
    try:
        video.floor_error = _camera(video).error if len(rows) else None
    except FloorError as error:
        raise ValidationError(str(error)) from None
    video.save(update_fields=["floor_points", "floor_error"])
    update_results(video.source.lesson)


def floor_tracks(video: Video) -> dict[int, Track]:
    """Each found person's track, by id, on the video's clock. None without floor points."""
    figures = list(Figure.objects.filter(found_person__source=video.pk).defer("portrait"))
    if not (video.floor_points and figures):
        return {}
    boxes = [figure.boxes for figure in figures]
    placed = floor_positions(_camera(video), boxes, (video.width, video.height))
    return {
        figure.pk: Track.from_readings(each.times, xy)
        for figure, each, xy in zip(figures, boxes, placed, strict=True)
    }


def _camera(video: Video) -> Camera:
    rows = np.array(video.floor_points)
    return fit_camera(rows[:, :2], rows[:, 2:])
