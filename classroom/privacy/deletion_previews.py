"""Who may delete what, and all that goes with it. Pages and the API both show this first."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial, singledispatch
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _

from classroom.access.rules import To, may
from classroom.inputs.sources.services import delete_source
from classroom.models.accounts import User
from classroom.models.lessons import Lesson, Phase, Share
from classroom.models.participation import Rating
from classroom.models.platform import PlatformRecord
from classroom.models.postures import PoseCrop
from classroom.models.reflecting import Intention, Note, WrongVisit
from classroom.models.research import LabelFile
from classroom.models.school import Enrolment, Person, SchoolClass, Study
from classroom.models.sources import FoundPerson, Observation, Source, Upload
from classroom.models.videos import Correction
from classroom.pipeline import LOG_KINDS, Kind
from classroom.privacy import deleting
from classroom.privacy.deleting import delete_lesson


@dataclass(frozen=True)
class Deletion:
    goes: list[str]
    stays: list[str]
    carry_out: Callable[[], object]


@singledispatch
def plan_deletion(row: Model, *, by: User) -> Deletion:
    """Refuses where the row is not that user's to delete. They must be allowed to change it."""
    raise TypeError(type(row))


@plan_deletion.register
def _of_lesson(lesson: Lesson, *, by: User) -> Deletion:
    if not may(by, lesson, To.DELETE):
        if may(by, lesson, To.TEACH):
            raise ValidationError(
                _("This lesson is also that of %s. One of you must first take themselves off it, under Edit.")
                % _names(lesson.teachers.exclude(user=by))
            )
        raise ValidationError(
            _("This lesson is its teacher's to delete. You can delete the files that you added to it.")
        )
    goes = [_("The lesson, with its seats and absences"), *_in_lessons(Lesson.objects.filter(pk=lesson.pk))]
    return Deletion(goes, [], partial(delete_lesson, lesson))


@plan_deletion.register
def _of_source(source: Source, *, by: User) -> Deletion:
    if not may(by, source, To.DELETE):
        raise ValidationError(
            _("%s added this file. Only they or the lesson's teacher can delete it.") % source.uploaded_by
        )
    stays = [_("The lesson and its other files. Its reflection is made again without this one.")]
    return Deletion(_in_files(Source.objects.filter(pk=source.pk)), stays, partial(delete_source, source))


@plan_deletion.register
def _of_enrolment(enrolment: Enrolment, *, by: User) -> Deletion:
    deleting.check_enrolment_can_go(enrolment)
    place = _("The place of %(person)s in %(class)s, with its code, seat and dates")
    goes, stays = _of_students(Enrolment.objects.filter(pk=enrolment.pk))
    goes.insert(0, place % {"person": enrolment.person, "class": enrolment.school_class})
    if enrolment.person.placements.filter(
        lesson__school_class=enrolment.school_class, lesson__is_finished=True
    ):
        stays.append(_("Their place in lessons that have data, until the teacher brings those up to date"))
    return Deletion(goes, stays, partial(deleting.delete_enrolment, enrolment))


@plan_deletion.register
def _of_class(school_class: SchoolClass, *, by: User) -> Deletion:
    deleting.check_class_can_go(school_class)
    enrolments = school_class.enrolments.all()
    going, stays = _of_students(enrolments)
    goes = [
        _("The class"),
        *_counted(
            {
                _("Students' places in it, with their codes and seats"): enrolments.students(),
                _("Teachers' places in it"): enrolments.teachers(),
                _("Its places in studies"): school_class.studies.all(),
            }
        ),
    ]
    return Deletion(goes + going, stays, partial(deleting.delete_class, school_class))


