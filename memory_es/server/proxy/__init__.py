"""The proxy: an agent gains memory by changing its base URL."""

from memory_es.server.proxy.app import Proxy
from memory_es.server.proxy.counts import proxy_counts

__all__ = ["Proxy", "proxy_counts"]
