"""Long-term memory for LLM agents that can be audited, queried in SQL and rebuilt."""

import importlib

__version__ = "0.1.0"
__all__ = ["AsyncMemoryClient", "MemoryApiError", "MemoryClient", "types"]


def __getattr__(name: str) -> object:
    """The client loads on first use, so that commands start without it. See also __init__.pyi."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("memory_es.client.api"), name)
