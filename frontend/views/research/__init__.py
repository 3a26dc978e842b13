"""Studies, tuning, labels, experiments and models."""
