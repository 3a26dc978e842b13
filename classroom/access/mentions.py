"""Where typed words name someone. Unlike a file's text, they must never lose an ordinary word."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property

from django.db.models import Q

from classroom.access.ordinary_words import ORDINARY_WORDS
from classroom.access.scrubbing import NOBODY, Scrubber, words_in
from classroom.models.consent import consenting
from classroom.models.lessons import Placement
from classroom.models.school import Enrolment, Person


class Mentions:
    def __init__(self, people: Iterable[Person], *, school_class: int) -> None:
        """Of these people, as against the others in the class."""
        self._people, self._school_class = list(people), school_class
        self._names = Scrubber.hiding(self._people)

    @classmethod
    def without_consent(cls, school_class: int) -> "Mentions":
        people = Person.objects.filter(_in_class(school_class)).exclude(pk__among=consenting())
        return cls(people, school_class=school_class)

    def likely(self, text: str) -> list[str]:
        return [found[0] for found in self._likely(unicodedata.normalize("NFC", text))]

    def erase_certain(self, text: str) -> str:
        normal = erased = unicodedata.normalize("NFC", text)
        for found in reversed(list(self._likely(normal))):
            if self._is_certain(found[0]):
                erased = erased[: found.start()] + NOBODY + erased[found.end() :]
        return text if erased == normal else erased

    def _likely(self, text: str) -> Iterator[re.Match[str]]:
        for found in self._names.matches(text):
            is_ordinary = found[0] in ORDINARY_WORDS
            is_classmates = not is_ordinary and any(
                other.start() <= found.start() and found.end() <= other.end() and other[0] != found[0]
                for other in self._classmates.matches(text)
            )
            if not (is_ordinary or is_classmates):
                yield found

    def _is_certain(self, name: str) -> bool:
        words = words_in(name)
        is_ordinary = all(word.lower() in ORDINARY_WORDS for word in words)
        if any(other[0] == name for other in self._classmates.matches(name)):
            return False
        if len(words) == 1:
            return not (is_ordinary or name.islower())
        return not is_ordinary or not (any(map(str.islower, words)) or re.search("[.!?]", name))

    @cached_property
    def _classmates(self) -> Scrubber:
        others = consenting().filter(_in_class(self._school_class))
        return Scrubber.hiding(others.exclude(pk__in=[each.pk for each in self._people]))


def _in_class(school_class: int) -> Q:
    """Whoever has left it is still in its earlier lessons."""
    placed = Placement.objects.filter(lesson__school_class=school_class).values("student")
    return Q(pk__in=Enrolment.objects.filter(school_class=school_class).values("person")) | Q(pk__in=placed)
