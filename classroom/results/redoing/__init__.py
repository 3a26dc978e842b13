"""Bringing a finished lesson up to date with the school, when its teacher asks."""
