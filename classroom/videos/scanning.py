"""The costly job: find the people in a video, one stretch at a time, and tell them apart."""

from pathlib import Path

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from reid.identity import identify
from reid.people import found_people

from classroom.jobs.attempt import Attempt
from classroom.jobs.models import Step
from classroom.jobs.queue import update_results
from classroom.sources.models import FoundPerson
from classroom.sources.services import local_path
from classroom.videos import pictures
from classroom.videos.models import Figure, Stretch, Video
from classroom.writes import delete_files_on_commit
from reid.scan import Models, load_models, scan_stretch, stretches
from reid.sightings import Sightings
from reid.video import frame_at

# The rest of the progress bar is for telling people apart.
SCANNING_SHARE = 0.95


def find_people(attempt: Attempt, video: Video) -> None:
    attempt.begin(Step.LOADING_MODELS, attempt.job.progress)
    models = load_models()
    with local_path(video.source) as path:
        _scan(attempt, video, path, models)
        attempt.begin(Step.TELLING_APART, SCANNING_SHARE)
        figures = _tell_apart(video, path)
    with attempt.finish():
        for label, figure in figures.items():
            figure.found_person = FoundPerson.objects.create(source=video.source, label=label)
            figure.save()
        video.made_with = models.description
        video.save(update_fields=["made_with"])
        update_results(video.source.lesson)


def _scan(attempt: Attempt, video: Video, path: Path, models: Models) -> None:
    planned = stretches(video.duration)
    done = set()
    for stretch in video.stretches.all():
        if stretch.made_with == models.description and (stretch.start, stretch.end) in planned:
            done.add((stretch.start, stretch.end))
        else:
            # The appearance that two different models describe cannot be compared.
            with attempt.checkpoint():
                delete_files_on_commit([stretch.file.name])
                stretch.delete()
    to_do = [span for span in planned if span not in done]
    share_per_second = SCANNING_SHARE / video.duration
    attempt.begin(Step.SCANNING, share_per_second * (to_do[0][0] if to_do else video.duration))
    for start, end in to_do:
        sightings = scan_stretch(
            path, start, end, models, lambda time: attempt.report(time * share_per_second)
        )
        _store(attempt, Stretch(video=video, start=start, end=end, made_with=models.description), sightings)


def _store(attempt: Attempt, stretch: Stretch, sightings: Sightings) -> None:
    name = f"{stretch.video.source.file.name}.{stretch.start:.0f}.sightings"
    # Inside the checkpoint, so that an attempt that has lost the job cannot touch its successor's file.
    with attempt.checkpoint():
        default_storage.delete(name)
        stretch.file.name = default_storage.save(name, ContentFile(sightings.to_bytes()))
        stretch.save()


def _tell_apart(video: Video, path: Path) -> dict[str, Figure]:
    sightings = Sightings.joined([_load(stretch) for stretch in video.stretches.all()])
    return {
        person.label: Figure(
            packed_boxes=person.boxes.to_bytes(),
            portrait=pictures.side_by_side(
                [pictures.crop(frame_at(path, time), box) for time, box in person.portraits]
            ),
            seconds_seen=len(np.unique(np.floor(person.boxes.times))),
        )
        for person in found_people(sightings, identify(sightings))
    }


def _load(stretch: Stretch) -> Sightings:
    with stretch.file.open("rb") as stored:
        return Sightings.from_bytes(stored.read())
