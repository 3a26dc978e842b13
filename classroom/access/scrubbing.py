"""Takes names out of free text: an observer's notes, file names, and messages that quote a file."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping

from django.db.models import Q, QuerySet

from classroom.access.ordinary_words import ORDINARY_WORDS
from classroom.models.consent import consenting
from classroom.models.lessons import Lesson
from classroom.models.school import Person

NOBODY = "…"
_WORD = re.compile(r"[^\W_]+")
_JOINT = r"[\W_]*"
_LETTER = r"[^\W\d_]"


class Scrubber:
    def __init__(self, stand_ins: Mapping[Person, str]) -> None:
        """Each person's name, and each part of it, gives way to their stand-in."""
        self._stand_ins: dict[str, str] = {}
        for person, stand_in in stand_ins.items():
            for pattern in _patterns(person.name):
                # A part that two people share must not be pinned on one of them.
                is_shared = self._stand_ins.get(pattern, stand_in) != stand_in
                self._stand_ins[pattern] = NOBODY if is_shared else stand_in
        self._longest_first = sorted(
            self._stand_ins, key=lambda each: (_JOINT in each, len(each)), reverse=True
        )
        self._names = re.compile(
            "|".join(f"({each})" for each in self._longest_first) or "(?!)", re.IGNORECASE
        )

    @classmethod
    def hiding(cls, people: Iterable[Person]) -> "Scrubber":
        return cls(dict.fromkeys(people, NOBODY))

    def __call__(self, text: str) -> str:
        return self._names.sub(
            lambda found: self._stand_ins[self._longest_first[(found.lastindex or 1) - 1]],
            unicodedata.normalize("NFC", text),
        )

    def matches(self, text: str) -> Iterator[re.Match[str]]:
        """`text` must be in the normal form NFC."""
        return self._names.finditer(text)

    def finds(self, text: str) -> bool:
        return bool(self._names.search(unicodedata.normalize("NFC", text)))


def people_of_class(lesson: Lesson) -> QuerySet[Person]:
    enrolled = lesson.school_class.enrolments.values("person")
    return Person.objects.filter(Q(pk__in=enrolled) | Q(pk__in=lesson.teachers.all()))


def scrubber_for(lesson: Lesson) -> Scrubber:
    """Hides whoever in the lesson's class may not be named."""
    return Scrubber.hiding(people_of_class(lesson).exclude(pk__among=consenting()))


def words_in(text: str) -> list[str]:
    return _WORD.findall(text)


def without_accents(text: str) -> str:
    bare = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return unicodedata.normalize("NFC", bare)


def _patterns(name: str) -> set[str]:
    patterns = set()
    for spelling in (unicodedata.normalize("NFC", name), without_accents(name)):
        words = words_in(spelling.lower())
        # Scripts without capitals are often written without spaces too.
        has_case = spelling.lower() != spelling.upper()
        before, after = (f"(?<!{_LETTER})", f"(?!{_LETTER})") if has_case else ("", "")
        parts = [
            # "An" may be a child, but "an" is in every other sentence.
            f"(?-i:{word.title()})" if len(word) == 2 and word in ORDINARY_WORDS else word
            for word in words
            if len(word) > 1 and word.isalpha()
        ]
        if any(not word.isdigit() for word in words) and len(spelling) > 1:
            parts += [_JOINT.join(order) for order in (words, words[-1:] + words[:-1])]
        patterns |= {before + part + after for part in parts}
    return patterns
