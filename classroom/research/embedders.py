"""Which model describes the people in a class's videos and photos."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from classroom.jobs.model_folders import discard_unused_folders
from classroom.jobs.queue import requeue
from classroom.models.jobs import Job, State
from classroom.models.photos import Photo
from classroom.models.research import Embedder, EmbedderInUse
from classroom.models.school import Study
from classroom.models.videos import Figure, Video
from classroom.pipeline import Work


@transaction.atomic
def use_embedder(embedder: Embedder | None, *, study: Study | None) -> None:
    """For the videos and photos that are read from now on."""
    if embedder and not Embedder.objects.usable().filter(pk=embedder.pk, can_scan=True).exists():
        raise ValidationError(
            _("Only a model that takes plain pictures, and is not retired, can read videos.")
        )
    if embedder and study and embedder.study_id not in (None, study.pk):
        raise ValidationError(_("That model belongs to another study."))
    EmbedderInUse.objects.filter(study=study).delete()
    if embedder:
        EmbedderInUse.objects.create(study=study, embedder=embedder)


@transaction.atomic
def retire(embedders: QuerySet[Embedder]) -> None:
    """Their weights and the embeddings that they made go, and a scan that may use them starts again."""
    chosen = list(embedders.filter(retired_at=None).values_list("pk", flat=True))
    if EmbedderInUse.objects.filter(embedder__in=chosen).delete()[0]:
        requeue(Job.objects.filter(work__in=[Work.FIND_PEOPLE, Work.READ_PHOTO], state=State.RUNNING))
    requeue(Job.objects.filter(experiment__embedders__in=chosen, state=State.RUNNING))
    for key in Embedder.objects.filter(pk__in=chosen).values_list("key", flat=True):
        Photo.objects.filter(embedder__startswith=f"{key}@").update(embeddings=b"")
        described = Video.objects.filter(made_with__embedder__startswith=f"{key}@")
        Figure.objects.filter(found_person__source__in=described.values("pk")).update(embedding=b"")
    Embedder.objects.filter(pk__in=chosen).update(retired_at=timezone.now())
    transaction.on_commit(discard_unused_folders, robust=True)
