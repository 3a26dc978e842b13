"""Taking postures, crops and features away: of one student, after their time, or all of them."""

from django.db import transaction
from django.db.models import QuerySet

from classroom.core.writes import save_row
from classroom.inputs.postures.labelling import retrain
from classroom.inputs.sources.purging import purge
from classroom.jobs import files
from classroom.jobs.queue import update_results
from classroom.models.consent import with_platform_records
from classroom.models.jobs import Job
from classroom.models.lessons import Lesson
from classroom.models.participation import Rating
from classroom.models.postures import PoseBatch, PoseCrop, Postures, RoomPoses
from classroom.models.school import Person, School
from classroom.models.sources import Source
from classroom.pipeline import Kind, Work
from classroom.results.participation.services import learn_all_again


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
        sources__kind=Kind.VIDEO, sources__file__gt=""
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


def holding_postures(logs: QuerySet[Source]) -> QuerySet[Source]:
    """The tracks.csv of a video has a column of postures, which a rewritten log loses."""
    return logs.filter(findings__headings__icontains="posture")
