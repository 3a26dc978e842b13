"""Plain logs that the readers read back exactly. They are for storing, and not for spreadsheets."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence

from analytics.scoring import Observation
from analytics.tracks import Track


def positions_csv(tracks: Mapping[str, Track]) -> bytes:
    rows = (
        (time, label, x, y, "" if math.isnan(facing) else facing)
        for label, track in tracks.items()
        for time, (x, y), facing in zip(
            track.times.tolist(), track.xy.tolist(), track.facing.tolist(), strict=True
        )
    )
    return _csv(("time (s)", "person", "x (m)", "y (m)", "facing (rad)"), rows)


def observations_csv(observations: Iterable[Observation[str]]) -> bytes:
    # With a semicolon after each, a label like "S1 S2" is not taken for two.
    rows = (
        (row.start, row.end, "".join(f"{label};" for label in row.students), row.event)
        for row in observations
    )
    return _csv(("time (s)", "end", "students", "event"), rows)


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(rows)
    return text.getvalue().encode("utf-8-sig")
