from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from classroom.access.audience import Audience
from classroom.core.writes import check_row, save_row
from classroom.jobs.queue import update_results
from classroom.models.lessons import Lesson
from classroom.models.reflecting import Guess, Intention, Note, WrongVisit
from classroom.models.school import Person
from classroom.results.reflection import build_reflection
from classroom.school.words import erase_from_words

MOST_NOTES = 200
MOST_GUESSED = 3


def save_note(note: Note) -> None:
    if note.pk is None and note.lesson.notes.count() >= MOST_NOTES:
        raise ValidationError(_("A lesson holds at most %d notes.") % MOST_NOTES)
    save_row(note)


@transaction.atomic
def mark_wrong(mark: WrongVisit) -> None:
    check_row(mark)
    students = build_reflection(Audience(mark.lesson)).students
    visits = [visit for each in students if each.id == mark.student_id for visit in each.visits]
    if not any(visit.holds(mark.time) for visit in visits):
        raise ValidationError(_("No visit to that student is counted at that moment."))
    mark.save()
    update_results(mark.lesson)


@transaction.atomic
def unmark_wrong(mark: WrongVisit) -> None:
    mark.delete()
    update_results(mark.lesson)


@transaction.atomic
def save_guess(lesson: Lesson, students: Iterable[Person]) -> None:
    chosen = _among_students(lesson, students)
    if len(chosen) > MOST_GUESSED:
        raise ValidationError(_("Choose at most %d students.") % MOST_GUESSED)
    lesson.guesses.all().delete()
    Guess.objects.bulk_create(Guess(lesson=lesson, student=student) for student in chosen)


@transaction.atomic
def save_intention(intention: Intention, *, students: Iterable[Person]) -> None:
    names_students = intention.aim == Intention.Aim.STUDENTS
    chosen = _among_students(intention.lesson, students) if names_students else []
    if names_students and not chosen:
        raise ValidationError(_("Choose the students whom you mean to stop near."))
    if intention.aim == Intention.Aim.OWN and not intention.text:
        raise ValidationError(_("Write down what you mean to do."))
    if Intention.objects.filter(lesson=intention.lesson).exclude(pk=intention.pk).exists():
        raise ValidationError(_("This lesson already has an intention. Change that one."))
    save_row(intention).students.set(chosen)


def erase_from_reflections(person: Person, lessons: Iterable[Lesson]) -> None:
    """Takes someone out of all that teachers have added. What a teacher wrote goes with their own consent."""
    person.wrong_visits.all().delete()
    person.guesses.all().delete()
    person.intentions.clear()
    others = Lesson.teachers.through.objects.exclude(person=person).values("lesson")
    for model in (Note, Intention):
        model.objects.filter(lesson__teachers=person).exclude(lesson__in=others).delete()
    erase_from_words(person, lessons)


def _among_students(lesson: Lesson, students: Iterable[Person]) -> list[Person]:
    chosen = list(dict.fromkeys(students))
    if lesson.placements.filter(student__in=chosen).count() < len(chosen):
        raise ValidationError(_("Choose among this lesson's students."))
    return chosen
