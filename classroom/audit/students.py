"""Which entries of the audit are about one student."""

from django.db.models import Q

from classroom.consent.models import Consent, Refusal
from classroom.erasure.models import Erasure
from classroom.lessons.models import Placement
from classroom.photos.models import Photo
from classroom.school.models import Enrolment
from classroom.sources.models import FoundPerson, Source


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
