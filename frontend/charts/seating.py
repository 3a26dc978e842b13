"""The seating plan, shaded by the time that the teacher spent near each student."""

from collections.abc import Mapping

from django.utils.translation import gettext as _

from classroom.results.reflection import Reflection, Status
from frontend.charts import style
from frontend.charts.furniture import furnish
from frontend.charts.plan import plan_layout, seat_labels, seated_students
from frontend.filters import describe_visits


def seating_chart(reflection: Reflection, names: Mapping[int, str], replay: str) -> style.Figure:
    seated, has_lengths = seated_students(reflection), reflection.has_lengths

    def trace(statuses: set[Status], marker: dict[str, object]) -> style.Figure:
        students = [(each, place) for each, place in seated if each.status in statuses]
        amounts = [
            round(each.seconds / 60, 2) if has_lengths else len(each.visits) for each, _place in students
        ]
        return {
            **seat_labels(students, reflection),
            "marker": {"size": 26, "color": amounts, "cmax": max(amounts, default=1), **marker},
            "hovertext": [
                f"{style.plain(names[each.id])}<br>{describe_visits(each)}" for each, _place in students
            ],
            "customdata": [
                replay and f"{replay}?people={each.id}&t={each.visits[0].start if each.visits else 0:.0f}"
                for each, _place in students
            ],
        }

    scale = {
        **{"orientation": "h", "thickness": 10, "len": 0.6, "y": 0, "yanchor": "top", "outlinewidth": 0},
        "title": {"text": _("Minutes near them") if has_lengths else _("Visits"), "side": "bottom"},
    }
    shaded = {
        "colorscale": style.SHADES,
        "cmin": 0,
        "colorbar": scale,
        "line": {"color": style.INK, "width": 1},
    }
    layout = plan_layout(reflection.lesson.kept_room)
    furnish(layout, reflection)
    layout["margin"], layout["meta"]["below"] = {**layout["margin"], "b": 60}, 60
    return {
        "data": [
            trace({Status.VISITED}, {"symbol": "square", **shaded}),
            trace({Status.MISSED}, {"symbol": "x", "color": style.MISSED, "size": 20}),
            trace({Status.UNKNOWN}, {"symbol": "circle-open", "color": style.MUTED, "size": 20}),
            trace({Status.ABSENT}, {"symbol": "square-open", "color": style.MUTED, "size": 20}),
        ],
        "layout": layout,
    }
