"""Labels and reports that leave the site. Each is recorded, so that a withdrawal's receipt can list it."""

from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from classroom.models.accounts import User
from classroom.models.exports import Export
from classroom.models.research import Experiment
from classroom.models.school import Person, Study
from classroom.models.sources import Source
from classroom.research.labels import count_frames, labels_of, stored_frames
from reid.errors import ReidError
from reid.research.label_writers import write_cvat, write_mot
from reid.research.pages import report_files
from reid.research.report import Report

LABEL_FORMATS = {"cvat": (write_cvat, "annotations.xml"), "mot": (write_mot, "mot.zip")}


def export_labels(study: Study, source: Source, kind: str, *, by: User) -> tuple[bytes, str]:
    """The content, and a name for it."""
    if (frames := stored_frames(source)) is None:
        count_frames(source)
        raise ValidationError(_("The video's frames are being counted. Try again in a moment."))
    (write, name), (labels, people, _is_imported) = LABEL_FORMATS[kind], labels_of(study, source)
    try:
        content = write(labels.fitted(frames))
    except ReidError as error:
        raise ValidationError(str(error)) from None
    _record(study, Person.objects.filter(pk__in=people.values()), by)
    return content, f"video-{source.pk}-{name}"


def export_report(experiment: Experiment, *, by: User) -> dict[str, bytes]:
    if experiment.kind != Experiment.Kind.EVALUATE or not experiment.has_result:
        raise ValidationError(_("This experiment has no report."))
    _record(experiment.study, experiment.people.all(), by)
    return report_files(Report.from_json(experiment.result or {}))


def _record(study: Study, people: Iterable[Person], by: User) -> None:
    pseudonyms = {person.pk: study.pseudonym(person) for person in people}
    Export.objects.create(kind=Export.Kind.RESEARCH, study_name=study.name, made_by=by, people=pseudonyms)
