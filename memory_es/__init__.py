"""Long-term memory for LLM agents that can be audited, queried in SQL and rebuilt."""

__version__ = "0.1.0"
