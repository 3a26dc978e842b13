"""Stops, visits, measures and participation, and the reflection that is made from them."""
