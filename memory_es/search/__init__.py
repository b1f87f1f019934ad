"""Search: an index in memory for each user's messages and atoms, and for each profile's scenes."""

from memory_es.search.service import Search, similar_atoms

__all__ = ["Search", "similar_atoms"]
