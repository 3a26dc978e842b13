from collections.abc import Collection
from dataclasses import fields
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from classroom.core.writes import save_row
from classroom.jobs.model_folders import discard_unused_folders
from classroom.jobs.queue import enqueue, requeue
from classroom.models.jobs import ACTIVE, Job
from classroom.models.research import Embedder, Experiment, LabelFile, LabelTrack, new_key
from classroom.models.school import Person, Study
from classroom.models.sources import Source
from classroom.pipeline import Work
from classroom.research.embedders import retire
from classroom.research.export import lessons_for
from reid.errors import ReidError
from reid.research.agw.settings import Settings

MOST_VIDEOS = 200


def videos_of(study: Study) -> QuerySet[Source]:
    """Those whose pictures an experiment may read."""
    kept = Source.objects.filter(video__isnull=False, is_purge_due=False, locked_until=None).exclude(file="")
    return kept.filter(lesson__in=lessons_for(study))


def embedders_of(study: Study) -> QuerySet[Embedder]:
    return Embedder.objects.usable().filter(Q(study=study) | Q(study=None))


def training_settings(given: dict[str, Any]) -> Settings:
    return Settings(**{each.name: given[each.name] for each in fields(Settings) if each.name in given})


@transaction.atomic
def start_experiment(
    experiment: Experiment, *, sources: Collection[Source], embedders: Collection[Embedder]
) -> Experiment:
    if not 0 < len(sources) <= MOST_VIDEOS or not set(sources) <= set(videos_of(experiment.study)):
        raise ValidationError(
            _("Choose 1 to %d of the study's videos whose originals are kept.") % MOST_VIDEOS
        )
    if not set(embedders) <= set(embedders_of(experiment.study)):
        raise ValidationError(_("Choose among the study's own models and those that were brought here."))
    if experiment.kind == Experiment.Kind.TRAIN:
        if len(embedders) > 1 or not all(each.can_train for each in embedders):
            raise ValidationError(_("Training starts from ImageNet's weights, or from one AGW model."))
        try:
            training_settings(experiment.settings)
        except ReidError as error:
            raise ValidationError(str(error)) from None
    save_row(experiment).sources.set(sources)
    experiment.embedders.set(embedders)
    enqueue(Work.EXPERIMENT, experiment=experiment)
    return experiment


@transaction.atomic
def run_again(experiment: Experiment) -> None:
    """Training goes on from its last epoch, if its pictures are still the same."""
    if experiment.result is not None or experiment.job.is_active:
        raise ValidationError(_("This experiment is running, or has its result."))
    enqueue(Work.EXPERIMENT, experiment=experiment)


@transaction.atomic
def delete_experiment(experiment: Experiment) -> None:
    experiment.delete()
    transaction.on_commit(discard_unused_folders, robust=True)


def erase_from_research(person: Person, videos: QuerySet[Source]) -> None:
    """`videos` are those that they may be in, where a track that nobody has named could be theirs."""
    LabelTrack.objects.filter(Q(person=person) | Q(person=None, file__source__in=videos)).delete()
    LabelFile.objects.filter(source__in=videos).exclude(fault="").delete()  # a fault can quote a name
    begun = Q(result__isnull=True, sources__in=videos) | Q(result__isnull=True, embedders__trained_on=person)
    for experiment in Experiment.objects.filter(Q(people=person) | begun).distinct():
        # A new key leaves its half-trained weights and its crops to be swept away.
        Experiment.objects.filter(pk=experiment.pk).update(
            result=None, matching=[], key=new_key(), samples_digest=""
        )
        experiment.people.clear()
        requeue(Job.objects.filter(experiment=experiment, state__in=ACTIVE))
    retire(person.embedders.all())
    person.embedders.clear()
