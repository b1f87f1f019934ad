"""Events to tables. Live appends and replay run the same code."""
