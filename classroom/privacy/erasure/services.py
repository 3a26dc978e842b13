"""A withdrawal hides at once, erases through jobs, and ends in a receipt."""

import datetime
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from classroom.access.scrubbing import Scrubber
from classroom.core.wiping import wipe_free_space
from classroom.inputs.photos.services import delete_photos
from classroom.inputs.sources.locking import locked_files
from classroom.inputs.sources.purging import purge
from classroom.inputs.sources.uploads import discard
from classroom.inputs.videos.closing import purge_stranded_videos
from classroom.jobs.cause import for_consent_of
from classroom.jobs.model_folders import discard_unused_folders
from classroom.jobs.queue import update_results
from classroom.models import ledger
from classroom.models.accounts import User
from classroom.models.consent import Refusal, Scope
from classroom.models.doomed_files import delete_doomed_files
from classroom.models.erasure import DueWipe, EarlierExport, Erasure, reference_of
from classroom.models.jobs import Job, State
from classroom.models.lessons import Lesson
from classroom.models.platform import PlatformRecord
from classroom.models.school import Person
from classroom.models.sources import FoundPerson, Source
from classroom.pipeline import NO_PART_OF_ERASURE, Work
from classroom.privacy.deleting import delete_student
from classroom.privacy.erasure.reach import Reach
from classroom.privacy.hosts import tidy_this_host
from classroom.privacy.postures import erase_postures
from classroom.research.experiments import erase_from_research
from classroom.results.participation.services import unlearn
from classroom.results.reflecting.services import erase_from_reflections
from classroom.school.consent.services import release_waiting_consents
from classroom.school.removed import remember_removed

_IS_UNCUT = Q(is_purge_due=True) | ~Q(locked_until=None)


@dataclass(frozen=True)
class No:
    """A no to these scopes, or their running out."""

    person: Person
    scopes: Collection[str]
    by: User | None
    removes_person: bool = False
    has_run_out: bool = False
    given_by: str = ""
    given_on: datetime.date | None = None
    at: datetime.datetime = field(default_factory=lambda: timezone.now())

    @property
    def day(self) -> datetime.date:
        return self.given_on or timezone.localdate(self.at)

    @property
    def reach(self) -> Reach:
        scopes = [scope for scope in Scope.values if self.removes_person or scope in self.scopes]
        return Reach(self.person, scopes, self.removes_person)

    @property
    def username(self) -> str | None:
        return self.by.username if self.by else None

    def rows(self, agreed: Collection[str]) -> list[Refusal]:
        if self.day > timezone.localdate(self.at):
            raise ValidationError(_("An answer cannot be given on a day that is still to come."))
        if not (scopes := self.reach.scopes):
            raise ValidationError(_("Choose what to withdraw."))
        details = {"given_by": self.given_by, "given_on": self.day, "recorded_by": self.by}
        return [
            Refusal(
                person=self.person, scope=scope, is_withdrawal=scope in agreed, recorded_at=self.at, **details
            )
            for scope in scopes
        ]

    @property
    def erases(self) -> bool:
        """A first refusal need not, if nothing is stored that it covers."""
        reach = self.reach
        standing = self.person.consents.filter(scope__in=reach.scopes, withdrawn_at=None)
        return self.removes_person or standing.exists() or bool(reach.counts())


def withdraw(
    person: Person, scopes: Collection[str], *, by: User | None, removes_person: bool = False
) -> Erasure:
    """There need be no consent to withdraw. With nobody in `by`, it has run out."""
    return withdraw_as(No(person, scopes, by, removes_person, has_run_out=by is None))


@transaction.atomic
def refuse(answer: No) -> Erasure | None:
    """Record a no, with an erasure only where there is something to withdraw or erase."""
    if answer.erases:
        return withdraw_as(answer)
    record_refusals([answer])
    return None


def record_refusals(answers: Collection[No]) -> None:
    """For those that erase nothing, all at one moment."""
    if not answers:
        return
    at = max(each.at for each in answers)
    Refusal.objects.bulk_create(row for each in answers for row in replace(each, at=at).rows(agreed=()))
    rows = [[str(each.person.key), list(each.scopes), str(each.day), each.username] for each in answers]
    ledger.record(ledger.Refusals(rows, at=ledger.stamp(at)))


@transaction.atomic
def withdraw_as(answer: No) -> Erasure:
    person, reach = answer.person, answer.reach
    if answer.removes_person and person.user_id:
        raise ValidationError(
            _("A teacher stays on the roll with their account. Withdraw their consent instead.")
        )
    erasure = Erasure.objects.create(
        person=person,
        reference=reference_of(person),
        scopes=reach.scopes,
        removes_person=answer.removes_person,
        has_run_out=answer.has_run_out,
        requested_by=answer.by,
        requested_at=answer.at,
        counts=reach.counts(),
        files=reach.files(),
    )
    EarlierExport.objects.bulk_create(
        EarlierExport(erasure=erasure, export=export, pseudonym=export.people[str(person.pk)])
        for export in reach.exports
    )
    _end_consent(answer)
    if answer.removes_person:
        remember_removed(person, timezone.localdate(answer.at))
    with for_consent_of([person.pk]):
        _erase(reach, erasure)
    return erasure


