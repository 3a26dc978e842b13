"""A study's work: its export, tuning, labels, experiments, and the models that come of them."""
