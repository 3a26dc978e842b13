"""Posture from video, for students with that consent, and how a room learns it."""
