"""The errors that bad input raises. Their messages are written for the user."""

from collections.abc import Sequence
from typing import Literal

Question = Literal["unit", "day_first", "time_zone", "person", "columns", "visit_events", "lesson_key"]


class InputError(ValueError):
    """A file cannot be used. The message names the file, the place and the cause."""


class InputWarning(UserWarning):
    """Part of a table was left out, or a result is empty. The message says why."""


class MissingAnswer(InputError):
    """The file is sound, but using it needs something that only the user knows.

    The message names no flag or form field, so that the caller can add its own way to answer.
    """

    def __init__(self, message: str, question: Question, choices: Sequence[str] = ()) -> None:
        super().__init__(message, question, choices)
        self.question, self.choices = question, choices

    def __str__(self) -> str:
        return str(self.args[0])
