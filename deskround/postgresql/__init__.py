"""PostgreSQL as a Django database backend, with one writing transaction at a time."""
