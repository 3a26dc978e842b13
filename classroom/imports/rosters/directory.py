"""Finds whom a row of a school's list means. Where it could be two people, it refuses."""

from collections import defaultdict
from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from analytics.names import folded
from analytics.readers import label_key
from analytics.readers.pupils import Pupil, name_key
from classroom.models.school import Identifier, Person

EMAIL = Identifier.System.EMAIL


class Directory:
    """People that are not saved yet can be added, so they are told apart by `id()`."""

    def __init__(self) -> None:
        self.people = Person.objects.in_bulk()
        self._added: list[Identifier] = []
        self._owners: dict[tuple[str, str], Person] = {}
        self._identifiers: dict[int, dict[str, str]] = defaultdict(dict)
        for each in Identifier.objects.all():
            self._register(self.people[each.person_id], each.system, label_key(each.value))

    def by_identifier(self, pupil: Pupil) -> Person | None:
        owners = {
            system: owner
            for system, value in pupil.identifiers.items()
            if (owner := self._owners.get((system, value)))
        }
        # Brothers and sisters often share a parent's address.
        if (owner := owners.pop(EMAIL, None)) and not owners and self.could_be(pupil, owner):
            return owner if not pupil.name or _words(pupil.name)[0] == _words(owner.name)[0] else None
        for system, owner in owners.items():
            is_renamed_wholly = pupil.name and not set(_words(pupil.name)) & set(_words(owner.name))
            if is_renamed_wholly or owner is not next(iter(owners.values())):
                raise ValidationError(
                    _(
                        "%(place)s: the %(system)s %(value)s belongs to %(owner)s. Correct the row, or first "
                        "change their name. If the column only numbers this class, name it code."
                    )
                    % {
                        "place": pupil.place,
                        "system": Identifier.System(system).label.lower(),
                        "value": pupil.identifiers[system],
                        "owner": owner.name,
                    }
                )
        return next(iter(owners.values()), None)

    def could_be(self, pupil: Pupil, person: Person) -> bool:
        """Nobody has two student numbers, though an address can change."""
        known = self._identifiers[id(person)]
        return all(
            known.get(system, value) == value
            for system, value in pupil.identifiers.items()
            if system != EMAIL
        )

    def remember(self, pupil: Pupil, person: Person) -> list[Identifier]:
        new = [
            Identifier(person=person, system=system, value=value)
            for system, value in pupil.identifiers.items()
            if (system, value) not in self._owners
        ]
        for each in new:
            self._register(person, each.system, each.value)
        self._added += new
        return new

    def save(self) -> None:
        Identifier.objects.bulk_create(self._added)

    def _register(self, person: Person, system: str, value: str) -> None:
        self._owners[system, value] = person
        self._identifiers[id(person)][system] = value


def distinct(people: Iterable[Person]) -> list[Person]:
    return list({id(person): person for person in people}.values())


def could_be_either(pupil: Pupil) -> ValidationError:
    return ValidationError(
        _(
            "%(place)s: %(name)s could be more than one student. Give them different codes on the class's "
            "page, and put those in a column named code."
        )
        % {"place": pupil.place, "name": pupil.name or pupil.code}
    )


def _words(name: str) -> list[str]:
    return folded(name_key(name)).split() or [""]
