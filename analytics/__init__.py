"""Stops, visits, measures and tuning from position logs. Start with `Dataset`; docs/python.md has examples.

Works without Django.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from analytics.errors import InputError, InputWarning, MissingAnswer

if TYPE_CHECKING:
    from analytics.api.dataset import Dataset, Tuning

__all__ = ["Dataset", "InputError", "InputWarning", "MissingAnswer", "Tuning"]


def __getattr__(name: str) -> Any:
    """Loads pandas and Plotly on first use, since the site imports this package and needs neither."""
    if name not in __all__:
        raise AttributeError(f"module 'analytics' has no attribute {name!r}")
    return getattr(import_module("analytics.api.dataset"), name)


def __dir__() -> list[str]:
    return __all__
