from collections import Counter
from collections.abc import Iterable

from classroom.inputs.sources.nameable import nameable_people
from classroom.models.school import SchoolClass
from classroom.models.sources import Source
from classroom.results.reflection import Reflection


def distinct_names(people: Iterable[tuple[int, str, str]]) -> dict[int, str]:
    """From (id, name, seat) to a name for each id. Two who share a name are told apart by their seats."""
    rows = list(people)
    counts = Counter(name for _pk, name, _seat in rows)
    return {pk: f"{name} ({seat or pk})" if counts[name] > 1 else name for pk, name, seat in rows}


def names_in_class(school_class: SchoolClass) -> dict[int, str]:
    """For admins, who tell two of one name apart by what the school's lists call them."""
    enrolments = school_class.enrolments.select_related("person").prefetch_related("person__identifiers")
    people = {
        each.person_id: (
            each.person.name,
            next((own.value for own in each.person.identifiers.all()), each.code),
        )
        for each in enrolments
    }
    return distinct_names((pk, name, mark) for pk, (name, mark) in people.items())


def nameable_names(source: Source) -> dict[int, str]:
    seats = dict(source.lesson.placements.values_list("student", "seat_label"))
    return distinct_names(
        (person.pk, person.name, seats.get(person.pk, "")) for person in nameable_people(source)
    )


def names_in_reflection(reflection: Reflection) -> dict[int, str]:
    return distinct_names(
        [(teacher.id, teacher.name, "") for teacher in reflection.teachers]
        + [(student.id, student.name, student.seat_label) for student in reflection.students]
    )
