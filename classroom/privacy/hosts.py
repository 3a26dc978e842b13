"""What each host keeps on its own disk, and must clear itself, since no other can reach it."""

from classroom.inputs.sources.uploads import discard_strays
from classroom.jobs.model_folders import discard_unused_on_this_host
from classroom.jobs.scratch import discard_stale_scratch


def tidy_this_host() -> None:
    discard_stale_scratch()
    discard_strays()
    discard_unused_on_this_host()
