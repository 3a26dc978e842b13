"""The costly job: find the people in a video, in segments that workers share, and link their boxes."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from django.core.files.base import ContentFile
from django.db.models import Sum

from classroom.core.storage import area, seekable
from classroom.inputs.videos import camera, pictures
from classroom.jobs.attempt import Attempt
from classroom.jobs.files import delete_unused, store
from classroom.jobs.model_folders import embedder_folder
from classroom.jobs.pieces import work_through
from classroom.models.doomed_files import delete_files_on_commit
from classroom.models.jobs import State, Step
from classroom.models.lessons import Placement
from classroom.models.videos import CameraView, Figure, Segment, Video
from classroom.pipeline import Work
from reid.geometry.views import View, find_views
from reid.identity.assignment import build_tracks
from reid.scanning.detections import Detections
from reid.scanning.first_look import first_look
from reid.scanning.scan import Models, load_models, scan_segment
from reid.scanning.seat_detection import SeatDetector
from reid.scanning.seat_learning import learn_seats
from reid.video.reading import frame_at, segments

# The rest of the progress bar is for telling people apart.
SCANNING_SHARE = 0.95
# Of video. From this length on, there is time to give names during the scan.
LONG_WAIT_SECONDS = 150


def find_people(attempt: Attempt, video: Video) -> None:
    attempt.begin(Step.LOADING_MODELS, attempt.job.progress)
    models, planned = _models_for(video), segments(video.duration)
    with attempt.checkpoint():
        for segment in video.segments.all():
            # The appearance that two different models describe cannot be compared.
            if segment.made_with != models.description or (segment.start, segment.end) not in planned:
                delete_files_on_commit([segment.file.name, segment.crops.name])
                segment.delete()
        attempt.job.pieces.exclude(piece__models=models.description).delete()

    if _needs_first_look(video):
        _take_first_look(attempt, video, models)
    seats = _learn_seats(attempt, video, models) if video.segments.count() < len(planned) else ""

    def remaining() -> list[dict[str, Any]]:
        done = set(video.segments.values_list("start", flat=True))
        shared = {"models": models.description, "seats": seats}
        return [{"span": list(span), **shared} for span in planned if span[0] not in done]

    def progress() -> float:
        pieces = attempt.job.pieces.filter(state=State.RUNNING).aggregate(done=Sum("progress", default=0))
        return SCANNING_SHARE * min((video.segments.count() + pieces["done"]) / len(planned), 1)

    def scan_piece(piece: Attempt) -> None:
        _scan(piece, video, models, lambda: attempt.report(progress))

    attempt.begin(Step.SCANNING, progress())
    work_through(attempt, Work.SCAN_SEGMENT, remaining, scan_piece)
    link_segments(attempt, video)


def help_scan(piece: Attempt, video: Video) -> None:
    """A segment of a video that another worker is in charge of."""
    models = _models_for(video)
    if models.description == cast(dict[str, Any], piece.job.piece)["models"]:
        _scan(piece, video, models)
    else:
        piece.hand_back()


def link_segments(attempt: Attempt, video: Video) -> None:
    attempt.begin(Step.TELLING_APART, SCANNING_SHARE)
    detections = Detections.joined([_load(segment) for segment in video.segments.all()])
    views = find_views(detections.shots, video.duration)
    tracks, video.backdrop = build_tracks(detections, views), _backdrop(video, detections, views)
    video.tracks = store(video, "tracks", ContentFile(tracks.to_bytes()), tag=attempt.tag)
    with attempt.finish():
        if video.made_with.get("embedder") != detections.models["embedder"]:
            Figure.objects.filter(found_person__source=video.pk).update(embedding=b"")
        kept = {key: value for key, value in video.made_with.items() if key == "decoding"}
        video.made_with = detections.models | kept
        video.save(update_fields=["tracks", "made_with", "backdrop"])
        delete_unused(video.pk)
        video.views.all().delete()
        CameraView.objects.bulk_create(
            CameraView(video=video, spans=view.spans, landmarks=view.landmarks.to_bytes()) for view in views
        )
        camera.share_with_room(video)


def _models_for(video: Video) -> Models:
    return load_models(embedder_folder([video.source.lesson.school_class_id]))


def _needs_first_look(video: Video) -> bool:
    """Not where the scan is over before a name could be typed, or the names will come from the seats."""
    seated = Placement.objects.filter(lesson__school_class=video.source.lesson.school_class_id).exclude(
        x=None
    )
    return video.duration >= LONG_WAIT_SECONDS and not (
        video.first_look or video.is_scanned or seated.exists()
    )


def _take_first_look(attempt: Attempt, video: Video, models: Models) -> None:
    file, name = seekable(video.source.file), video.source.name
    time, boxes = first_look(
        file, video.duration, models.detector, lambda done: attempt.carry_on(), name=name
    )
    with attempt.checkpoint():
        video.first_look = {"time": time, "boxes": boxes.round(1).tolist()} if len(boxes) else {}
        video.save(update_fields=["first_look"])


def _learn_seats(attempt: Attempt, video: Video, models: Models) -> str:
    """The name of its file, if any. No row refers to it, so it goes when this attempt ends."""
    attempt.begin(Step.SCANNING, attempt.job.progress)
    file, name = seekable(video.source.file), video.source.name
    seats = learn_seats(file, video.duration, models.detector, lambda share: attempt.carry_on(), name=name)
    return store(video, "seats", ContentFile(seats.to_bytes()), tag=attempt.tag) if seats else ""


def _scan(piece: Attempt, video: Video, models: Models, on_frame: Callable[[], None] = lambda: None) -> None:
    order, crops, seats = cast(dict[str, Any], piece.job.piece), pictures.Crops(), None
    start, end = order["span"]
    if order.get("seats"):
        with area().open(order["seats"]) as stored:
            seats = SeatDetector.from_bytes(stored.read())

    def report(time: float) -> None:
        piece.report((time - start) / (end - start))
        on_frame()

    file, name = seekable(video.source.file), video.source.name
    detections = scan_segment(
        file, start, end, models, report, name=name, seats=seats, on_embedding=crops.add
    )
    segment = with_files(Segment(video=video, start=start, end=end), detections, crops, tag=piece.tag)
    with piece.finish():
        segment.save()


def with_files(segment: Segment, detections: Detections, crops: pictures.Crops, *, tag: str) -> Segment:
    segment.file = store(segment.video, "detections", ContentFile(detections.to_bytes()), tag=tag)
    segment.crops = store(segment.video, "crops", ContentFile(crops.to_bytes()), tag=tag)
    segment.made_with, segment.crop_count = detections.models, len(crops.jpegs)
    return segment


def _backdrop(video: Video, detections: Detections, views: list[View]) -> bytes:
    time = camera.middle(max(views, key=lambda view: view.seconds).spans) if views else 0
    picture = frame_at(seekable(video.source.file), time)
    return pictures.backdrop(picture, detections.boxes[np.abs(detections.times - time) <= 1])


def _load(segment: Segment) -> Detections:
    with segment.file.open("rb") as stored:
        return Detections.from_bytes(stored.read())
