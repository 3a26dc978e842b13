"""The simulated school."""

from deskround.demo.school import open_demo

__all__ = ["open_demo"]
