"""What a lesson's cameras could see, and which of two saw someone better."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from analytics.tracks import Track
from classroom.inputs.videos.camera import cameras_of
from classroom.models.lessons import Lesson
from classroom.models.videos import Video
from classroom.pipeline import Kind

Polygon = Sequence[Sequence[float]]


def floor_in_view(lesson: Lesson) -> list[Polygon] | None:
    """A polygon for each camera. None where a sensor follows a teacher everywhere, or nothing is filmed."""
    teachers = lesson.teachers.all()
    if lesson.sources.filter(kind=Kind.POSITIONS, found_people__person__in=teachers).exists():
        return None
    return [
        camera.in_view((video.width, video.height)).round(2).tolist()
        for video in Video.objects.filter(source__lesson=lesson).defer("backdrop")
        for camera in cameras_of(video).values()
    ] or None


def is_in_view(place: tuple[float, float], polygons: Sequence[Polygon] | None) -> bool:
    return polygons is None or any(
        cv2.pointPolygonTest((np.array(polygon) - place).astype(np.float32), (0, 0), False) >= 0
        for polygon in polygons
        if len(polygon) > 2
    )


def from_the_nearer_camera(
    tracks: Mapping[int, Track], cameras: Mapping[int, Sequence[float]]
) -> list[Track]:
    """One person's tracks by source. Where two cameras saw them at once, the farther one's samples go."""
    placed = {source: track for source, track in tracks.items() if source in cameras}
    reach = {source: np.linalg.norm(track.xy - cameras[source], axis=1) for source, track in placed.items()}
    kept = dict(tracks)
    for source, track in placed.items():
        is_best = np.ones(len(track), bool)
        for other in placed.keys() - {source}:
            times = placed[other].times
            rows = np.searchsorted(times, track.times - 0.5).clip(max=len(times) - 1)
            is_at_once = np.abs(times[rows] - track.times) <= 0.5
            is_best &= ~(is_at_once & (reach[other][rows] < reach[source]))
        kept[source] = Track(track.times[is_best], track.xy[is_best], track.readings[is_best])
    return list(kept.values())
