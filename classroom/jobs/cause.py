"""Why work is queued. A job that only consent or retention asks for must leave classmates' results alone.

The cause is set around the code that queues, and a running job hands its own on to those that follow it.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from classroom.models.jobs import Job, State

_for_consent_of: ContextVar[list[int] | None] = ContextVar("for_consent_of", default=None)


@contextmanager
def for_consent_of(people: Iterable[int] | None) -> Iterator[None]:
    """Jobs queued inside may change the results of these people alone. With None, anyone's."""
    token = _for_consent_of.set(None if people is None else sorted(people))
    try:
        yield
    finally:
        _for_consent_of.reset(token)


def whose_results_may_change() -> list[int] | None:
    """None for anyone's."""
    return _for_consent_of.get()


def cause_with(unfinished: Job | None) -> list[int] | None:
    """The present cause, together with that of a job which has yet to do its work."""
    present = _for_consent_of.get()
    if unfinished is None or unfinished.state == State.DONE:
        return present
    if present is None or unfinished.for_consent_of is None:
        return None
    return sorted({*present, *unfinished.for_consent_of})
