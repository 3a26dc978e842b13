"""The heat map, the network of students, and their groups over time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from analytics.thresholds import PROXIMITY, WALKING
from classroom.access.audience import Audience
from classroom.results.measures.building import Row
from classroom.results.reflection import Reflection, Status
from frontend.charts import style
from frontend.charts.plan import place_of, plan_layout, seat_labels
from frontend.charts.timeline import Bar, bars_trace
from frontend.filters import duration

BY_SEATING, BY_CHOICE = "#B9C2C9", "#D55E00"


def heat_chart(cells: Sequence[Row], audience: Audience) -> style.Figure:
    room = audience.lesson.kept_room
    seconds = {(cell["x"], cell["y"]): cell["seconds"] for cell in cells}
    columns, rows = (
        [
            round(least + (at + 0.5) * WALKING.heat_cell_metres, 3)
            for at in range(int(size / WALKING.heat_cell_metres) + 1)
        ]
        for least, size in ((room.min_x, room.width), (room.min_y, room.depth))
    )
    grid = [[seconds.get((x, y)) for x in columns] for y in rows]
    heat = {
        "type": "heatmap",
        "x": columns,
        "y": rows,
        # Minutes at the board would otherwise leave every visit pale.
        "z": [[time and round(time**0.5, 2) for time in row] for row in grid],
        "text": [[duration(time) if time else "" for time in row] for row in grid],
        **{"zmin": 0, "colorscale": style.SHADES, "showscale": False, "opacity": 0.85},
        **{"hoverinfo": "text", "hoverongaps": False},
    }
    layout, zones = plan_layout(room), audience.lesson.kept_zones
    layout["shapes"] += [
        {
            **{"type": "rect", "x0": zone.x1, "y0": zone.y1, "x1": zone.x2, "y1": zone.y2},
            "line": {"color": style.MUTED, "width": 1, "dash": "dash"},
        }
        for zone in zones
    ]
    layout["annotations"] = [
        {
            "x": zone.rectangle[0],
            "y": zone.rectangle[3 if room.y_points_up else 1],
            "text": style.plain(audience.zone(zone.name)),
            **{"xanchor": "left", "yanchor": "top", "showarrow": False, "bgcolor": "#ffffffb0"},
        }
        for zone in zones
    ]
    return {"data": [heat], "layout": layout}


def network_chart(pairs: Sequence[Row], reflection: Reflection) -> style.Figure:
    students = [each for each in reflection.students if each.status != Status.ABSENT]
    places = {each.id: place for each in students if (place := place_of(reflection, each))}
    traces = []
    for cause, colour in (("by_seating", BY_SEATING), ("by_choice", BY_CHOICE)):
        by_width: dict[int, list[Any]] = defaultdict(list)
        for pair in pairs:
            if (
                pair[cause] >= PROXIMITY.shortest_meeting_seconds
                and {pair["first"], pair["second"]} <= places.keys()
            ):
                width = 1 + 2 * (pair[cause] >= 60) + 2 * (pair[cause] >= 300)
                by_width[width] += [places[pair["first"]], places[pair["second"]], (None, None)]
        for width, points in by_width.items():
            x, y = zip(*points, strict=True)
            line = {"color": colour, "width": width}
            traces.append(
                {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip"}
            )
    placed = [each for each in students if each.id in places]
    marker = {"color": [style.student_colour(each.id) for each in placed], "size": 10}
    traces.append(
        {
            **seat_labels([(each, places[each.id]) for each in placed], reflection),
            "marker": marker,
            "hovertext": [style.plain(each.name) for each in placed],
        }
    )
    layout = plan_layout(reflection.lesson.kept_room)
    return {"data": traces, "layout": layout | {"images": []}}


def gatherings_chart(
    members: Sequence[Row], students: Sequence[int], names: Mapping[int, str]
) -> style.Figure:
    together = defaultdict(list)
    for row in members:
        together[row["gathering"]].append(names[row["student"]])
    bars = [
        Bar(
            students.index(row["student"]),
            row["start"],
            row["end"],
            BY_CHOICE if row["is_by_choice"] else BY_SEATING,
            ", ".join(together[row["gathering"]][:8]),
        )
        for row in members
    ]
    layout = style.layout(
        height=50 + style.ROW_PIXELS * len(students),
        margin={"l": 4, "r": 12, "t": 4, "b": 40},
        barmode="overlay",
        xaxis=style.minutes_axis(),
        yaxis=style.row_axis([names[student] for student in students]),
    )
    return {"data": [bars_trace(bars)], "layout": layout}
