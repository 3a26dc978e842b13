"""Who has agreed to what."""
