"""Visits per student, in the order of their names: children are never ranked."""

from collections.abc import Mapping

from django.utils.translation import gettext as _

from classroom.results.reflection import Reflection, Status
from frontend.charts import style
from frontend.filters import describe_visits


def distribution_chart(reflection: Reflection, names: Mapping[int, str], replay: str) -> style.Figure:
    students = reflection.students
    rows = list(range(len(students)))
    counts = [len(student.visits) for student in students]
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": rows,
        "x": [
            count if each.status in (Status.VISITED, Status.MISSED) else None
            for each, count in zip(students, counts, strict=True)
        ],
        "marker": {"color": [style.student_colour(student.id) for student in students]},
        "hoverinfo": "none",
        "customdata": [replay and f"{replay}?people={student.id}" for student in students],
    }
    words = {
        "type": "scatter",
        "mode": "text",
        "y": rows,
        "x": counts,
        "text": [f" {describe_visits(student)}" for student in students],
        "textposition": "middle right",
        "textfont": {
            "size": 11,
            "color": [style.MISSED if each.status == Status.MISSED else style.MUTED for each in students],
        },
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    most = max(*counts, 1)
    return {
        "data": [bars, words],
        "layout": style.layout(
            height=50 + style.ROW_PIXELS * len(students),
            margin={"l": 4, "r": 124, "t": 4, "b": 40},
            bargap=0.3,
            xaxis={
                "title": {"text": _("Visits")},
                "range": [0, most],
                "dtick": -(-most // 5),
                "gridcolor": style.GRID,
                "fixedrange": True,
            },
            yaxis=style.row_axis([names[student.id] for student in students]),
        ),
    }
