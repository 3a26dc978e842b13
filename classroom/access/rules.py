"""The one access rule: `allowed` turns a user into the rows that they may use.

Pages, the API, files and websockets all get their objects here. Whatever has no rule yields nothing,
and a refusal looks the same as a row that does not exist.
"""

import enum
import operator
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, TypeVar

from django.db.models import Exists, Model, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from classroom.models.accounts import ApiToken, User
from classroom.models.audit import AuditEntry
from classroom.models.consent import (
    Consent,
    Refusal,
    Scope,
    SignedForm,
    consenting,
    holding,
    with_platform_records,
    with_posture,
)
from classroom.models.erasure import Erasure
from classroom.models.jobs import Job
from classroom.models.lessons import Lesson, Phase, Placement, Share, with_teacher_outside
from classroom.models.participation import Rating
from classroom.models.photos import Photo
from classroom.models.platform import PlatformRecord
from classroom.models.postures import PoseCrop
from classroom.models.reflecting import Guess, Intention, Note, WrongVisit
from classroom.models.research import Embedder, Experiment
from classroom.models.rooms import Room, Seat
from classroom.models.school import Enrolment, EnrolmentQuerySet, Person, SchoolClass, Study
from classroom.models.sources import FoundPerson, Source, Upload
from classroom.models.surveys import RoomSurvey
from classroom.models.tuning import Tuning
from classroom.models.videos import Figure, MaskedCopy, Video
from classroom.pipeline import LOG_KINDS

M = TypeVar("M", bound=Model)


class To(enum.Enum):
    VIEW = enum.auto()
    CHANGE = enum.auto()
    DELETE = enum.auto()
    ARRANGE = enum.auto()
    ADD_LESSONS = enum.auto()
    LIST_LESSONS = enum.auto()
    SEAT = enum.auto()
    PHOTOGRAPH = enum.auto()
    RECORD_CONSENT = enum.auto()
    TEACH = enum.auto()
    REFLECT = enum.auto()
    ANALYSE = enum.auto()
    TUNE = enum.auto()
    EXPORT = enum.auto()
    WATCH = enum.auto()
    WATCH_ORIGINAL = enum.auto()


def allowed(user: Any, model: type[M], action: To = To.VIEW) -> QuerySet[M]:
    rule = _RULES.get((model, action))
    if rule is None or not (isinstance(user, User) and user.is_active):
        return model._default_manager.none()
    return model._default_manager.filter(rule(user))


def get_allowed(user: Any, model: type[M], pk: Any, action: To = To.VIEW) -> M:
    return get_object_or_404(allowed(user, model, action), pk=pk)


def may(user: Any, row: Model, action: To = To.VIEW) -> bool:
    return allowed(user, type(row), action).filter(pk=row.pk).exists()


def manages_school(user: Any) -> bool:
    """Whether the user may add accounts, classes, people, rooms and studies, which have no row to ask."""
    return isinstance(user, User) and user.is_active and user.is_admin


def study_seen_through(user: Any, lesson: Lesson) -> Study | None:
    """The study whose pseudonyms the user gets in this lesson. Its teachers and the class's get names."""
    if _classes_taught(user).filter(school_class=lesson.school_class_id).exists() or may(
        user, lesson, To.TEACH
    ):
        return None
    return allowed(user, Study, To.EXPORT).filter(classes=lesson.school_class_id).order_by("pk").first()


def could_be_shared_with(lesson: Lesson) -> QuerySet[User]:
    studying = Q(is_researcher=True, studies__classes=lesson.school_class_id)
    users = User.objects.filter(Q(is_teacher=True) | studying, is_active=True)
    return users.exclude(person__in=lesson.teachers.all()).distinct()


_NOTHING = Q(pk__in=[])


def _admin(user: User) -> Q:
    return ~_NOTHING if manages_school(user) else _NOTHING


def _teaching(user: User) -> EnrolmentQuerySet:
    return Enrolment.objects.able_to_teach().filter(person__user=user)


def _classes_taught(user: User) -> QuerySet[Any]:
    return _teaching(user).not_left_by(timezone.localdate()).values("school_class")


def _has_taught_class(user: User) -> Q:
    return Q(pk__in=_teaching(user).values("school_class"))


