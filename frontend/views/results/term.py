"""A class over the term: everyone, one student, and two lessons side by side."""

from dataclasses import replace
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import escape
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from classroom.access.audience import Audience
from classroom.access.rules import To, allowed, get_allowed, may
from classroom.access.words import Reader
from classroom.models.lessons import Lesson
from classroom.models.results import Basis
from classroom.models.school import SchoolClass
from classroom.results.reflection import Status, build_reflection
from classroom.results.term import MOST_LESSONS, NOT_ENROLLED, Term
from frontend.charts import style
from frontend.charts.seating import seating_chart
from frontend.charts.term import grid_chart, trend_chart
from frontend.downloading import csv_download, record_download
from frontend.filters import describe_result
from frontend.forms.pages import DateInput
from frontend.names import distinct_names, names_in_reflection
from frontend.words import term as words

LEVEL_AXIS: dict[str, Any] = {"range": [1, 5], "dtick": 1}


class DatesForm(forms.Form):
    since = forms.DateField(label=gettext_lazy("From"), required=False, widget=DateInput)
    until = forms.DateField(label=gettext_lazy("To"), required=False, widget=DateInput)


def term_page(request: HttpRequest, pk: int) -> HttpResponse:
    term, context = _term(request, pk)
    if term.lessons and term.students:
        names, runs = context["names"], term.missed_running
        charts = {
            "grid": grid_chart(term, list(names.values())),
            "evenness": trend_chart(
                term.lessons, term.evenness_trend, style.BRAND, range=[0, 1], tickformat=".0%"
            ),
        }
        if term.levels.any():
            charts["levels"] = trend_chart(term.lessons, term.mean_levels, style.BRAND, **LEVEL_AXIS)
        context |= {
            "charts": charts,
            "findings": words.findings(term),
            "running": [(student, names[student], run) for student, run in runs.items()],
            "is_cut_off": len(term.lessons) == MOST_LESSONS,
            "grid": [(*student, _cells(term, row)) for row, student in enumerate(names.items())],
            "lessons": [
                (lesson, *term.reached(column), term.evenness[column], term.mean_levels[column])
                for column, lesson in enumerate(term.lessons)
            ],
        }
    return render(request, "term/page.html", context)


