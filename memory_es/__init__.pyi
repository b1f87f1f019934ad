from memory_es.client.api import AsyncMemoryClient, MemoryApiError, MemoryClient, types

__version__: str
__all__ = ["AsyncMemoryClient", "MemoryApiError", "MemoryClient", "types"]
