"""Plumbing that knows nothing of schools: storage, writes, archives and the database's own files."""
