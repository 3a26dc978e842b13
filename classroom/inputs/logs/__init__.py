"""Position logs and observation logs."""
