"""An import is planned in memory first, so that an admin sees exactly what it will do."""

import abc
import hashlib
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction

from analytics.errors import InputError


@dataclass(frozen=True)
class Line:
    heading: str
    text: str


@dataclass(frozen=True)
class Offer:
    """Students on the roll whom a row could mean. Only an admin can tell."""

    row: int
    name: str
    class_name: str
    candidates: dict[int, str]  # what tells each apart, by the person's id
    answer: str  # one of those ids, NEW, or empty


NEW = "new"


class Plan(abc.ABC):
    def __init__(self) -> None:
        self.changes: list[Line] = []
        self.notes: list[Line] = []
        self.offers: list[Offer] = []

    @property
    def digest(self) -> str:
        """Confirming takes this, so that nothing is done which was not shown."""
        return hashlib.sha256(repr(self.changes).encode()).hexdigest()[:16]

    @abc.abstractmethod
    def apply(self) -> None: ...


def run_import(make_plan: Callable[[], Plan], digest: str) -> tuple[Plan, bool]:
    """The plan, and whether it was applied, which takes the digest of its preview."""
    if not digest:
        return make_plan(), False
    with transaction.atomic():
        plan = make_plan()
        if digest == plan.digest:
            plan.apply()
        return plan, digest == plan.digest


def by_heading(lines: list[Line]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for line in lines:
        groups[line.heading].append(line.text)
    return dict(groups)


@contextmanager
def reading(upload: File) -> Iterator[Path]:
    """A path for the readers. The file is never stored: it may hold marks and passwords."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        with path.open("wb") as copy:
            copy.writelines(upload.chunks())
        try:
            yield path
        except InputError as error:
            raise ValidationError(str(error)) from None
