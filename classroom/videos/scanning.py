"""The costly job: find the people in a video, one stretch at a time, and link their boxes."""

from pathlib import Path

import numpy as np
from django.core.files.base import ContentFile

from classroom.deletion import delete_files_on_commit
from classroom.jobs.attempt import Attempt
from classroom.jobs.models import Step, Work
from classroom.jobs.queue import enqueue, update_results
from classroom.research.embedders import embedder_folder
from classroom.storage import local_path
from classroom.videos import camera, pictures
from classroom.videos.files import delete_unused, store
from classroom.videos.models import CameraView, Figure, Stretch, Video
from reid.identity import prepare
from reid.scan import Models, load_models, scan_stretch
from reid.sightings import Sightings
from reid.video import frame_at, stretches
from reid.views import View, find_views

# The rest of the progress bar is for telling people apart.
SCANNING_SHARE = 0.95


def find_people(attempt: Attempt, video: Video) -> None:
    attempt.begin(Step.LOADING_MODELS, attempt.job.progress)
    models = load_models(embedder_folder([video.source.lesson.school_class_id]))
    with local_path(video.source.file) as path:
        _scan(attempt, video, path, models)
        link_stretches(attempt, video, path)


def link_stretches(attempt: Attempt, video: Video, path: Path) -> None:
    attempt.begin(Step.TELLING_APART, SCANNING_SHARE)
    sightings = Sightings.joined([_load(stretch) for stretch in video.stretches.all()])
    views = find_views(sightings.shots, video.duration)
    trails, video.backdrop = prepare(sightings, views), _backdrop(path, sightings, views)
    with attempt.finish():
        video.trails = store(video, "trails", ContentFile(trails.to_bytes()))
        if video.made_with.get("embedder") != sightings.models["embedder"]:
            Figure.objects.filter(found_person__source=video.pk).update(look=b"")
        video.made_with = sightings.models
        video.save(update_fields=["trails", "made_with", "backdrop"])
        delete_unused(video.pk)
        video.views.all().delete()
        CameraView.objects.bulk_create(
            CameraView(video=video, spans=view.spans, landmarks=view.landmarks.to_bytes()) for view in views
        )
        camera.share_with_room(video)
        update_results(video.source.lesson)
        if not video.playback:
            enqueue(Work.MAKE_PLAYBACK, lesson=video.source.lesson, source=video.source)


def _scan(attempt: Attempt, video: Video, path: Path, models: Models) -> None:
    planned = stretches(video.duration)
    done = set()
    for stretch in video.stretches.all():
        if stretch.made_with == models.description and (stretch.start, stretch.end) in planned:
            done.add((stretch.start, stretch.end))
        else:
            # The appearance that two different models describe cannot be compared.
            with attempt.checkpoint():
                delete_files_on_commit([stretch.file.name, stretch.crops.name])
                stretch.delete()
    to_do = [span for span in planned if span not in done]
    share_per_second = SCANNING_SHARE / video.duration
    attempt.begin(Step.SCANNING, share_per_second * (to_do[0][0] if to_do else video.duration))
    for start, end in to_do:
        crops = pictures.Crops()
        sightings = scan_stretch(
            path,
            start,
            end,
            models,
            lambda time: attempt.report(time * share_per_second),
            name=video.source.name,
            on_description=crops.add,
        )
        with attempt.checkpoint():
            store_stretch(Stretch(video=video, start=start, end=end), sightings, crops)


def store_stretch(stretch: Stretch, sightings: Sightings, crops: pictures.Crops) -> None:
    stretch.file = store(stretch.video, "sightings", ContentFile(sightings.to_bytes()))
    stretch.crops = store(stretch.video, "crops", ContentFile(crops.to_bytes()))
    stretch.made_with, stretch.crop_count = sightings.models, len(crops.jpegs)
    stretch.save()


def _backdrop(path: Path, sightings: Sightings, views: list[View]) -> bytes:
    time = camera.middle(max(views, key=lambda view: view.seconds).spans) if views else 0
    return pictures.backdrop(frame_at(path, time), sightings.boxes[np.abs(sightings.times - time) <= 1])


def _load(stretch: Stretch) -> Sightings:
    with stretch.file.open("rb") as stored:
        return Sightings.from_bytes(stored.read())
