"""Answers about the past: what happened, who did it, and where a line came from."""
