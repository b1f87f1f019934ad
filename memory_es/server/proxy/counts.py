"""What the proxy of this process has done since it started."""

from weakref import WeakKeyDictionary

from typing_extensions import TypedDict

from memory_es.store.store import Store


class Counts(TypedDict):
    requests: int  # sent to a provider
    injected: int
    memory_failures: int  # sent without memory, since it or the request could not be read
    capture_failures: int
    upstream_failures: int


_counts: WeakKeyDictionary[Store, Counts] = WeakKeyDictionary()


def proxy_counts(store: Store) -> Counts:
    """They hold no id and no memory."""
    none = Counts(
        requests=0, injected=0, memory_failures=0, capture_failures=0, upstream_failures=0
    )
    return _counts.setdefault(store, none)
