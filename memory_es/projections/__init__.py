"""Events to tables. Live appends and replay run the same code."""

from memory_es.projections import memory, pipeline

__all__ = ["memory", "pipeline"]  # importing them enters their projections
