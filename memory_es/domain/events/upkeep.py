"""Events about the log itself."""

from memory_es.domain.events.base import Event


class TextsErased(Event, frozen=True):
    """The only way for a text to leave the log."""

    type = "texts.erased"
    texts: tuple[int, ...]


class RequestNoted(Event, frozen=True):
    """Holds the idempotency key of a request that changed nothing, so its retry won't either."""

    type = "request.noted"
