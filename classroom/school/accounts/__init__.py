"""Who can sign in, in which roles, and by which links and tokens."""
