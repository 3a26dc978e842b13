"""A video's labels for a study: those that it imported, or else the confirmed names of the review."""

from collections.abc import Mapping

import numpy as np
from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from analytics.readers.boxes import read_labels
from classroom.access.scrubbing import Scrubber, people_of_class
from classroom.core.plans import reading
from classroom.jobs.queue import enqueue
from classroom.models.jobs import ACTIVE
from classroom.models.research import FrameTimes, LabelFile, LabelTrack, studied_people
from classroom.models.school import Person, Study
from classroom.models.sources import Source
from classroom.models.videos import Figure
from classroom.pipeline import Work
from reid.errors import ReidError
from reid.research.frames import Frames
from reid.research.labels import Labels
from reid.video.decoding import Decoding

MOST_TRACKS = 500


def people_to_label(source: Source) -> QuerySet[Person]:
    return source.lesson.people_present().filter(pk__among=studied_people())


def import_labels(study: Study, source: Source, upload: File) -> LabelFile:
    """It replaces the study's earlier labels of that video. A job then fits it to the frames."""
    others = Scrubber.hiding(people_of_class(source.lesson).exclude(pk__among=studied_people()))
    try:
        with reading(upload) as path:
            labels = read_labels(path, name=_("The file of labels"))
    except ReidError as error:
        raise ValidationError(others(str(error))) from None
    names = [name for name in dict.fromkeys(labels.people) if name]
    if not 0 < len(names) <= MOST_TRACKS:
        raise ValidationError(
            _("The file has %(count)d tracks, and must have 1 to %(most)d. Single shapes are not read.")
            % {"count": len(names), "most": MOST_TRACKS}
        )
    kept = {name: labels.only(labels.people == name) for name in names if not others.finds(name)}
    with transaction.atomic():
        LabelFile.objects.filter(study=study, source=source).delete()
        file = LabelFile.objects.create(study=study, source=source, left_out=len(names) - len(kept))
        LabelTrack.objects.bulk_create(
            LabelTrack(file=file, label=name[:255], packed=own.to_bytes(), box_count=len(own))
            for name, own in kept.items()
        )
        enqueue(Work.READ_LABELS, lesson=source.lesson, source=source)
    return file


@transaction.atomic
def name_tracks(file: LabelFile, people: Mapping[int, int | None]) -> None:
    """`people` is by track."""
    if not set(people.values()) <= {None, *people_to_label(file.source).values_list("pk", flat=True)}:
        raise ValidationError(_("Choose among those who were there and have consented to research."))
    for track, person in people.items():
        file.tracks.filter(pk=track).update(person=person)
    try:
        labels_of(file.study, file.source)
    except ReidError as error:
        raise ValidationError(str(error)) from None


def labels_of(study: Study, source: Source) -> tuple[Labels, dict[str, int], bool]:
    """Under the study's pseudonyms, each one's person, and whether the labels were imported."""
    people = {person.pk: person for person in people_to_label(source)}
    file = LabelFile.objects.filter(study=study, source=source, is_checked=True).first()
    if tracks := list(file.tracks.filter(person__in=people)) if file else []:
        parts = [(people[each.person_id or 0], Labels.from_bytes(bytes(each.packed))) for each in tracks]
    else:
        figures = (
            confirmed_figures(source).filter(found_person__person__in=people).select_related("found_person")
        )
        parts = [(people[each.found_person.person_id or 0], _of_figure(each)) for each in figures]
    # In the order of their ids, pseudonyms would give the roster's away.
    parts.sort(key=lambda part: study.pseudonym(part[0]))
    roles = [
        role or ("teacher" if person.user_id else "student")
        for person, own in parts
        for role in own.roles.tolist()
    ]
    labels = Labels.of(
        np.vstack([np.empty((0, 4)), *(own.boxes for _person, own in parts)]),
        [name for person, own in parts for name in [study.pseudonym(person)] * len(own)],
        times=np.concatenate([[], *(own.times for _person, own in parts)]),
        roles=roles,
        skin_tones=[tone for _person, own in parts for tone in own.skin_tones],
        name=_("The labels of video %d") % source.pk,
    )
    return labels, {study.pseudonym(person): person.pk for person, _own in parts}, bool(tracks)


def confirmed_figures(source: Source) -> QuerySet[Figure]:
    return Figure.objects.filter(found_person__source=source, basis=Figure.Basis.CONFIRMED)


def count_frames(source: Source) -> None:
    is_counted = FrameTimes.objects.filter(source=source).exists()
    if not (is_counted or source.jobs.filter(work=Work.READ_LABELS, state__in=ACTIVE).exists()):
        enqueue(Work.READ_LABELS, lesson=source.lesson, source=source)


def stored_frames(source: Source) -> Frames | None:
    if (row := FrameTimes.objects.filter(source=source).first()) is None:
        return None
    video = source.video
    times, decoding = (
        np.frombuffer(row.packed, "<f8"),
        Decoding.from_json(video.made_with.get("decoding", {})),
    )
    return Frames(_("the video"), times, (video.width, video.height), video.duration, decoding.pixel_aspect)


def _of_figure(figure: Figure) -> Labels:
    boxes = figure.boxes
    return Labels.of(boxes.boxes, [""] * len(boxes.times), times=boxes.times)
