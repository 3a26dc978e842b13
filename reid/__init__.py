"""Pixels to people: video, detection, identity and the floor. Works without Django."""
