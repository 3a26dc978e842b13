"""Every student of the school, whichever class they are in."""

from collections import defaultdict

from django.db.models import Prefetch
from django.utils.translation import gettext as _

from analytics.names import name_words
from classroom.models.school import Enrolment, Person, PersonQuerySet


def students_with_classes() -> PersonQuerySet:
    """Ready for `whereabouts`."""
    enrolments = Enrolment.objects.select_related("school_class").order_by("pk")
    return Person.objects.students().prefetch_related(Prefetch("enrolments", enrolments), "identifiers")


def whereabouts(student: Person) -> str:
    """What tells an admin one entry from another of the same name."""
    classes = dict.fromkeys(str(each.school_class) for each in student.enrolments.all())
    ids = [each.value for each in student.identifiers.all()]
    return ", ".join([*(classes or [_("in no class")]), *ids, _("entry %d") % student.pk])


def students_by_name() -> dict[frozenset[str], list[int]]:
    """Their ids, by the `name_words` of their names."""
    found = defaultdict(list)
    for pk, name in Person.objects.students().values_list("pk", "name"):
        found[name_words(name)].append(pk)
    return found
