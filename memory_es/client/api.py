"""What `memory_es` exports."""

from memory_es.client.errors import MemoryApiError
from memory_es.client.generated import types
from memory_es.client.generated.methods import AsyncMemoryClient, MemoryClient

__all__ = ["AsyncMemoryClient", "MemoryApiError", "MemoryClient", "types"]
