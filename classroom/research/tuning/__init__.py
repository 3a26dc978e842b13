"""Tuning a room's detector against its observers' logs."""
