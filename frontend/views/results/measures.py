from collections import defaultdict
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from classroom.results.measures.building import Measures, Row
from classroom.results.measures.tables import PEOPLE
from classroom.results.reflection import build_reflection
from frontend.asking import audience_of, phase_asked
from frontend.charts.measures import gatherings_chart, heat_chart, network_chart
from frontend.names import names_in_reflection
from frontend.words import trust


def measures_page(request: HttpRequest, pk: int) -> HttpResponse:
    audience = audience_of(request, pk)
    lesson, reflection = audience.lesson, build_reflection(audience)
    phase = phase_asked(request, reflection)
    tables, names = Measures(audience, reflection).tables(phase), names_in_reflection(reflection)

    def named(rows: list[Row]) -> list[Row]:
        return [
            row | {f"{column}_name": names.get(row[column]) for column in PEOPLE if column in row}
            for row in rows
        ]

    teachers: dict[int, dict[str, Any]] = defaultdict(lambda: defaultdict(list))
    for table in ("teacher_movement", "zone_times", "heat", "group_moves"):
        for row in tables[table]:
            teachers[row["teacher"]][table].append(row)
    charts = {f"heat-{teacher}": heat_chart(rows["heat"], audience) for teacher, rows in teachers.items()}
    if tracked := [row["student"] for row in tables["student_company"]]:
        charts["network"] = network_chart(tables["student_pairs"], reflection)
    if tables["gatherings"]:
        charts["gatherings"] = gatherings_chart(tables["gatherings"], tracked, names)
    context = {
        **{table: named(rows) for table, rows in tables.items() if table != "heat"},
        "lesson": lesson,
        "reflection": reflection,
        "phase": phase,
        "audience": audience,
        "teachers": [(names[teacher], f"heat-{teacher}", dict(rows)) for teacher, rows in teachers.items()],
        "seen": [row for row in tables["student_visits"] if row["visits"] is not None],
        "unknown": [row for row in tables["student_visits"] if row["visits"] is None],
        "visited": [row for row in tables["student_visits"] if row["visits"]],
        "chosen_pairs": named([row for row in tables["student_pairs"] if row["by_choice"]]),
        "caveats": trust.caveats(reflection),
        "charts": charts,
    }
    return render(request, "measures/page.html", context)
