"""Taking postures, crops and features away: of one student, after their time, or all of them."""

from django.db import transaction
from django.db.models import QuerySet

from classroom.consent.models import with_platform_records
from classroom.erasure.purging import purge
from classroom.erasure.reach import holding_postures
from classroom.jobs.models import Job, Work
from classroom.jobs.queue import update_results
from classroom.lessons.models import Lesson
from classroom.participation.models import Rating
from classroom.participation.services import learn_all_again
from classroom.postures.labelling import retrain
from classroom.postures.models import PoseBatch, PoseCrop, Postures, RoomPoses
from classroom.school.models import Person, School
from classroom.sources.models import Source
from classroom.videos import files
from classroom.writes import save_row


def erase_postures(person: Person) -> None:
    person.postures.all().delete()
    person.pose_crops.all().delete()
    _delete_batches(person.pose_batches.all())
    for room in RoomPoses.objects.filter(trained_on=person):
        retrain(room)


def drop_features(batches: QuerySet[PoseBatch]) -> None:
    videos = set(batches.values_list("video", flat=True))
    batches.update(features="")
    for video in videos:
        files.delete_unused(video)


@transaction.atomic
def save_school(school: School) -> None:
    """Switching posture off erases it. Switching it on reads the videos that are still kept."""
    was_on = School.current().reads_posture
    save_row(school)
    if school.reads_posture == was_on:
        return
    touched = Lesson.objects.filter(sources__postures__isnull=False) | Lesson.objects.filter(
        sources__kind="video", sources__file__gt=""
    )
    lessons = list(touched.distinct())
    if not school.reads_posture:
        Job.objects.filter(work=Work.READ_POSTURES).delete()
        for model in (Postures, PoseCrop, RoomPoses):
            model.objects.all().delete()
        _delete_batches(PoseBatch.objects.all())
        purge(holding_postures(Source.objects.all()))
        Rating.objects.exclude(student__among=with_platform_records()).delete()
        learn_all_again()
    for lesson in lessons:
        update_results(lesson)


def _delete_batches(batches: QuerySet[PoseBatch]) -> None:
    drop_features(batches)
    batches.delete()
