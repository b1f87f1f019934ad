"""What the client has to know about an operation."""

from typing import Literal, NamedTuple


class Paging(NamedTuple):
    by: str  # `offset`, or a field whose next value the answer holds as `next_<field>`
    items: str
    size: int | None  # the largest `limit`
    identity: str | None  # the field that tells items apart


class Route(NamedTuple):
    path: str
    fields: str  # separated by spaces
    repeat: Literal["always", "with_key", "never"]  # when a request that was sent may be resent
    slow: bool = False
    enveloped: bool = True
    paging: Paging | None = None
