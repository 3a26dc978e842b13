"""A study's work on re-identification: labels, experiments, and the models that come of them."""
