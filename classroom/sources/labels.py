"""Keeps a log's labels tied to people, and says of which nothing may be stored."""

from collections.abc import Collection

from django.utils.translation import gettext as _

from analytics.errors import InputError
from classroom.consent.models import consenting
from classroom.consent.scrubbing import scrubber_for
from classroom.sources.matching import Matcher
from classroom.sources.models import FoundPerson, Source
from classroom.sources.remembering import recall_people

MOST_LABELS = 500
LONGEST_LABEL = 255


def keepable_labels(source: Source, labels: Collection[str], matcher: Matcher) -> dict[str, FoundPerson]:
    """The row for each label that is neither left out nor someone without consent."""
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
    scrubber = scrubber_for(source.lesson)
    kept = {}
    for label in labels:
        each = found.setdefault(label, FoundPerson(source=source, label=label))
        if each.pk is None:
            each.person_id = matcher.match(label)
            each.save()
        if each.person_id:
            is_kept = each.person_id in nameable
        else:
            # An erasure cannot wait for a user to say which of two people a label means.
            may_be_erased = bool(matcher.candidates(label) - nameable) or scrubber.finds(label)
            is_kept = not (each.is_left_out or (source.is_purge_due and may_be_erased))
        if is_kept:
            kept[label] = each
    if source.is_purge_due:
        source.found_people.exclude(label__in=list(kept)).delete()
    return kept
