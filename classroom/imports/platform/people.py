"""Finds whom a platform's account stands for. What is in doubt is asked, and never guessed."""

import enum
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from analytics.names import name_words
from analytics.readers import label_key
from analytics.readers.platform.entries import Account
from classroom.access.rules import To, may
from classroom.models.consent import consenting, with_platform_records
from classroom.models.platform import PlatformAccount
from classroom.models.school import Identifier, Person, SchoolClass

_LOOSE = {"login": ("number", "email"), "label": ("number", "email", "code")}
_ONE_EACH = ("number", "canvas", "oneroster", "code")


class Found(enum.Enum):
    BY_ID = enum.auto()
    AS_BEFORE = enum.auto()
    BY_LIKENESS = enum.auto()  # a name, or a label that looks like an id of theirs
    IN_DOUBT = enum.auto()
    TEACHER = enum.auto()
    WITHHELD = enum.auto()
    ELSEWHERE = enum.auto()


@dataclass(frozen=True)
class Match:
    how: Found
    student: int | None = None


def importable(user: Any, school_class: SchoolClass) -> QuerySet[Person]:
    students = with_platform_records().filter(pk__in=school_class.enrolments.students().values("person"))
    is_teacher = may(user, school_class, To.TEACH)
    return students if is_teacher else students.filter(pk__among=consenting(for_research=True))


class Roll:
    def __init__(self, user: Any, school_class: SchoolClass, platform: str) -> None:
        self.offered = importable(user, school_class).in_bulk()
        self._words = {pk: name_words(name) for pk, name in Person.objects.values_list("pk", "name")}
        self._named = defaultdict(set)
        for pk, words in self._words.items():
            self._named[words].add(pk)
        self._owners: dict[tuple[str, str], set[int]] = defaultdict(set)
        self._known: dict[tuple[int, str], set[str]] = defaultdict(set)
        for pk, system, value in Identifier.objects.values_list("person", "system", "value"):
            self._register(pk, system, label_key(value))
        self._students: set[int] = set()
        self._teachers: set[int] = set()
        for each in school_class.enrolments.select_related("person__user"):
            (self._students if each.role == each.Role.STUDENT else self._teachers).add(each.person_id)
            self._register(each.person_id, "code", label_key(each.code))
            self._register(each.person_id, "email", label_key(getattr(each.person.user, "email", "")))
        remembered = PlatformAccount.objects.filter(platform=platform, student__in=self._students)
        self._remembered = dict(remembered.values_list("identifier", "student"))
        self._handles = {(pk, handle.partition(":")[0]) for handle, pk in self._remembered.items()}

    def match(self, accounts: Iterable[Account]) -> dict[Account, Match]:
        matches = {account: self._match(account) for account in accounts}
        # Two accounts with one name are two people, or one with an old account. Only the user knows.
        claims = Counter(pk for pk, _handle in {(each.student, key.handle) for key, each in matches.items()})
        return {
            account: Match(Found.IN_DOUBT)
            if each.how == Found.BY_LIKENESS and claims[each.student] > 1
            else each
            for account, each in matches.items()
        }

    def codes_of_namesakes(self) -> dict[int, str]:
        """What tells apart the students on offer who share a name."""
        return {
            pk: f"({min(self._known.get((pk, 'code')) or self._known.get((pk, 'number')) or {f'#{pk}'})})"
            for pk in self.offered
            if len(self._named[self._words[pk]] & set(self.offered)) > 1
        }

    def _register(self, pk: int, system: str, value: str) -> None:
        if value:
            self._owners[system, value].add(pk)
            self._known[pk, system].add(value)

    def _match(self, account: Account) -> Match:
        if account.handle in self._remembered:
            return self._as(self._remembered[account.handle], Found.AS_BEFORE)
        words = name_words(account.name)
        owners = {pk for pair in account.ids if pair[0] != "email" for pk in self._owners.get(pair, ())}
        # Brothers and sisters often share a parent's address, so theirs must be the whole name.
        owners = owners or {
            pk
            for pk in self._owners.get(("email", dict(account.ids).get("email", "")), ())
            if self._could_be(account, pk)
            and (not words or words <= self._words[pk] or words >= self._words[pk])
        }
        namesakes = self._named.get(words, set()) if words else set()
        in_class = namesakes & (self._students | self._teachers)
        if owners:
            owner = min(owners)
            if len(owners) == 1 and self._fits(words, owner) and (not in_class or owner in in_class):
                return self._as(owner, Found.BY_ID)
            return self._doubt(words, owners)
        labelled = {
            pk
            for loose, value in account.ids
            for system in _LOOSE.get(loose, ())
            for pk in self._owners.get((system, value), set()) & self._students
            if self._fits(words, pk)
        }
        likely = (labelled & in_class) or in_class or (set() if words else labelled)
        if len(likely) == 1 and self._could_be(account, min(likely)):
            return self._as(min(likely), Found.BY_LIKENESS)
        return Match(Found.ELSEWHERE) if namesakes and not in_class else self._doubt(words, likely)

    def _fits(self, words: frozenset[str], pk: int) -> bool:
        return not words or bool(words & self._words[pk])

    def _could_be(self, account: Account, pk: int) -> bool:
        """Whether no id says otherwise."""
        has_other_account = (pk, account.handle.partition(":")[0]) in self._handles
        return not has_other_account and all(
            value in self._known.get((pk, system), {value})
            for system, value in account.ids
            if system in _ONE_EACH
        )

    def _as(self, pk: int, how: Found) -> Match:
        if pk in self.offered:
            return Match(how, pk)
        if pk in self._teachers:
            return Match(Found.TEACHER)
        return Match(Found.WITHHELD if pk in self._students else Found.ELSEWHERE)

    def _doubt(self, words: frozenset[str], candidates: set[int]) -> Match:
        """Asking shows the name, so one that is most like a student without consent is not asked about."""

        def likeness(people: Iterable[int]) -> tuple[int, bool]:
            return max(
                ((len(words & self._words[pk]), pk in candidates) for pk in people), default=(0, False)
            )

        is_withheld = likeness(self._students - set(self.offered)) > likeness(
            [*self.offered, *self._teachers]
        )
        return Match(Found.WITHHELD if is_withheld else Found.IN_DOUBT)