def _has_worked_with_class(user: User) -> Q:
    return _has_taught_class(user) | Q(pk__in=_classes_studied(user))


def _classes_studied(user: User) -> Iterable[Any]:
    if not user.is_researcher:
        return []  # It spares a teacher's every query this branch.
    return SchoolClass.objects.filter(
        studies__researchers=user, studies__researchers__is_researcher=True
    ).values("pk")


def _reflects_on_class(user: User) -> Q:
    """The term gives names, which a former teacher who now studies the class must not get."""
    return Q(pk__in=_classes_taught(user)) | (_has_taught_class(user) & ~Q(pk__in=_classes_studied(user)))


def _works_with_class(user: User) -> Q:
    return Q(pk__in=_classes_taught(user)) | Q(pk__in=_classes_studied(user))


def _taught_lesson(user: User) -> Q:
    """It stays theirs when they leave the class."""
    return Q(pk__in=Lesson.objects.filter(teachers__user=user, teachers__user__is_teacher=True).values("pk"))


def _only_studied(user: User) -> QuerySet[Lesson]:
    """The lessons in which the user gets pseudonyms."""
    studied = Lesson.objects.filter(school_class__in=_classes_studied(user))
    return studied.exclude(Q(school_class__in=_classes_taught(user)) | _taught_lesson(user))


def _reflects_on_lesson(user: User) -> Q:
    shared = Q(pk__in=Share.objects.filter(user=user).values("lesson"))
    return _taught_lesson(user) | (
        shared if user.is_teacher else shared & Q(school_class__in=_classes_studied(user))
    )


def _works_on_lesson(user: User) -> Q:
    return _taught_lesson(user) | Q(school_class__in=_classes_studied(user))


def _analyses_lesson(user: User) -> Q:
    """Its teachers, and researchers who could export it."""
    refusing = with_teacher_outside(consenting(for_research=True))
    return _taught_lesson(user) | (Q(school_class__in=_classes_studied(user)) & ~Q(pk__among=refusing))


def _in_own_lesson(user: User) -> Q:
    return Q(lesson__in=allowed(user, Lesson))


def _in_taught_lesson(user: User) -> Q:
    return Q(lesson__in=allowed(user, Lesson, To.TEACH))


def _reads_own_words(user: User) -> Q:
    """A teacher's notes can describe anyone, so sharing gives them to colleagues and not to researchers."""
    return Q(lesson__in=allowed(user, Lesson, To.REFLECT)) & ~Q(lesson__in=_only_studied(user))


def _deletes_lesson(user: User) -> Q:
    """Its teacher, unless a colleague would lose it too. Whoever made it, while all in it is their own."""

    def holds(model: type[Model], *conditions: Q) -> Q:
        return Q(Exists(model._default_manager.filter(*conditions, lesson=OuterRef("pk"))))

    reflected_on = reduce(operator.or_, map(holds, [Note, Intention, Guess, WrongVisit, Rating, Share]))
    is_able = Q(person__user__is_active=True, person__user__is_teacher=True)
    has_colleague = holds(Lesson.teachers.through, is_able, ~Q(person__user=user))
    holds_work_of_others = (
        reflected_on
        | holds(PlatformRecord)
        | holds(Source, ~Q(uploaded_by=user))
        | holds(Upload, ~Q(user=user))
        | holds(Phase, ~Q(made_by=user))
    )
    as_teacher = _taught_lesson(user) & ~(has_colleague & (Q(is_finished=True) | reflected_on))
    as_researcher = Q(pk__in=_only_studied(user), made_by=user) & ~holds_work_of_others
    return as_teacher | as_researcher


def _opens_source(user: User) -> Q:
    """A video's pictures are for the lesson's teachers and its uploader."""
    studies = Q(lesson__in=Lesson.objects.filter(school_class__in=_classes_studied(user)))
    return _in_taught_lesson(user) | (studies & (Q(kind__in=LOG_KINDS) | Q(uploaded_by=user)))


def _in_open_source(user: User) -> Q:
    return Q(source__in=allowed(user, Source, To.CHANGE))


def _watches_video(user: User) -> Q:
    lessons = Lesson.objects.filter(Q(school_class__in=_classes_studied(user)) | _reflects_on_lesson(user))
    return Q(source__lesson__in=lessons)


