"""Who viewed, changed or exported what."""