def student_page(request: HttpRequest, pk: int, student: int) -> HttpResponse:
    term, context = _term(request, pk)
    if student not in term.students:
        raise Http404
    row, colour = term.row_of(student), style.student_colour(student)
    visits = [
        int(count) if is_counted else None
        for count, is_counted in zip(term.visits[row], term.is_counted[row], strict=True)
    ]
    levels = [int(level) or None for level in term.levels[row]]
    charts = {
        "visits": trend_chart(term.lessons, visits, colour, dtick=-(-int(term.visits[row].max() + 1) // 5))
    }
    if any(levels):
        charts["levels"] = trend_chart(term.lessons, levels, colour, **LEVEL_AXIS)
    context |= {
        "student": student,
        "name": context["names"][student],
        "charts": charts,
        "findings": words.of_student(term, student),
        "lessons": [
            (lesson, _described(term, row, column), levels[column])
            for column, lesson in enumerate(term.lessons)
            if term.statuses[row, column] != NOT_ENROLLED
        ],
    }
    return render(request, "term/student.html", context)


def compare(request: HttpRequest, pk: int) -> HttpResponse:
    term, context = _term(request, pk)
    ids = [each.id for each in term.lessons]
    if len(ids) >= 2:
        by_text = {str(each): each for each in ids}
        chosen = [
            by_text.get(request.GET.get(side, ""), usual)
            for side, usual in (("first", ids[-2]), ("second", ids[-1]))
        ]
        columns, charts, sides = list(map(term.column_of, chosen)), {}, []
        for side, lesson, column in zip(("first", "second"), chosen, columns, strict=True):
            reflection = build_reflection(Audience(Lesson.objects.get(pk=lesson)))
            if reflection.basis != Basis.NOTHING:
                charts[side] = seating_chart(reflection, names_in_reflection(reflection), "")
            figures = *term.reached(column), term.evenness[column], term.mean_levels[column]
            sides.append((side, term.lessons[column], side in charts, *figures))
        _share_shading(charts)
        context |= {
            "charts": charts,
            "sides": sides,
            "students": [
                (student, name, [(_described(term, row, at), int(term.levels[row, at])) for at in columns])
                for row, (student, name) in enumerate(context["names"].items())
                if (term.statuses[row, columns] != NOT_ENROLLED).any()
            ],
        }
    return render(request, "term/compare.html", context)


def term_csv(request: HttpRequest, pk: int, table: str) -> HttpResponse:
    term, context = _term(request, pk)
    rows: list[list[object]]
    if table == "lessons":
        rows = [["date", "lesson", "share_watched", "visited", "present", "evenness", "mean_level"]]
        rows += [
            [
                each.date,
                each.title,
                each.share_watched,
                *term.reached(at),
                term.evenness[at],
                term.mean_levels[at],
            ]
            for at, each in enumerate(term.lessons)
        ]
    elif table == "students":
        names = {
            pk: name
            for pk, name in context["names"].items()
            if request.GET.get("student", str(pk)) == str(pk)
        }
        rows = [["date", "lesson", "student", "status", "visits", "seconds", "level", "share_watched"]]
        for at, each in enumerate(term.lessons):
            for student, name in names.items():
                if (status := str(term.statuses[cell := (term.row_of(student), at)])) != NOT_ENROLLED:
                    seconds = term.seconds[cell] if term.has_lengths[at] else None
                    figures = [term.visits[cell], seconds] if term.is_counted[cell] else [None, None]
                    level = term.levels[cell] or None
                    rows.append([each.date, each.title, name, status, *figures, level, each.share_watched])
        record_download(request, dict.fromkeys(names, ""))
    else:
        raise Http404
    return csv_download(rows, f"term-{table}.csv")


def _term(request: HttpRequest, pk: int) -> tuple[Term, dict[str, Any]]:
    school_class = get_allowed(request.user, SchoolClass, pk, To.REFLECT)
    form, lessons = DatesForm(request.GET, label_suffix=""), allowed(request.user, Lesson, To.REFLECT)
    form.is_valid()
    for field, lookup in (("since", "date__gte"), ("until", "date__lte")):
        if day := form.cleaned_data.get(field):
            lessons = lessons.filter(**{lookup: day})
    term, reader = Term(lessons.filter(school_class=school_class)), Reader(request.user)
    term.lessons = [
        replace(each, title=reader.words(Lesson(pk=each.id, title=each.title, school_class=school_class)))
        for each in term.lessons
    ]
    codes = dict(school_class.enrolments.values_list("person", "code"))
    names = distinct_names((student, name, codes.get(student, "")) for student, name in term.students.items())
    return term, {
        "school_class": school_class,
        "form": form,
        "term": term,
        "names": names,
        "may_add_lessons": may(request.user, school_class, To.ADD_LESSONS),
    }


def _described(term: Term, row: int, column: int) -> str:
    status = str(term.statuses[row, column])
    return status and describe_result(
        Status(status), int(term.visits[row, column]), float(term.seconds[row, column])
    )


def _cells(term: Term, row: int) -> str:
    """Thousands of cells take a template too long. They hold no user's text."""
    marks = {Status.ABSENT: escape(_("absent")), Status.UNKNOWN: escape(_("not seen")), NOT_ENROLLED: ""}
    cells = zip(term.statuses[row].tolist(), term.visits[row].tolist(), strict=True)
    return mark_safe("".join([f"<td>{marks.get(status, visits)}</td>" for status, visits in cells]))


def _share_shading(charts: dict[str, style.Figure]) -> None:
    markers = [chart["data"][0]["marker"] for chart in charts.values()]
    if len({str(each["colorbar"]["title"]) for each in markers}) == 1:
        darkest = max((amount for each in markers for amount in each["color"]), default=1)
        for marker in markers:
            marker["cmax"] = darkest
