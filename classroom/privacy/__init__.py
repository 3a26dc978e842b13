"""Getting data out again: erasure, retention, deletion, the family's export, and backups."""
