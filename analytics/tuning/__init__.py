"""Finds the stop parameters that agree best with an observer, after Shou et al. (2023)."""
