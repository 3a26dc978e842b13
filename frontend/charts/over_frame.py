"""The seating plan's marks, drawn where the camera saw those seats."""

import numpy as np

from classroom.inputs.videos.camera import cameras_of, set_views
from classroom.models.videos import Video
from frontend.charts import style
from frontend.charts.picture import picture_layout

# Metres: about a seated child's chest.
MARK_HEIGHT = 0.85


def over_frame(seating: style.Figure, video: Video) -> style.Figure | None:
    """None where the view that the video's backdrop shows is not on the plan."""
    seconds = [view.seconds for view in set_views(video)]
    if not seconds or not (camera := cameras_of(video).get(int(np.argmax(seconds)))):
        return None
    traces = []
    for trace in seating["data"]:
        pixels = camera.to_picture(np.column_stack([trace["x"], trace["y"]]), MARK_HEIGHT)
        x, y = ([round(each) if np.isfinite(each) else None for each in axis] for axis in pixels.T.tolist())
        traces.append({**trace, "x": x, "y": y})
    layout = picture_layout(video)
    layout["margin"], layout["meta"]["below"] = (
        seating["layout"]["margin"],
        seating["layout"]["meta"]["below"],
    )
    return {"data": traces, "layout": layout}
