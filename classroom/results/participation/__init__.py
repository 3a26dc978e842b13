"""Posture and platform records, fused into levels that a teacher can check and overrule."""
