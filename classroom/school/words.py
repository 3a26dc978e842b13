"""Saving typed words, and what an erasure does to them."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from classroom.access.mentions import Mentions
from classroom.access.rules import study_seen_through
from classroom.access.words import WORDS_FIELDS, Worded, digest, lesson_of, typed
from classroom.models.lessons import Lesson, Phase
from classroom.models.reflecting import Intention, Note, Wording
from classroom.models.school import Person

# The field of a form or a request that says to save the words in spite of the warning.
CONFIRMATION = "save_as_typed"


def warning_about(text: str, lesson: Lesson, *, by: Any) -> str:
    """Empty where there is none. A researcher gets none, since it would tell them who has refused."""
    names = Mentions.without_consent(lesson.school_class_id).likely(text)
    if not names or study_seen_through(by, lesson):
        return ""
    return _(
        "“%s” seems to name someone who has not consented. Change it, or save it as typed: then only this "
        "lesson's teachers can read it."
    ) % "”, “".join(dict.fromkeys(names))


def keep_author(row: Worded, *, by: Any) -> None:
    """Call it after saving words that this user has just typed."""
    lesson, text = lesson_of(row), typed(row)
    facts: dict[str, Any] = {"author": by} if study_seen_through(by, lesson) else {}
    if Mentions.without_consent(lesson.school_class_id).likely(text):
        facts["is_private"] = True  # Once that child is off the roll, nothing else could tell.
    if text and facts:
        Wording.objects.update_or_create(lesson=lesson, digest=digest(text), defaults=facts)
    _forget_replaced([lesson])


def erase_from_words(person: Person, lessons: Iterable[Lesson]) -> None:
    """What is surely their name goes. Words that may be it stay, for the lesson's teachers alone."""
    around = Lesson.objects.filter(
        Q(pk__in=[each.pk for each in lessons]) | Q(school_class__in=person.enrolments.values("school_class"))
    )
    for school_class in set(around.values_list("school_class", flat=True)):
        mentions = Mentions([person], school_class=school_class)
        for row in _worded_in(list(around.filter(school_class=school_class))):
            if mentions.likely(typed(row)):
                _erase(row, mentions)
    _forget_replaced(list(around))


def _erase(row: Worded, mentions: Mentions) -> None:
    lesson, left = lesson_of(row), mentions.erase_certain(typed(row))
    type(row).objects.filter(pk=row.pk).update(**{WORDS_FIELDS[type(row)]: left})
    before = Wording.objects.filter(lesson=lesson, digest=digest(typed(row))).first() or Wording()
    # A private one may name somebody else too, who has since left the roll.
    facts = {"author": before.author, "is_private": before.is_private or bool(mentions.likely(left))}
    Wording.objects.update_or_create(lesson=lesson, digest=digest(left), defaults=facts)


def _worded_in(lessons: list[Lesson]) -> list[Worded]:
    rows: list[Worded] = list(Lesson.objects.filter(pk__in=[each.pk for each in lessons]))
    for model in (Phase, Note, Intention):
        rows += model.objects.filter(lesson__in=lessons).select_related("lesson")
    return rows


def _forget_replaced(lessons: list[Lesson]) -> None:
    """A digest of a few words could be guessed, so it goes when they do."""
    present = {(lesson_of(row).pk, digest(typed(row))) for row in _worded_in(lessons)}
    for wording in Wording.objects.filter(lesson__in=lessons):
        if (wording.lesson_id, wording.digest) not in present:
            wording.delete()
