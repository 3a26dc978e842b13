"""Withdrawal, retention, and getting data out of every file that holds it."""
