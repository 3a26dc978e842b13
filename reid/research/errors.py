"""The faults that an experiment reports to a user."""

from reid.errors import ReidError


class LabelError(ReidError):
    """The labels do not fit their video."""


class SetError(ReidError):
    """A set of samples cannot be read, added to, split or scored."""
