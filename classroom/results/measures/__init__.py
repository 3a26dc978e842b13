"""A lesson's measures, worked out when asked for from what its audience may see."""
