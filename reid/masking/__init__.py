"""Anonymisation: a blurred copy of a video in which only confirmed people can be seen."""
