"""Deletes what has been kept for as long as the school allows."""

import datetime
from dataclasses import dataclass
from itertools import groupby

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from classroom.inputs.photos.services import delete_photos
from classroom.inputs.sources.locking import end_of_wait, locked_files
from classroom.inputs.sources.purging import out_of_time, purge, purge_regardless
from classroom.inputs.videos.masking import delete_original
from classroom.jobs import files
from classroom.jobs.cause import for_consent_of
from classroom.jobs.model_folders import discard_unused_folders
from classroom.models.consent import Consent
from classroom.models.doomed_files import delete_doomed_files
from classroom.models.photos import Photo
from classroom.models.postures import PoseBatch, PoseCrop
from classroom.models.research import LabelTrack
from classroom.models.school import School
from classroom.models.sources import Source
from classroom.models.videos import Figure, Video
from classroom.pipeline import Kind, Work
from classroom.privacy.erasure.services import withdraw
from classroom.privacy.postures import drop_features
from classroom.school.site_clock import doubted_time, trusted_now, watch_clock

# Consent that has run out hides its person at once. A late renewal should not cost them their data.
RENEWAL_DAYS = 30


@dataclass(frozen=True)
class Overdue:
    reviews: QuerySet[Source]
    videos: QuerySet[Video]
    logs: QuerySet[Source]
    embeddings: QuerySet[Figure]
    photos: QuerySet[Photo]
    pose_crops: QuerySet[PoseCrop]
    pose_features: QuerySet[PoseBatch]
    unnamed_tracks: QuerySet[LabelTrack]
    locked: QuerySet[Source]
    consents: QuerySet[Consent]

    @classmethod
    def under(cls, school: School, now: datetime.datetime) -> "Overdue":
        embeddings, uploads = (
            now - datetime.timedelta(days) for days in (school.embedding_days, school.video_days)
        )
        waiting = Source.objects.filter(is_purge_due=False, locked_until=None)
        has_pictures = ~Q(source__file="") | Q(masked_copies__isnull=False)
        return cls(
            reviews=waiting.filter(kind=Kind.VIDEO, uploaded_at__lte=embeddings, purged_at=None),
            videos=Video.objects.filter(has_pictures, source__uploaded_at__lte=uploads)
            .distinct()
            .defer("backdrop"),
            logs=waiting.logs().filter(uploaded_at__lte=uploads, purged_at=None),
            embeddings=Figure.objects.filter(found_person__source__uploaded_at__lte=embeddings).exclude(
                embedding=b""
            ),
            photos=Photo.objects.filter(added_at__lte=embeddings),
            unnamed_tracks=LabelTrack.objects.filter(file__imported_at__lte=embeddings, person=None),
            pose_crops=PoseCrop.objects.filter(video__source__uploaded_at__lte=embeddings),
            pose_features=PoseBatch.objects.filter(
                video__source__uploaded_at__lte=embeddings, features__gt=""
            ),
            locked=out_of_time(now),
            consents=_not_renewed(timezone.localdate(now)),
        )

    def counts(self) -> dict[str, int]:
        counts = {name: rows.count() for name, rows in vars(self).items()}
        return counts | {"consents": self.consents.order_by().values("person").distinct().count()}


def held_back_by_clock() -> dict[str, int]:
    """What is erased once an admin vouches for the clock. Empty where nothing waits for that."""
    if not doubted_time():
        return {}
    school = School.current()
    due, anyway = (Overdue.under(school, now).counts() for now in (timezone.now(), trusted_now()))
    return due if due != anyway else {}


def enforce_retention() -> None:
    watch_clock()
    with transaction.atomic(), for_consent_of([]):
        # A clock that was ahead must not lengthen a wait.
        locked_files().filter(locked_until__gt=end_of_wait()).update(locked_until=end_of_wait())
        overdue = Overdue.under(School.current(), trusted_now())
        purge([*overdue.reviews, *overdue.logs])
        purge_regardless(overdue.locked)
        overdue.embeddings.update(embedding=b"")
        delete_photos(overdue.photos)
        overdue.pose_crops.delete()
        overdue.unnamed_tracks.delete()
        drop_features(overdue.pose_features)
        # An open review is closed first, since the names that it has make the results.
        for video in overdue.videos.filter(is_closed=True):
            _delete_pictures(video)
        ended = overdue.consents.select_related("person").order_by("person_id")
        for person, consents in groupby(ended, key=lambda consent: consent.person):
            withdraw(person, {consent.scope for consent in consents}, by=None)
    delete_doomed_files()
    discard_unused_folders()


def _delete_pictures(video: Video) -> None:
    delete_original(video)
    video.masked_copies.all().delete()
    files.delete_unused(video.pk)
    if video.source.is_purge_due:
        purge([video.source])
    else:
        video.source.jobs.filter(work=Work.MASK).delete()


def _not_renewed(today: datetime.date) -> QuerySet[Consent]:
    last_day = today - datetime.timedelta(RENEWAL_DAYS)
    standing = Consent.objects.filter(withdrawn_at=None)
    renewed = standing.filter(person=OuterRef("person"), scope=OuterRef("scope")).exclude(
        valid_until__lt=last_day
    )
    return standing.filter(~Exists(renewed), valid_until__lt=last_day)
