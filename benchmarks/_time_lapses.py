"""Time-lapses of ClaBehavior's fixed cameras: the stills of `classroom-views.csv`, a second each."""

from collections.abc import Sequence
from pathlib import Path

import av
import pandas as pd
from PIL import Image

from benchmarks._report import test_data

FRAMES_PER_STILL = 2


def stills_by_view(coco: Path) -> dict[str, list[Path]]:
    """`coco` is the folder that holds `train2017` and `val2017`."""
    rows = pd.read_csv(test_data() / "classroom-views.csv")
    return {str(view): [coco / still for still in own.still] for view, own in rows.groupby("view")}


def write_time_lapse(stills: Sequence[Path], path: Path) -> None:
    with Image.open(stills[0]) as first:
        width, height = (side // 2 * 2 for side in first.size)
    with av.open(str(path), "w") as container:
        options = {"preset": "veryfast", "crf": "18"}
        stream = container.add_stream("libx264", rate=FRAMES_PER_STILL, options=options)
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        # One thread, since x264's output depends on how many it has.
        stream.codec_context.thread_count = 1
        for second, still in enumerate(stills):
            with Image.open(still) as image:
                frame = av.VideoFrame.from_image(image.convert("RGB").resize((width, height)))
            for repeat in range(FRAMES_PER_STILL):
                frame.pts = second * FRAMES_PER_STILL + repeat
                container.mux(stream.encode(frame))
        container.mux(stream.encode())