@plan_deletion.register
def _of_study(study: Study, *, by: User) -> Deletion:
    experiments = Counter(study.experiments.values_list("user__name", flat=True))
    goes = [
        _("The study, and the key to its pseudonyms"),
        *([_("The access of %s") % _names(study.researchers.all())] if study.researchers.exists() else []),
        *(
            _("Experiments of %(name)s: %(count)d") % {"name": name, "count": experiments[name]}
            for name in experiments
        ),
        *_counted(
            {_("Its models"): study.embedders.all(), _("Its labels of videos"): study.label_files.all()}
        ),
    ]
    return Deletion(goes, [_("Its classes, and their lessons with every file")], study.delete)


def plan_deleting_lessons_of(teaching: Enrolment) -> Deletion:
    """For an admin, who gets counts and nothing to read."""
    if teaching.person.can_teach:
        raise ValidationError(
            _("%s can still sign in, so their lessons are theirs to delete.") % teaching.person
        )
    taught = teaching.school_class.lessons.filter(teachers=teaching.person)
    shared = taught.filter(teachers__user__is_active=True, teachers__user__is_teacher=True).distinct()
    lessons = taught.exclude(pk__in=shared)
    if not lessons.exists():
        raise ValidationError(_("%s has no lessons of their own in this class.") % teaching.person)

    def delete_all() -> None:
        for lesson in lessons:
            delete_lesson(lesson)

    goes = [*_counted({_("Lessons"): lessons}), *_in_lessons(lessons)]
    return Deletion(goes, _counted({_("Lessons that a present teacher taught too"): shared}), delete_all)


def check_own_phase(phase: Phase, *, by: User) -> None:
    if not may(by, phase, To.DELETE):
        raise ValidationError(_("Only the lesson's teacher, or whoever added this phase, can change it."))


def _in_lessons(lessons: QuerySet[Lesson]) -> list[str]:
    held: dict[str, type[Model]] = {
        _("Phases"): Phase,
        _("The teacher's notes"): Note,
        _("Intentions"): Intention,
        _("Visits marked as wrong"): WrongVisit,
        _("Levels that the teacher gave"): Rating,
        _("Platform records"): PlatformRecord,
        _("Readers it is shared with"): Share,
    }
    return [
        *_in_files(Source.objects.filter(lesson__in=lessons)),
        *_counted(
            {
                _("Unfinished uploads"): Upload.objects.filter(lesson__in=lessons, source=None),
                _("Reflections"): lessons.exclude(analysis=None),
                **{label: model._default_manager.filter(lesson__in=lessons) for label, model in held.items()},
            }
        ),
    ]


def _in_files(sources: QuerySet[Source]) -> list[str]:
    files = Counter(sources.values_list("kind", "uploaded_by__name"))
    named = FoundPerson.objects.filter(source__in=sources, is_set_by_user=True)
    return [
        *(
            _("%(kind)s added by %(name)s: %(count)d")
            % {"kind": Kind(kind).label, "name": name, "count": count}
            for (kind, name), count in files.items()
        ),
        *_counted(
            {
                _("Entries tapped by an observer"): Observation.objects.filter(
                    source__in=sources, source__is_tapped=True
                ),
                _("Names given to labels"): named.filter(source__kind__in=LOG_KINDS),
                _("Corrections of who is who"): Correction.objects.filter(video__source__in=sources),
                _("Labels of posture"): PoseCrop.objects.filter(video__source__in=sources).exclude(pose=None),
                _("Researchers' labels of videos"): LabelFile.objects.filter(source__in=sources),
            }
        ),
    ]


def _of_students(enrolments: QuerySet[Enrolment]) -> tuple[list[str], list[str]]:
    going = deleting.leaving_nothing(enrolments)
    staying = Person.objects.filter(pk__in=enrolments.values("person")).students().exclude(pk__in=going)
    return (
        [_("The names and ids of students of whom nothing else is kept: %s") % _names(going)]
        if going
        else [],
        [_("On the roll, with their consent and data: %s") % _names(staying)] if staying else [],
    )


def _counted(rows: dict[str, QuerySet[Any]]) -> list[str]:
    return [f"{label}: {count}" for label, each in rows.items() if (count := each.count())]


def _names(people: Iterable[Model]) -> str:
    return ", ".join(map(str, people))
