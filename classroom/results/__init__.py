"""Stops, visits and the reflection made from them."""
