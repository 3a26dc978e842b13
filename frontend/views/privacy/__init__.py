"""Consent, erasure, deletion, the audit and each person's page."""
