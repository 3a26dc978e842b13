"""The job that makes a closed video's masked copies, and lets them take the original's place."""

from pathlib import Path

from classroom.access.scrubbing import scrubber_for
from classroom.core.storage import local_path
from classroom.inputs.sources.locking import purged
from classroom.inputs.videos import camera
from classroom.jobs import files
from classroom.jobs.attempt import Attempt
from classroom.models.consent import Scope, consenting, holding
from classroom.models.doomed_files import delete_files_on_commit
from classroom.models.erasure import note_on_receipts
from classroom.models.jobs import ACTIVE, Step
from classroom.models.sources import Source
from classroom.models.videos import Figure, MaskedCopy, Video
from classroom.pipeline import Work
from reid.errors import VideoError
from reid.masking.masked_copy import Mask, covers_of, write_masked


def needs_masking(video: Video) -> bool:
    jobs = video.source.jobs
    # Masking ends a purge, so it must come after the closing, which erases.
    if not video.is_closed or jobs.unfinished(Work.CLOSE_REVIEW):
        return False
    made = [set(copy.shown.values_list("pk", flat=True)) for copy in video.masked_copies.all()]
    is_outdated = video.source.is_purge_due or made != _casts(video)
    return is_outdated and not jobs.filter(work=Work.MASK, state__in=ACTIVE).exists()


def make_masked_copies(attempt: Attempt, video: Video) -> None:
    attempt.begin(Step.MASKING, 0)
    source, casts, is_damaged = video.source, _casts(video), False
    drafts = [attempt.scratch / f"masked-{number}.mp4" for number in range(len(casts))]
    try:
        for number, (cast, draft) in enumerate(zip(casts, drafts, strict=True)):
            _write(attempt, video, cast, draft, (number / len(casts), 1 / len(casts)))
    except VideoError:
        if not source.is_purge_due:
            raise
        # Damage must not keep someone's picture here.
        casts, drafts, is_damaged = [], [], source.original_must_go
    names = [files.store_draft(video, "masked.mp4", draft, tag=attempt.tag) for draft in drafts]
    with attempt.finish():
        video.masked_copies.all().delete()
        for cast, name in zip(casts, names, strict=True):
            MaskedCopy.objects.create(video=video, file=name).shown.set(cast)
        if source.original_must_go:
            delete_original(video)
        if source.is_purge_due:
            Source.objects.filter(pk=video.pk).update(
                **purged(), name=scrubber_for(source.lesson)(source.name)
            )
            if is_damaged:
                note_on_receipts(video.pk, "unreadable")
        files.delete_unused(video.pk)


def delete_original(video: Video) -> None:
    delete_files_on_commit([video.source.file.name])
    Source.objects.filter(pk=video.pk).update(file="")
    Video.objects.filter(pk=video.pk).update(playback="", backdrop=b"")
    video.source.jobs.filter(work=Work.MAKE_PLAYBACK).delete()
    video.source.label_files.all().delete()
    video.pose_crops.filter(pose=None).delete()
    video.pose_crops.update(picture=b"")


def _casts(video: Video) -> list[set[int]]:
    """Whom each copy shows: one for the school, and one for researchers where that must show fewer."""
    confirmed = Figure.objects.filter(found_person__source=video.pk, basis=Figure.Basis.CONFIRMED)
    people = consenting(on_video=True).filter(pk__in=confirmed.values("found_person__person"))
    if not video.source.file:
        if (fullest := video.masked_copies.first()) is None:
            return []
        people = people.filter(pk__in=fullest.shown.all())
    for_school = set(people.values_list("pk", flat=True))
    for_research = set((people & holding(Scope.RESEARCH)).values_list("pk", flat=True))
    is_studied = video.source.lesson.school_class.studies.exists()
    return [for_school, for_research] if is_studied and for_research != for_school else [for_school]


def _write(attempt: Attempt, video: Video, cast: set[int], draft: Path, part: tuple[float, float]) -> None:
    figures = Figure.objects.filter(found_person__source=video.pk, found_person__person__in=cast)
    # Whoever seems to sit in the seat of someone who is not to be shown may be them.
    others = video.source.lesson.placements.filter(is_absent=False).exclude(student__in=cast)
    scene = camera.scene_of(video, others)
    mask = Mask(scene.frame_size, [figure.boxes for figure in figures], covers_of(scene, video.duration))
    # The playback copy has the same pictures, and is far quicker to decode.
    fullest = video.playback or video.source.file or video.masked_copies.all()[0].file
    start, share = part
    with local_path(fullest, attempt.scratch) as path:
        write_masked(
            path,
            draft,
            video.duration,
            mask,
            lambda done: attempt.report(start + share * done / video.duration),
        )
