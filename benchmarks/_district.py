"""Many teachers with many lessons. One simulated lesson is worked out, and the others are copies of it."""

import copy
import datetime
from collections import defaultdict
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

from django.db import models, transaction
from django.db.models.deletion import get_candidate_relations_to_delete

from benchmarks._school import finish_jobs, signed_in
from classroom.models.accounts import User
from classroom.models.consent import Consent, Scope
from classroom.models.lessons import Lesson
from classroom.models.results import Analysis
from classroom.models.rooms import Room
from classroom.models.school import Person, SchoolClass
from classroom.school.accounts.services import save_user
from classroom.school.consent.services import give_consent
from deskround import simulation
from deskround.demo.school import DemoClass, add_class, add_staff, make_class

Rows = dict[Any, list[Any]]


@dataclass(frozen=True)
class Teacher:
    user: User
    session: str
    school_class: int
    lessons: list[int]


def build(teacher_count: int, lessons_each: int) -> list[Teacher]:
    staff, room = add_staff(), simulation.rows_room(5, 6)
    first = add_class(DemoClass("First", "First", room, ["Lesson"], True, ""), staff, 0)
    finish_jobs()
    original, students = first.lessons.get(), [each.person for each in _students(first)]
    rows, teachers = _rows_of(original), []
    for number in range(teacher_count):
        with transaction.atomic():
            user = save_user(User(username=f"t{number}", name=f"Teacher {number}", is_teacher=True))
            give_consent([Consent(person=user.person, scope=scope, recorded_by=user) for scope in Scope])
            demo = DemoClass(f"Class {number}", f"Room {number}", room, [], True, "")
            school_class = make_class(demo, [each.name for each in students], user, staff.admin)
            own: dict[Any, Any] = {
                (SchoolClass, first.pk): school_class.pk,
                (Room, first.room_id): school_class.room_id,
                (Person, staff.teacher.person.pk): user.person.pk,
                **{
                    (Person, student.pk): enrolment.person_id
                    for student, enrolment in zip(students, _students(school_class), strict=True)
                },
            }
            lessons = [_copy(rows, dict(own))[Lesson, original.pk] for _lesson in range(lessons_each)]
            for days, pk in enumerate(lessons):
                Lesson.objects.filter(pk=pk).update(date=original.date - datetime.timedelta(days))
            made_with = original.analysis.made_with | {"teachers": [user.person.pk]}
            Analysis.objects.filter(pk__in=lessons).update(made_with=made_with)
        teachers.append(Teacher(user, signed_in(user).cookies["sessionid"].value, school_class.pk, lessons))
    return teachers


def _students(school_class: SchoolClass) -> list[Any]:
    return list(school_class.enrolments.filter(role="student").order_by("code"))


def _rows_of(lesson: Lesson) -> Rows:
    """Whatever would be deleted with it, each table after those that it refers to."""
    found: dict[Any, set[Any]] = defaultdict(set)
    waiting: list[tuple[Any, set[Any]]] = [(Lesson, {lesson})]
    while waiting:
        model, rows = waiting.pop()
        found[model] |= rows
        relations: Any = get_candidate_relations_to_delete(model._meta)
        for relation in (each for each in relations if each.on_delete is models.CASCADE):
            child = relation.related_model
            if new := set(child._base_manager.filter(**{f"{relation.field.name}__in": rows})) - found[child]:
                waiting.append((child, new))
    parents = {model: {field.related_model for field in model._meta.fields} - {model} for model in found}
    order = TopologicalSorter(parents).static_order()
    return {model: sorted(found[model], key=lambda row: row.pk) for model in order if found.get(model)}


def _copy(rows: Rows, ids: dict[tuple[Any, int], Any]) -> dict[tuple[Any, int], Any]:
    for model, originals in rows.items():
        copies = list(map(copy.copy, originals))
        for row in copies:
            row._state.fields_cache.clear()
            for field in model._meta.fields:
                if field.is_relation:
                    old = getattr(row, field.attname)
                    setattr(row, field.attname, ids.get((field.related_model, old), old))
                elif field.primary_key:
                    row.pk = None
        model._base_manager.bulk_create(copies)
        ids |= {(model, old.pk): new.pk for old, new in zip(originals, copies, strict=True)}
    return ids
