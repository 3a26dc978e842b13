"""Which typed words one user may read. No name is ever cut out of them: they are shown whole, or not."""

import hashlib
from functools import cache
from typing import Any

from django.utils.translation import gettext as _

from classroom.access.mentions import Mentions
from classroom.access.rules import To, allowed, study_seen_through
from classroom.models.lessons import Lesson, Phase
from classroom.models.reflecting import Intention, Note, Wording

Worded = Lesson | Phase | Note | Intention
WORDS_FIELDS: dict[type[Worded], str] = {Lesson: "title", Phase: "name", Note: "text", Intention: "text"}


def typed(row: Worded) -> str:
    return getattr(row, WORDS_FIELDS[type(row)])


def lesson_of(row: Worded) -> Lesson:
    return row if isinstance(row, Lesson) else row.lesson


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def stand_in(row: Worded) -> str:
    """A phase without a name goes by its kind."""
    if isinstance(row, Lesson):
        return _("Lesson %d") % row.pk
    return "" if isinstance(row, Phase) else _("(Kept private: it may name a student without consent.)")


class Reader:
    """It asks the database once for each class, so keep one for a whole page, and no longer."""

    def __init__(self, user: Any) -> None:
        self.user = user
        self._has_pseudonyms: dict[int, bool] = {}
        self._taught, self._wordings = cache(self._taught_in), cache(self._wordings_in)
        self._mentions = cache(Mentions.without_consent)

    def words(self, row: Worded) -> str:
        """A lesson's title, a phase's name, or the text of a note or an intention."""
        return typed(row) if self.may_read(row) else stand_in(row)

    def may_read(self, row: Worded) -> bool:
        lesson, text = lesson_of(row), typed(row)
        if not text or lesson.pk is None or lesson.pk in self._taught(lesson.school_class_id):
            return True
        wording = self._wordings(lesson.school_class_id).get((lesson.pk, digest(text)), Wording())
        if wording.author_id == self.user.pk:
            return True
        if wording.is_private or self.has_pseudonyms(lesson):
            return False
        return not self._mentions(lesson.school_class_id).likely(text)

    def has_pseudonyms(self, lesson: Lesson) -> bool:
        if lesson.school_class_id not in self._has_pseudonyms:
            self._has_pseudonyms[lesson.school_class_id] = bool(study_seen_through(self.user, lesson))
        return self._has_pseudonyms[lesson.school_class_id]

    def _taught_in(self, school_class: int) -> set[int]:
        lessons = allowed(self.user, Lesson, To.TEACH).filter(school_class=school_class)
        return set(lessons.order_by().values_list("pk", flat=True))

    def _wordings_in(self, school_class: int) -> dict[tuple[int, str], Wording]:
        rows = Wording.objects.filter(lesson__school_class=school_class)
        return {(each.lesson_id, each.digest): each for each in rows}
