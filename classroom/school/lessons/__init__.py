"""Lessons with their seating, absences and phases."""
