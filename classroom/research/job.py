"""The job that cuts an experiment's pictures from its videos, trains or scores, and deletes them again."""

import hashlib
import shutil
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _

from analytics.errors import InputError
from classroom.core.storage import local_path
from classroom.jobs.attempt import Attempt
from classroom.jobs.model_folders import discard_unused_folders, fetch, publish, working_folder
from classroom.models.jobs import Step
from classroom.models.research import Embedder, Experiment
from classroom.research.experiments import embedders_of, training_settings, videos_of
from classroom.research.labels import labels_of
from reid.models.interfaces import DetailedDetector
from reid.models.loading import load_detector
from reid.research.cutting import Reach, add_video
from reid.research.provenance import read_seen, record_people
from reid.research.samples import Form, Sample
from reid.research.sets import read_set
from reid.research.splitting import split_samples


def run_experiment(attempt: Attempt, experiment: Experiment) -> None:
    embedders = list(experiment.embedders.all())
    if not set(embedders) <= set(embedders_of(experiment.study)):
        raise InputError(_("One of its models has been retired. Start another experiment."))
    discard_unused_folders()
    crops = attempt.scratch / "crops"
    try:
        people = _cut(attempt, experiment, crops)
        run = _train if experiment.kind == Experiment.Kind.TRAIN else _evaluate
        run(attempt, experiment, read_set(crops), embedders, people)
    finally:
        discard_unused_folders()


def _cut(attempt: Attempt, experiment: Experiment, crops: Path) -> dict[str, int]:
    """Gives each sample's person, by their key in the set."""
    attempt.begin(Step.CUTTING, 0)
    sources = list(videos_of(experiment.study).filter(experiments=experiment))
    given, people, matching = experiment.settings, dict[str, int](), []
    for done, source in enumerate(sources):
        labels, own, is_imported = labels_of(experiment.study, source)
        if not own:
            continue
        people |= {pseudonym.casefold(): person for pseudonym, person in own.items()}
        # A review's boxes are detections already. They are matched again only for masks and keypoints.
        detector = load_detector()[0] if given["iou"] else None
        iou = given["iou"] if is_imported or isinstance(detector, DetailedDetector) else 0
        with local_path(source.file, attempt.scratch) as path:
            added = add_video(
                crops,
                path,
                labels,
                school_class=f"class {source.lesson.school_class_id}",
                video_name=f"video {source.pk}",
                detector=detector,
                every_seconds=given["every_seconds"],
                iou=iou,
                reach=Reach.SET,
                on_progress=_share_of(attempt, done, len(sources)),
            )
        matching.append({"video": source.pk, "is_imported": is_imported, **asdict(added)})
    if not matching:
        raise InputError(
            _("None of its videos is still kept with labels of someone who consents to research.")
        )
    with attempt.checkpoint():
        experiment.people.set(people.values())
        Experiment.objects.filter(pk=experiment.pk).update(matching=matching)
    return people


def _share_of(attempt: Attempt, done: int, count: int) -> Callable[[float], None]:
    return lambda share: attempt.report((done + share) / count)


def _train(
    attempt: Attempt,
    experiment: Experiment,
    samples: list[Sample],
    starts: list[Embedder],
    people: dict[str, int],
) -> None:
    from reid.research.agw.training import train

    settings = training_settings(experiment.settings)
    split, start = split_samples(samples, settings.seed), fetch(starts[0]) if starts else None
    folder = working_folder(experiment.key)
    model = Embedder(
        name=experiment.name,
        key=experiment.key,
        study=experiment.study,
        form=settings.form,
        can_scan=settings.form == Form.PLAIN,
        can_train=True,
    )
    digest = hashlib.sha256(
        repr([(each.person, each.video, each.time, each.box) for each in samples]).encode()
    )
    if digest.hexdigest() != experiment.samples_digest:
        with attempt.checkpoint():
            shutil.rmtree(folder, ignore_errors=True)
            Experiment.objects.filter(pk=experiment.pk).update(samples_digest=digest.hexdigest())
    attempt.begin(Step.TRAINING, 0)
    card = train(split, folder, settings, start=start, on_progress=attempt.report)
    record_people(folder, split, read_seen(start) if start else None)
    publish(experiment.key)
    with attempt.finish():
        model.save()
        model.trained_on.set({people[each.person] for each in [*split.training, *split.validation]})
        model.trained_on.add(*(person for each in starts for person in each.trained_on.all()))
        _store(experiment, card | {"embedder": model.pk})


def _evaluate(
    attempt: Attempt,
    experiment: Experiment,
    samples: list[Sample],
    embedders: list[Embedder],
    _people: object,
) -> None:
    from reid.research.evaluation import evaluate
    from reid.research.models import load_model

    attempt.begin(Step.SCORING, 0)
    given = experiment.settings
    models = [load_model(spec) for spec in ["default", *["imagenet"] * given["with_imagenet"]]]
    for embedder in embedders:
        models.append(load_model(fetch(embedder)))
        models[-1].name = str(embedder)
    report = evaluate(
        samples,
        models,
        draws=given["draws"],
        seed=given["seed"],
        part=given["part"],
        on_progress=attempt.report,
    )
    with attempt.finish():
        _store(experiment, report.to_json())


def _store(experiment: Experiment, result: dict[str, Any]) -> None:
    Experiment.objects.filter(pk=experiment.pk).update(result=result)
