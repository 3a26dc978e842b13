from typing import Literal

Question = Literal["unit", "day_first", "time_zone", "person"]


class InputError(ValueError):
    """A file cannot be used. The message names the file, the place and the cause."""


class MissingAnswer(InputError):
    """The file is sound, but using it needs something that only the user knows.

    The message names no flag or form field, so that the caller can add its own way to answer.
    """

    def __init__(self, message: str, question: Question) -> None:
        super().__init__(message, question)
        self.question = question

    def __str__(self) -> str:
        return str(self.args[0])
