"""Signing in, staff accounts, and the server's state."""
