"""Keeps a log's labels tied to people, and says of which nothing may be stored."""

from collections.abc import Collection
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from analytics.errors import InputError
from classroom.access.scrubbing import Scrubber, people_of_class
from classroom.inputs.logs.remembering import recall_people
from classroom.models.consent import consenting, spared_by_purges
from classroom.models.sources import FoundPerson, Source
from classroom.school.lessons.matching import Matcher
from classroom.school.removed import RemovedStudents

MOST_LABELS = 500
LONGEST_LABEL = 255


@dataclass
class SortedLabels:
    stored: dict[str, FoundPerson] = field(default_factory=dict)  # neither left out nor without consent
    in_file: set[str] = field(default_factory=set)  # what a purge leaves: also those who can still renew
    has_removed: bool = False  # one is of a child who was taken off the roll
    must_wait: bool = False  # a purge would take one that could as well be a classmate's


def sort_labels(
    source: Source, labels: Collection[str], matcher: Matcher, removed: RemovedStudents
) -> SortedLabels:
    if len(labels) > MOST_LABELS or any(len(label) > LONGEST_LABEL for label in labels):
        raise InputError(
            _(
                "%(file)s names more than %(most)d people, or has whole sentences for names. "
                "Check its columns."
            )
            % {"file": source.name, "most": MOST_LABELS}
        )
    if not (source.purged_at or source.found_people.exists()):
        recall_people(source, labels, matcher)
    source.found_people.exclude(label__in=list(labels)).filter(is_set_by_user=False).delete()
    found = {each.label: each for each in source.found_people.all()}
    named = {each.person_id for each in found.values() if each.person_id}
    people = named.union(*map(matcher.candidates, labels))
    nameable = set(consenting().filter(pk__in=people).values_list("pk", flat=True))
    spared = set(spared_by_purges().filter(pk__in=people).values_list("pk", flat=True))
    classmates = people_of_class(source.lesson)
    staying = classmates.filter(pk__among=spared_by_purges())
    stays, goes = Scrubber.hiding(staying), Scrubber.hiding(classmates.exclude(pk__among=spared_by_purges()))
    names, result = [each.name for each in staying], SortedLabels()
    for label in labels:
        candidates = matcher.candidates(label)
        if (each := found.get(label)) is None:
            if not candidates and removed.is_label_of_one(label, source.lesson, names):
                result.has_removed = True
                continue
            each = FoundPerson.objects.create(source=source, label=label, person_id=matcher.match(label))
        if each.is_left_out:
            continue
        if each.person_id is None and source.is_purge_due and (candidates - spared or goes.finds(label)):
            result.must_wait |= not source.has_waited and bool(candidates & spared or stays.finds(label))
            continue
        if each.person_id is None or each.person_id in nameable:
            result.stored[label] = each
        if each.person_id is None or each.person_id in spared:
            result.in_file.add(label)
    if source.is_purge_due and not result.must_wait:
        source.found_people.exclude(label__in=result.in_file).delete()
    return result
