"""Measurements beside a baseline: `python -m benchmarks NAME`."""
