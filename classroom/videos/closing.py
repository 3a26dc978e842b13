"""A closed name review: all that is left of it is the boxes and paths of named people who consent."""

from dataclasses import astuple

from django.db.models import QuerySet

from analytics.tracks import Track
from classroom.consent.models import Scope, consenting, holding, spared_by_purges
from classroom.erasure.locking import lock_away
from classroom.jobs.attempt import Attempt
from classroom.jobs.models import ACTIVE, Work
from classroom.jobs.queue import enqueue
from classroom.lessons.models import Placement
from classroom.postures.upkeep import update_postures
from classroom.sources.models import Positions, Source
from classroom.videos import camera, files
from classroom.videos.keys import Key, key_of
from classroom.videos.masking import update_masked_copies
from classroom.videos.models import Figure, Video
from classroom.videos.sequence import marks_at_join, videos_around
from reid.identity.identity_boxes import place_again


def shows_someone_without_consent(video: Video) -> bool:
    """A visitor has no record of consent, and no record means no."""
    refusing = video.source.lesson.people_present().exclude(pk__among=holding(Scope.RECORDING))
    strangers = Figure.objects.filter(found_person__source=video.pk, basis=Figure.Basis.UNKNOWN)
    return video.source.original_must_go or refusing.exists() or strangers.exists()


def wait_for_names(video: Video) -> None:
    """Instead of closing. It cannot be played, and its review stays open to whoever may name people."""
    lock_away(video.source)
    Source.objects.filter(pk=video.pk).update(is_purge_due=False)
    video.source.jobs.filter(work=Work.MAKE_PLAYBACK).delete()
    Video.objects.filter(pk=video.pk).update(playback="")
    files.delete_unused(video.pk)


def close(video: Video) -> None:
    """Call it inside a checkpoint, once the figures hold what a masked copy may show of them."""
    source = video.source
    if shows_someone_without_consent(video):
        Source.objects.filter(pk=video.pk).update(original_must_go=True)
        source.jobs.filter(work=Work.MAKE_PLAYBACK, state__in=ACTIVE).delete()
    elif source.locked_until and video.trails and not video.playback:
        enqueue(Work.MAKE_PLAYBACK, lesson=source.lesson, source=source)
    _hand_on_the_nameless(video)
    _keep_only_the_consenting(video)
    _figures(video).update(pictures=[], doubts=[], suggested=None, hint="")
    video.corrections.all().delete()
    video.stretches.all().delete()
    source.jobs.filter(work=Work.FIND_PEOPLE).delete()
    Video.objects.filter(pk=video.pk).update(
        is_closed=True, trails="", carried_marks=[], placed_with=_placed_with(video)
    )
    files.delete_unused(video.pk)
    update_masked_copies(video)


def update_closed(attempt: Attempt, video: Video) -> None:
    """Paths stay exactly as they are until the floor points or the seats change."""
    inputs, paths = _placed_with(video), None
    if not all(each in video.placed_with for each in inputs):
        figures = list(_figures(video).select_related("found_person"))
        boxes = {key_of(figure.found_person.person_id or 0): figure.boxes for figure in figures}
        places = place_again(camera.scene_of(video, _present(video)), boxes)
        paths = {
            figure.pk: Track.from_readings(boxes[key].times, places[key])
            for figure, key in zip(figures, boxes, strict=True)
        }
    with attempt.checkpoint():
        if paths is not None:
            Positions.objects.filter(found_person__source=video.pk).delete()
            Positions.objects.bulk_create(
                Positions(found_person_id=pk, packed=path.to_bytes())
                for pk, path in paths.items()
                if len(path)
            )
        if video.source.is_purge_due:
            _keep_only_the_consenting(video)
        video.placed_with, video.seconds_placed = _placed_with(video), camera.seconds_placed(video)
        video.save(update_fields=["placed_with", "seconds_placed"])
        update_postures(video)
        update_masked_copies(video)


def _figures(video: Video) -> QuerySet[Figure]:
    return Figure.objects.filter(found_person__source=video.pk)


def _present(video: Video) -> QuerySet[Placement]:
    return video.source.lesson.placements.filter(is_absent=False)


def _keep_only_the_consenting(video: Video) -> None:
    video.source.found_people.exclude(person__among=spared_by_purges(on_video=True)).delete()


def _placed_with(video: Video) -> list[object]:
    named = _present(video).filter(student__in=video.source.found_people.values("person"))
    return [
        [view.setup.floor_points for view in camera.set_views(video)],
        *([each.student_id, each.x, each.y] for each in named),
    ]


def _hand_on_the_nameless(video: Video) -> None:
    """The next file must still know whom not to name, or it would take them for the owner of a seat."""
    dropped = _figures(video).exclude(found_person__person__among=consenting(on_video=True))
    for later in videos_around(video).filter(is_closed=False):
        later.carried_marks += [
            (time, box, Key.WITHHELD.fresh() if Key.PERSON.matches(key) else key)
            for time, box, key, _is_denial in map(astuple, marks_at_join(video, later, dropped))
        ]
        later.save(update_fields=["carried_marks"])
