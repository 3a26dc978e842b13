"""Data that leaves the site: for a study, or for a family."""
