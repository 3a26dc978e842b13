"""Keeps a repeated or stale request from doubling or undoing anything."""
