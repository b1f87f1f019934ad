"""The extractor that needs no model. It selects and arranges the user's own sentences."""

from memory_es.pipeline.builtin.extractor import BuiltinExtractor

__all__ = ["BuiltinExtractor"]
