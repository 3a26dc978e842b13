"""The posture model of Liu (2020). Equation numbers are the paper's; docs/posture-paper.md has the choices."""

DEFAULT_SUBSPACES = 10
MOST_SUBSPACES = 200
