"""Written by scripts/generate_clients.py from the table of operations."""
