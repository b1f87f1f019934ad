"""PostgreSQL: the schema, the one append path, reads and the embedded server."""
