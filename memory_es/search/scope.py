"""What a search is confined to."""

from datetime import datetime

from msgspec import Struct

from memory_es.domain.times import EPOCH, MICROSECOND


class Scope(Struct, frozen=True):
    number: int  # the last event to take into account
    group: str | None = None  # a message's session, or an atom's type
    task: str | None = None
    kind: str | None = None  # a message's role, or an atom's background
    start: datetime | None = None
    end: datetime | None = None

    @property
    def microseconds(self) -> tuple[int, int]:
        start = (self.start - EPOCH) // MICROSECOND if self.start else -(2**62)
        return start, (self.end - EPOCH) // MICROSECOND if self.end else 2**62
