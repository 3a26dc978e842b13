"""Rooms, their plans and their seats."""
