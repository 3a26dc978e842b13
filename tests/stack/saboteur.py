"""`deskround`, with the faults that a test has left as files in the folder FAULTS. Each strikes once.

A file is named ACTION.WORK.POINT. The points are `midway`, `stored` (its files are, its rows are not) and
`uncommitted`. A video called poison.mp4 stands in for one that crashes the decoder.
"""

import os
import resource
import signal
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from celery import signals

from deskround.cli import main


def hang():
    """FFmpeg waits for a pipe that nobody writes to."""
    from reid.video.reading import frame_at

    os.mkfifo(pipe := Path("pipe.mp4"))
    frame_at(pipe, 0)


ACTIONS = {
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "freeze": lambda: os.kill(os.getpid(), signal.SIGSTOP),
    "hang": hang,
}


def strike(attempt, point):
    for fault in Path(os.environ["FAULTS"]).glob(f"*.{attempt.job.work}.{point}"):
        with suppress(FileNotFoundError):
            fault.unlink()
            ACTIONS[fault.name.partition(".")[0]]()


@signals.worker_init.connect
def sabotage(**_):
    from classroom.jobs.attempt import Attempt
    from reid.scanning import scan

    finish, report, pictures = Attempt.finish, Attempt.report, scan.sample_from_key_frames

    @contextmanager
    def finish_badly(attempt):
        strike(attempt, "stored")
        with finish(attempt):
            yield
            strike(attempt, "uncommitted")

    def report_badly(attempt, share):
        report(attempt, share)
        strike(attempt, "midway")

    def poisoned_pictures(*arguments, name, **options):
        for time, picture in pictures(*arguments, name=name, **options):
            if name == "poison.mp4" and 25 < time < 30:
                os.kill(os.getpid(), signal.SIGSEGV)
            yield time, picture

    Attempt.finish, Attempt.report, scan.sample_from_key_frames = (
        finish_badly,
        report_badly,
        poisoned_pictures,
    )


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    main(sys.argv[1:])
