"""Which entries of the audit are about one student."""

from django.db.models import Q

from classroom.models.consent import Consent, Refusal
from classroom.models.erasure import Erasure
from classroom.models.lessons import Placement
from classroom.models.photos import Photo
from classroom.models.school import Enrolment
from classroom.models.sources import FoundPerson, Source


def about(student: int, *, with_lessons: bool = False) -> Q:
    """`with_lessons` adds the pages that show them among their classmates."""
    enrolments, placements = (
        Enrolment.objects.filter(person=student),
        Placement.objects.filter(student=student),
    )
    rows = {
        "people": [student],
        "enrolments": enrolments.values("pk"),
        "placements": placements.values("pk"),
        "consents": Consent.objects.filter(person=student).values("pk"),
        "refusals": Refusal.objects.filter(person=student).values("pk"),
        "erasures": Erasure.objects.filter(person=student).values("pk"),
        "photos": Photo.objects.filter(person=student).values("pk"),
        "found-people": FoundPerson.objects.filter(person=student).values("pk"),
    }
    entries = Q(person=student)
    for subject, ids in rows.items():
        entries |= Q(subject=subject, row__in=ids)
    if with_lessons:
        files = Source.objects.filter(lesson__in=placements.values("lesson")).values("pk")
        shared = Q(subject="classes", row__in=enrolments.values("school_class"))
        shared |= Q(subject="lessons", row__in=placements.values("lesson"))
        shared |= Q(subject__in=["sources", "videos"], row__in=files)
        entries |= shared & Q(person=None)
    return entries
