"""Decoding: from a file to upright RGB frames on one clock, and back to a playable copy."""
