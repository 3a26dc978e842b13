"""A withdrawal hides at once, erases through jobs, and ends in a receipt."""

from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from classroom.accounts.models import User
from classroom.consent.models import Scope
from classroom.deletion import delete_doomed_files
from classroom.erasure import ledger
from classroom.erasure.models import EarlierExport, Erasure
from classroom.erasure.purging import purge, purge_stranded_videos
from classroom.erasure.reach import Reach
from classroom.erasure.wiping import wipe_free_space
from classroom.hosts import tidy_this_host
from classroom.jobs.models import NO_PART_OF_ERASURE, Job, State, Work
from classroom.jobs.queue import update_results
from classroom.lessons.models import Lesson
from classroom.participation.services import unlearn
from classroom.photos.services import delete_photos
from classroom.platform.services import scrub_items
from classroom.postures.erasing import erase_postures
from classroom.reflecting.services import erase_from_reflections
from classroom.research.experiments import erase_from_research
from classroom.research.folders import discard_unused_folders
from classroom.school.models import Person
from classroom.school.services import delete_student
from classroom.sources.models import Source
from classroom.sources.uploads import discard


@transaction.atomic
def withdraw(
    person: Person, scopes: Collection[str], *, by: User | None, removes_person: bool = False
) -> Erasure:
    """It also serves for a refusal: there need be no consent to withdraw."""
    if removes_person and person.user_id:
        raise ValidationError(
            _("A teacher stays on the roll with their account. Withdraw their consent instead.")
        )
    scopes = [scope for scope in Scope.values if removes_person or scope in scopes]
    if not scopes:
        raise ValidationError(_("Choose what to withdraw."))
    reach = Reach(person, scopes, removes_person)
    erasure = Erasure.objects.create(
        person=person, scopes=scopes, removes_person=removes_person, requested_by=by, counts=reach.counts()
    )
    EarlierExport.objects.bulk_create(
        EarlierExport(erasure=erasure, export=export, pseudonym=export.people[str(person.pk)])
        for export in reach.exports
    )
    person.consents.filter(scope__in=scopes, withdrawn_at=None).update(withdrawn_at=timezone.now())
    if reach.covers_names_in_video:
        delete_photos(person.photos.all())
    if reach.covers_posture:
        erase_postures(person)
    if reach.covers_platform:
        person.platform_records.all().delete()
        person.platform_accounts.all().delete()
    if reach.covers_logs:
        erase_from_reflections(person, reach.lessons)
        scrub_items(person)
    if reach.covers_research:
        erase_from_research(person, reach.videos_attended)
    unlearn(person)
    for upload in reach.uploads:
        discard(upload)
    # A later change to the roster must not make their labels somebody else's.
    reach.found.filter(source__in=reach.logs).update(is_set_by_user=True)
    purge(reach.logs)
    purge(reach.videos, originals_must_go=reach.covers_picture)
    lessons = Lesson.objects.filter(Q(pk__in=reach.lessons) | Q(pk__in=reach.logs.values("lesson")))
    erasure.lessons.set(lessons)
    for lesson in lessons:
        update_results(lesson)
    transaction.on_commit(lambda: ledger.record(erasure), robust=True)
    return erasure


def jobs_left(erasure: Erasure) -> list[Job]:
    needed = Q(source__is_purge_due=True) & ~Q(work__in=NO_PART_OF_ERASURE) | Q(work=Work.FIND_VISITS)
    return list(Job.objects.filter(needed, lesson__in=erasure.lessons.all()).exclude(state=State.DONE))


def finish_erasures() -> None:
    purge_stranded_videos()
    ready = [
        erasure
        for erasure in Erasure.objects.running()
        if not (
            Source.objects.filter(lesson__erasures=erasure, is_purge_due=True).exists() or jobs_left(erasure)
        )
    ]
    if not ready:
        return
    for erasure in ready:
        ledger.record(erasure)
    for erasure in ready:
        if erasure.removes_person and (person := Person.objects.filter(erasures=erasure).first()):
            delete_student(person)
    delete_doomed_files()
    discard_unused_folders()
    tidy_this_host()
    if wipe_free_space(tuple((erasure.pk, erasure.requested_at) for erasure in ready)):
        Erasure.objects.filter(pk__in=[erasure.pk for erasure in ready]).update(finished_at=timezone.now())
