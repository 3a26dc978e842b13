"""Lessons, and the files and records that are brought to them."""
