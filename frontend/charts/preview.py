"""One position log on the plan, to show at a glance whether its unit, axes and tags are right."""

from django.db.models import Q

from classroom.access.audience import Audience
from classroom.models.sources import FoundPerson, Positions, Source
from frontend.charts import style
from frontend.charts.paths import path_trace, usual_place
from frontend.charts.plan import SMALLEST_STEP_METRES, plan_layout

MOST_PATHS = 60


def preview_chart(log: Source, audience: Audience) -> style.Figure:
    room = log.lesson.kept_room
    shown = Q(person=None) | Q(person__among=audience.students) | Q(person__in=log.lesson.teachers.all())
    found = FoundPerson.objects.not_withheld().filter(shown, source=log)
    seats = list(room.seats.all())
    traces: list[style.Figure] = [
        {
            "type": "scatter",
            "mode": "markers",
            "x": [seat.x for seat in seats],
            "y": [seat.y for seat in seats],
            "marker": {"symbol": "square-open", "color": style.MUTED, "size": 10},
            "hoverinfo": "skip",
        }
    ]
    rows = Positions.objects.filter(found_person__in=found).select_related("found_person")
    for index, row in enumerate(rows.order_by("pk")[:MOST_PATHS]):
        track, each, colour = row.track, row.found_person, style.student_colour(index)
        label = audience.label(each.label, log, otherwise=f"#{each.pk}")
        line = {"color": colour, "width": 1.5}
        x, y = usual_place(track.xy)
        traces += [
            path_trace(track.times, track.xy, index, label, line, room.max_gap, SMALLEST_STEP_METRES),
            style.labelled_points([x], [y], [label], colour),
        ]
    layout = plan_layout(room)
    # What lies outside the walls is what this chart is for.
    layout["xaxis"] |= {"range": None, "autorange": True}
    layout["yaxis"] |= {"range": None, "autorange": True if room.y_points_up else "reversed"}
    return {"data": traces, "layout": layout}
