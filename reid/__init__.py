"""From a video to tracks: who was where, when. Works without Django.

    import reid

    tracks = reid.track_video("lesson.mp4")

Each subpackage is one stage, and imports only the stages before it: `video` and `geometry`, `models`,
`scanning`, `tracking`, `identity`, and then `survey`, `masking`, `posture` and `research`.
"""

from typing import TYPE_CHECKING, Any

from reid.errors import ReidError

if TYPE_CHECKING:
    from reid.api import track_video

__all__ = ["ReidError", "track_video"]


def __getattr__(name: str) -> Any:
    # Importing any module of `reid` runs this file, so pandas and OpenCV wait until they are needed.
    if name == "track_video":
        from reid.api import track_video

        return track_video
    raise AttributeError(f"module 'reid' has no attribute {name!r}")
