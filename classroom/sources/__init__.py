"""Uploaded files, the people found in them, and their tracks and observations."""