def _end_consent(answer: No) -> None:
    scopes = list(answer.reach.scopes)
    standing = answer.person.consents.filter(scope__in=scopes, withdrawn_at=None)
    if not answer.has_run_out:
        Refusal.objects.bulk_create(answer.rows(agreed=set(standing.values_list("scope", flat=True))))
    standing.update(withdrawn_at=answer.at, is_waiting=False)
    ledger.record(
        ledger.Withdrawal(
            str(answer.person.key),
            scopes,
            by=answer.username,
            given_on=str(answer.day),
            removes_person=answer.removes_person,
            has_run_out=answer.has_run_out,
            at=ledger.stamp(answer.at),
        )
    )


def _erase(reach: Reach, erasure: Erasure) -> None:
    person = reach.person
    if reach.covers_names_in_video:
        delete_photos(person.photos.all())
        User.objects.filter(person=person).update(height_cm=None)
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
    if reach.covers_logs:
        # A tag that was last theirs may still have been.
        doubted = FoundPerson.objects.filter(last_wearer=person)
        doubted.unnamed().update(person=person, is_set_by_user=True)
        doubted.update(last_wearer=None)
    purge(reach.logs)
    purge(reach.videos, originals_must_go=reach.covers_picture)
    lessons = Lesson.objects.filter(Q(pk__in=reach.lessons) | Q(pk__in=reach.logs.values("lesson")))
    erasure.lessons.set(lessons)
    for lesson in lessons:
        update_results(lesson)


def files_left(erasure: Erasure) -> QuerySet[Source]:
    return Source.objects.filter(_IS_UNCUT, pk__in=list(erasure.files))


def jobs_left(erasure: Erasure) -> list[Job]:
    working = files_left(erasure).exclude(pk__in=locked_files())
    needed = Q(source__in=working) & ~Q(work__in=NO_PART_OF_ERASURE) | Q(work=Work.FIND_VISITS)
    return list(Job.objects.filter(needed, lesson__in=erasure.lessons.all()).exclude(state=State.DONE))


def wipes_ready() -> QuerySet[DueWipe]:
    return DueWipe.objects.exclude(source_id__in=Source.objects.filter(_IS_UNCUT).values("pk"))


def finish_erasures() -> None:
    purge_stranded_videos()
    if (due := tuple(wipes_ready().values_list("pk", "source_id"))) and wipe_free_space(due):
        DueWipe.objects.filter(pk__in=[pk for pk, _source in due]).delete()
    ready = [each for each in Erasure.objects.running() if not (files_left(each).exists() or jobs_left(each))]
    if not ready:
        return
    ledger.write_notes()
    for erasure in ready:
        if erasure.removes_person and (person := Person.objects.filter(erasures=erasure).first()):
            delete_student(person)
    delete_doomed_files()
    discard_unused_folders()
    tidy_this_host()
    if wipe_free_space(tuple((erasure.pk, erasure.requested_at) for erasure in ready)):
        with transaction.atomic():
            for erasure in Erasure.objects.filter(pk__in=[each.pk for each in ready]):
                erasure.counts, erasure.finished_at = counts_so_far(erasure), timezone.now()
                erasure.save(update_fields=["counts", "finished_at"])
            release_waiting_consents()


def counts_so_far(erasure: Erasure) -> dict[str, int]:
    """What was foreseen, corrected by what has become of each file."""
    if erasure.finished_at:
        return erasure.counts
    locked = locked_files().filter(pk__in=list(erasure.files)).values_list("pk", flat=True)
    outcomes = Counter((erasure.files | dict.fromkeys(map(str, locked), "locked")).values())
    videos = outcomes["videos"] + outcomes["names_lost"]
    counts = {**erasure.counts, "locked": 0, "logs": 0, **outcomes, "videos": videos}
    for kind in ("reviews", "originals"):
        counts[kind] = min(counts.get(kind, 0), videos)
    logs = [pk for pk, outcome in erasure.files.items() if outcome == "logs"]
    counts["unnamed"] = FoundPerson.objects.unnamed().filter(source__in=logs).count()
    return {kind: count for kind, count in counts.items() if count}


def scrub_items(person: Person) -> None:
    """An item's title can name a student, in their classmates' records too."""
    scrub = Scrubber.hiding([person])
    records = PlatformRecord.objects.filter(lesson__school_class__in=person.enrolments.values("school_class"))
    for item in filter(scrub.finds, set(records.order_by().values_list("item", flat=True).distinct())):
        records.filter(item=item).update(item=scrub(item))
