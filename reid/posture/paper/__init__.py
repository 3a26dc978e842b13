"""The posture model of Liu (2020), with its equation numbers. docs/posture-paper.md has our choices."""

DEFAULT_SUBSPACES = 10
MOST_SUBSPACES = 200
