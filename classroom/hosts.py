"""What each host keeps on its own disk, and must clear itself, since no other can reach it."""

from classroom.jobs.scratch import discard_stale_scratch
from classroom.research.folders import discard_unused_on_this_host
from classroom.sources.uploads import discard_strays


def tidy_this_host() -> None:
    discard_stale_scratch()
    discard_strays()
    discard_unused_on_this_host()