def _watches_original(user: User) -> Q:
    """While names are reviewed, or for as long as everyone in it agrees. Never during an erasure."""
    recorded = holding(Scope.RECORDING)
    refusing = Q(
        source__lesson__among=Placement.objects.filter(is_absent=False)
        .exclude(student__among=recorded)
        .values("lesson")
    )
    refusing |= Q(source__lesson__among=with_teacher_outside(recorded))
    is_kept = Q(source__is_purge_due=False) & ~Q(source__file="")
    return _in_open_source(user) & is_kept & (Q(is_closed=False) | ~refusing)


def _watches_masked_copy(user: User) -> Q:
    """Only while everyone whom it shows agrees to be seen by this user."""

    def shows_only(people: QuerySet[Person]) -> Q:
        return ~Q(
            pk__among=MaskedCopy.shown.through.objects.exclude(person__among=people).values("maskedcopy")
        )

    as_researcher = Q(video__source__lesson__in=_only_studied(user))
    return (
        Q(video__in=allowed(user, Video, To.WATCH), video__source__is_purge_due=False)
        & shows_only(consenting(on_video=True))
        & (~as_researcher | shows_only(consenting(on_video=True, for_research=True)))
    )


def _sees_platform_record(user: User) -> Q:
    imported = _in_own_lesson(user) & Q(imported_by=user, student__among=consenting(for_research=True))
    return (_in_taught_lesson(user) | imported) & Q(student__among=with_platform_records())


def _researches(user: User) -> Q:
    return Q(pk__in=user.studies.all()) if user.is_researcher else _NOTHING


def _in_own_study(user: User) -> Q:
    return Q(study__in=allowed(user, Study, To.EXPORT))


def _about_own_consent(user: User) -> Q:
    return _admin(user) | Q(person__user=user)


def _sees_enrolment(user: User) -> Q:
    """Only admins, who record consent, see the students who have not given it."""
    nameable = Q(role=Enrolment.Role.TEACHER) | Q(person__among=consenting())
    return _admin(user) | (Q(school_class__in=allowed(user, SchoolClass, To.ADD_LESSONS)) & nameable)


def _works_with_person(user: User) -> Q:
    return _admin(user) | Q(user=user) | Q(pk__in=allowed(user, Enrolment).values("person"))


def _sees_person(user: User) -> Q:
    """Also whoever was in their lessons, when the class has ended."""
    colleagues = Lesson.teachers.through.objects.filter(_in_own_lesson(user)).values("person")
    return (
        _works_with_person(user) | Q(pk__in=allowed(user, Placement).values("student")) | Q(pk__in=colleagues)
    )


def _tunes_room(user: User) -> Q:
    """Not once they have left it, since a tuning sets the detector for later lessons."""
    classes, lessons = allowed(user, SchoolClass, To.ADD_LESSONS), allowed(user, Lesson)
    in_use = Q(school_class__in=classes) | Q(room__in=classes.values("room"))
    return Q(pk__in=lessons.filter(in_use).values("room"))


def _arranges_room(user: User) -> Q:
    """Its seats and zones. One that was drawn from a teacher's video is theirs to mend."""
    return _admin(user) | Q(is_drawn=True, pk__in=allowed(user, SchoolClass, To.TEACH).values("room"))


def _sees_room(user: User) -> Q:
    return (
        _admin(user)
        | Q(pk__in=allowed(user, SchoolClass).values("room"))
        | Q(pk__in=allowed(user, Lesson).values("room"))
        | Q(pk__in=allowed(user, Lesson, To.REFLECT).values("room"))
    )


def _for_view_and_change(rules: dict[type[Model], Callable[[User], Q]]) -> dict[Any, Callable[[User], Q]]:
    return {(model, action): rule for model, rule in rules.items() for action in (To.VIEW, To.CHANGE)}


