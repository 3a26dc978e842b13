"""The one access rule: `allowed` turns a user into the rows that they may use.

Pages, the API, files and websockets all get their objects here. Whatever has no rule yields nothing,
and a refusal looks the same as a row that does not exist.
"""

import enum
from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import Model, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from classroom.accounts.models import ApiToken, User
from classroom.consent.models import Consent, consenting
from classroom.jobs.models import Job
from classroom.lessons.models import Lesson, Phase, Placement
from classroom.photos.models import Photo
from classroom.rooms.models import Room, Seat
from classroom.school.models import Enrolment, Person, SchoolClass, Study
from classroom.sources.models import FoundPerson, Kind, Source, Upload
from classroom.videos.models import Figure, Video

M = TypeVar("M", bound=Model)


class To(enum.Enum):
    VIEW = enum.auto()
    CHANGE = enum.auto()
    ADD_LESSONS = enum.auto()
    RECORD_CONSENT = enum.auto()
    REFLECT = enum.auto()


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


_NOTHING = Q(pk__in=[])


def _admin(user: User) -> Q:
    return ~_NOTHING if manages_school(user) else _NOTHING


def _classes_taught(user: User) -> QuerySet[Any]:
    teaching = Enrolment.objects.teachers().not_left_by(timezone.localdate())
    return teaching.filter(person__user=user, person__user__is_teacher=True).values("school_class")


def _classes_studied(user: User) -> QuerySet[Any]:
    return SchoolClass.objects.filter(
        studies__researchers=user, studies__researchers__is_researcher=True
    ).values("pk")


def _works_with_class(user: User) -> Q:
    return Q(pk__in=_classes_taught(user)) | Q(pk__in=_classes_studied(user))


def _taught_lesson(user: User) -> Q:
    taught = Lesson.objects.filter(teachers__user=user).values("pk")
    return Q(pk__in=taught, school_class__in=_classes_taught(user))


def _works_on_lesson(user: User) -> Q:
    return _taught_lesson(user) | Q(school_class__in=_classes_studied(user))


def _in_own_lesson(user: User) -> Q:
    return Q(lesson__in=allowed(user, Lesson))


def _opens_source(user: User) -> Q:
    """A video's pictures are for the lesson's teachers and its uploader."""
    watches = Q(uploaded_by=user) | Q(lesson__in=allowed(user, Lesson, To.REFLECT))
    return _in_own_lesson(user) & (~Q(kind=Kind.VIDEO) | watches)


def _in_open_source(user: User) -> Q:
    return Q(source__in=allowed(user, Source, To.CHANGE))


def _sees_enrolment(user: User) -> Q:
    """Only admins, who record consent, see the students who have not given it."""
    nameable = Q(role=Enrolment.Role.TEACHER) | Q(person__in=consenting())
    return _admin(user) | (Q(school_class__in=allowed(user, SchoolClass, To.ADD_LESSONS)) & nameable)


def _sees_person(user: User) -> Q:
    return _admin(user) | Q(user=user) | Q(pk__in=allowed(user, Enrolment).values("person"))


def _sees_room(user: User) -> Q:
    return (
        _admin(user)
        | Q(pk__in=allowed(user, SchoolClass).values("room"))
        | Q(pk__in=allowed(user, Lesson).values("room"))
    )


def _for_view_and_change(rules: dict[type[Model], Callable[[User], Q]]) -> dict[Any, Callable[[User], Q]]:
    return {(model, action): rule for model, rule in rules.items() for action in (To.VIEW, To.CHANGE)}


_RULES: dict[tuple[type[Model], To], Callable[[User], Q]] = {
    **_for_view_and_change(
        {
            User: _admin,
            Study: _admin,
            ApiToken: lambda user: Q(user=user),
            Consent: lambda user: Q(person__in=allowed(user, Person, To.RECORD_CONSENT)),
            Lesson: _works_on_lesson,
            Phase: _in_own_lesson,
            Job: _in_own_lesson,
            Placement: lambda user: _in_own_lesson(user) & Q(student__in=consenting()),
            Upload: lambda user: _in_own_lesson(user) & Q(user=user),
            Video: _in_open_source,
            FoundPerson: lambda user: _in_open_source(user) & Q(pk__in=FoundPerson.objects.not_withheld()),
            Photo: lambda user: Q(person__in=allowed(user, Person)) & Q(person__in=consenting(on_video=True)),
            Figure: lambda user: Q(found_person__in=allowed(user, FoundPerson)),
        }
    ),
    (SchoolClass, To.VIEW): lambda user: _admin(user) | _works_with_class(user),
    (SchoolClass, To.CHANGE): _admin,
    (SchoolClass, To.ADD_LESSONS): _works_with_class,
    (Enrolment, To.VIEW): _sees_enrolment,
    (Enrolment, To.CHANGE): _admin,
    (Person, To.VIEW): _sees_person,
    (Person, To.CHANGE): _admin,
    (Person, To.RECORD_CONSENT): lambda user: _admin(user) | Q(user=user),
    (Room, To.VIEW): _sees_room,
    (Room, To.CHANGE): _admin,
    (Seat, To.VIEW): lambda user: Q(room__in=allowed(user, Room)),
    (Lesson, To.REFLECT): _taught_lesson,
    (Source, To.VIEW): _in_own_lesson,
    (Source, To.CHANGE): _opens_source,
}
