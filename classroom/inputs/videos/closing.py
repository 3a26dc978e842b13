"""The job that erases from a video. It closes the name review, and keeps only named people who consent."""

from dataclasses import astuple

from django.db import transaction
from django.db.models import Q

from classroom.inputs.postures.upkeep import update_postures
from classroom.inputs.sources.locking import lock_away
from classroom.inputs.sources.nameable import nameable_people
from classroom.inputs.sources.services import delete_source
from classroom.inputs.videos.closed import figures_of, placing_inputs
from classroom.inputs.videos.keys import Key
from classroom.inputs.videos.naming import NamedFigure, Naming, name_figures
from classroom.inputs.videos.sequence import marks_at_join, videos_around
from classroom.jobs import files
from classroom.jobs.attempt import Attempt
from classroom.jobs.cause import for_consent_of
from classroom.jobs.queue import ask_for, update_results
from classroom.models.consent import Scope, consenting, holding, spared_by_purges
from classroom.models.erasure import note_on_receipts
from classroom.models.jobs import ACTIVE, Job
from classroom.models.sources import Source
from classroom.models.surveys import RoomSurvey
from classroom.models.videos import Figure, Video
from classroom.pipeline import Kind, Work


def is_due_to_close(video: Video) -> bool:
    return video.source.is_purge_due and video.is_scanned


def close_review(attempt: Attempt, video: Video) -> None:
    if video.is_closed or not is_due_to_close(video):
        with attempt.finish():
            if video.is_closed:
                _keep_only_the_consenting(video)
                update_postures(video)
        return
    # Names are carried over from the files before it, which may not have been named yet.
    before = videos_around(video).filter(is_closed=False, source__offset__lt=video.source.offset)
    for earlier in before.exclude(tracks=""):
        name_figures(attempt, earlier)
    naming = Naming(video)
    cards = naming.cards(is_closing=True)
    lacks_names = _lacks_names(video, cards)
    if must_wait := lacks_names and not video.source.has_waited:
        cards = naming.cards()
    with attempt.finish():
        naming.store(cards)
        if must_wait:
            _wait_for_names(video)
            return
        if lacks_names:
            note_on_receipts(video.pk, "names_lost")
        _close(video)


def _lacks_names(video: Video, cards: list[NamedFigure]) -> bool:
    """Whether closing would erase a card that could be someone who consents."""
    if RoomSurvey.objects.filter(video=video, is_confirmed=True).exists():
        return False  # The teacher has seen every seat, and left these without a name.
    named = [card.person_id for card in cards if card.person_id]
    has_nameless = any(card.figure.basis == Figure.Basis.NOTHING for card in cards)
    return has_nameless and nameable_people(video.source).exclude(pk__in=named).exists()


def shows_someone_without_consent(video: Video) -> bool:
    """A visitor has no record of consent, and no record means no."""
    refusing = video.source.lesson.people_present().exclude(pk__among=holding(Scope.RECORDING))
    strangers = Figure.objects.filter(found_person__source=video.pk, basis=Figure.Basis.UNKNOWN)
    return video.source.original_must_go or refusing.exists() or strangers.exists()


def _wait_for_names(video: Video) -> None:
    """Instead of closing. It cannot be played, and its review stays open to whoever may name people."""
    lock_away(video.source)
    Source.objects.filter(pk=video.pk).update(is_purge_due=False)
    video.source.jobs.filter(work=Work.MAKE_PLAYBACK).delete()
    Video.objects.filter(pk=video.pk).update(playback="")
    files.delete_unused(video.pk)


def _close(video: Video) -> None:
    """Call it inside a checkpoint, once the figures hold what a masked copy may show of them."""
    source = video.source
    if shows_someone_without_consent(video):
        Source.objects.filter(pk=video.pk).update(original_must_go=True)
        source.jobs.filter(work=Work.MAKE_PLAYBACK, state__in=ACTIVE).delete()
    _hand_on_the_nameless(video)
    _keep_only_the_consenting(video)
    figures_of(video).update(pictures=[], doubts=[], suggested=None, hint="")
    video.corrections.all().delete()
    video.segments.all().delete()
    source.jobs.filter(work__in=[Work.FIND_PEOPLE, Work.SURVEY]).delete()
    _keep_only_the_places_of_seats(video)
    Video.objects.filter(pk=video.pk).update(
        is_closed=True, tracks="", first_look={}, carried_marks=[], placed_with=placing_inputs(video)
    )
    files.delete_unused(video.pk)


def _keep_only_the_consenting(video: Video) -> None:
    video.source.found_people.exclude(person__among=spared_by_purges(on_video=True)).delete()


def _keep_only_the_places_of_seats(video: Video) -> None:
    """Each has a box of whoever sat there, who may not consent."""
    RoomSurvey.objects.filter(video=video, is_confirmed=False).delete()
    for survey in RoomSurvey.objects.filter(video=video):
        survey.seats = [seat | {"time": 0, "box": []} for seat in survey.seats]
        survey.save(update_fields=["seats"])


def _hand_on_the_nameless(video: Video) -> None:
    """The next file must still know whom not to name, or it would take them for the owner of a seat."""
    dropped = figures_of(video).exclude(found_person__person__among=consenting(on_video=True))
    for later in videos_around(video).filter(is_closed=False):
        later.carried_marks += [
            (time, box, Key.WITHHELD.fresh() if Key.PERSON.matches(key) else key)
            for time, box, key, _is_denial in map(astuple, marks_at_join(video, later, dropped))
        ]
        later.save(update_fields=["carried_marks"])


def purge_stranded_videos() -> None:
    """A scan that is still to come or running is waited for. One that has stopped is put to its owner."""
    scanning = Job.objects.filter(work__in=[Work.READ, Work.FIND_PEOPLE], state__in=ACTIVE).values("source")
    unscanned = Q(video=None) | Q(video__is_closed=False, video__tracks="")
    stranded = Source.objects.filter(unscanned, kind=Kind.VIDEO, is_purge_due=True).exclude(pk__in=scanning)
    stranded = stranded.filter(Q(locked_until=None) | Q(has_waited=True))
    if not stranded.exists():
        return
    with transaction.atomic(), for_consent_of([]):
        for source in stranded:
            if not source.has_waited:
                lock_away(source)
            elif video := Video.objects.filter(source=source).first():
                note_on_receipts(source.pk, "names_lost")
                _close(video)
                ask_for(Work.MASK, Source.objects.get(pk=source.pk))
                update_results(source.lesson)
            else:
                delete_source(source, outcome="unreadable")
