"""Imports of the school's own lists: who is in which class, and who has consented."""
