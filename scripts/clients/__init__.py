"""The parts of generate_clients.py."""
