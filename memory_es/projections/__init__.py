"""Events to tables. Live appends and replay run the same code."""

from memory_es.projections import memory, pipeline, proxy

__all__ = ["memory", "pipeline", "proxy"]  # importing them enters their projections