_RULES: dict[tuple[type[Model], To], Callable[[User], Q]] = {
    **_for_view_and_change(
        {
            User: _admin,
            ApiToken: lambda user: Q(user=user),
            Consent: _about_own_consent,
            Refusal: _about_own_consent,
            Share: _in_taught_lesson,
            WrongVisit: lambda user: _in_taught_lesson(user) & Q(student__among=consenting()),
            PlatformRecord: _sees_platform_record,
            PoseCrop: lambda user: Q(
                video__in=allowed(user, Video, To.WATCH_ORIGINAL), student__among=with_posture()
            ),
            Experiment: _in_own_study,
            Lesson: _works_on_lesson,
            Phase: _in_own_lesson,
            Job: _in_own_lesson,
            Placement: lambda user: _in_own_lesson(user) & Q(student__among=consenting()),
            Upload: lambda user: _in_own_lesson(user) & Q(user=user),
            Video: _in_open_source,
            RoomSurvey: lambda user: Q(video__in=allowed(user, Video)),
            FoundPerson: lambda user: _in_open_source(user) & Q(pk__among=FoundPerson.objects.not_withheld()),
            Photo: lambda user: (
                Q(person__in=allowed(user, Person, To.PHOTOGRAPH))
                & Q(person__among=consenting(on_video=True))
            ),
            Figure: lambda user: Q(found_person__in=allowed(user, FoundPerson)),
        }
    ),
    (SchoolClass, To.VIEW): lambda user: _admin(user) | _has_worked_with_class(user),
    (SchoolClass, To.CHANGE): _admin,
    (SchoolClass, To.TEACH): lambda user: Q(pk__in=_classes_taught(user)),
    (SchoolClass, To.REFLECT): _reflects_on_class,
    (SchoolClass, To.LIST_LESSONS): _has_worked_with_class,
    (SchoolClass, To.SEAT): lambda user: _admin(user) | Q(pk__in=_classes_taught(user)),
    (Note, To.VIEW): _reads_own_words,
    (Note, To.CHANGE): _in_taught_lesson,
    (Intention, To.VIEW): _reads_own_words,
    (Intention, To.CHANGE): _in_taught_lesson,
    (SchoolClass, To.ADD_LESSONS): _works_with_class,
    (Enrolment, To.VIEW): _sees_enrolment,
    (Enrolment, To.CHANGE): _admin,
    (Person, To.VIEW): _sees_person,
    (Person, To.CHANGE): _admin,
    (Person, To.PHOTOGRAPH): _works_with_person,
    (Person, To.RECORD_CONSENT): lambda user: _admin(user) | Q(user=user),
    (Room, To.VIEW): _sees_room,
    (Room, To.CHANGE): _admin,
    (Room, To.ARRANGE): _arranges_room,
    (Room, To.TUNE): _tunes_room,
    (Tuning, To.VIEW): lambda user: Q(user=user, room__in=allowed(user, Room, To.TUNE)),
    (Seat, To.VIEW): lambda user: Q(room__in=allowed(user, Room)),
    (Lesson, To.DELETE): _deletes_lesson,
    (Phase, To.DELETE): lambda user: _in_taught_lesson(user) | (_in_own_lesson(user) & Q(made_by=user)),
    (Source, To.DELETE): lambda user: _in_taught_lesson(user) | (_in_own_lesson(user) & Q(uploaded_by=user)),
    (Lesson, To.TEACH): _taught_lesson,
    (Lesson, To.REFLECT): _reflects_on_lesson,
    (Lesson, To.ANALYSE): _analyses_lesson,
    (Video, To.WATCH): _watches_video,
    (Video, To.WATCH_ORIGINAL): _watches_original,
    (MaskedCopy, To.VIEW): _watches_masked_copy,
    (Study, To.VIEW): lambda user: _admin(user) | _researches(user),
    (Study, To.CHANGE): _admin,
    (Embedder, To.VIEW): lambda user: (
        _admin(user) | _in_own_study(user) | (Q(study=None) if user.is_researcher else _NOTHING)
    ),
    (Embedder, To.CHANGE): lambda user: _admin(user) | _in_own_study(user),
    (Study, To.EXPORT): _researches,
    (Person, To.EXPORT): lambda user: _admin(user) & Q(user=None),
    (SignedForm, To.VIEW): _about_own_consent,
    (Erasure, To.VIEW): _about_own_consent,
    (AuditEntry, To.VIEW): _admin,
    (Source, To.VIEW): _in_own_lesson,
    (Source, To.CHANGE): _opens_source,
    (Source, To.ANALYSE): lambda user: (
        _in_own_lesson(user) & (Q(uploaded_by=user) | Q(lesson__in=allowed(user, Lesson, To.ANALYSE)))
    ),
}
