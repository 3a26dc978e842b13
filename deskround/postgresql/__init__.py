"""PostgreSQL as a Django database backend, made to behave as SQLite does."""
