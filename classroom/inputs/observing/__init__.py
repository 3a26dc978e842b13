"""Observers: their taps on a tablet, their agreement and their clocks."""
