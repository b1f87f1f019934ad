"""The system stream: keys, prompts and logged rules. It is small, so every process folds it."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from memory_es.domain.errors import Unauthenticated
from memory_es.domain.events import Event, Layer, RecordedEvent
from memory_es.domain.keys import Key
from memory_es.domain.profile import Profile
from memory_es.domain.prompts import Guidance as Guidance
from memory_es.domain.prompts import Prompts, target_of
from memory_es.domain.rules import Rules


class RulesChanged(Event, frozen=True):
    type = "rules.changed"
    rules: Rules


class KeyCreated(Event, frozen=True):
    type = "key.created"
    key: Key
    digest: str


class KeyRevoked(Event, frozen=True):
    type = "key.revoked"
    id: str


class IssuedKey(Struct, frozen=True):
    key: Key
    created_at: datetime
    revoked_at: datetime | None = None


class System(Struct, frozen=True):
    number: int = 0
    rules: Rules | None = None
    keys: dict[str, IssuedKey] = {}  # by the digest of their secret
    revoked: frozenset[str] = frozenset()  # key ids
    prompts: Prompts = Prompts()

    def check_live(self, key: Key) -> None:
        if key.id in self.revoked:
            raise Unauthenticated("the API key is revoked")

    def guidance(self, profile: Profile, layer: Layer) -> Guidance | None:
        """The memory prompt in effect. Its text is one of the system stream's."""
        return self.prompts.in_effect(target_of(profile), layer)

    def put_back_to(self, restored: "System") -> "System":
        """Requests under way may hold a key that the restored log lacks. It counts as revoked."""
        lost = {self.keys[digest].key.id for digest in self.keys.keys() - restored.keys.keys()}
        return replace(
            restored, rules=restored.rules or self.rules, revoked=restored.revoked | lost
        )

    def evolve(self, events: Sequence[RecordedEvent]) -> "System":
        """Many at a time, since the keys are copied."""
        keys, revoked = dict(self.keys), set(self.revoked)
        rules, prompts, revoked_at = self.rules, self.prompts, dict[str, datetime]()
        for recorded in events:
            match event := recorded.event:
                case RulesChanged():
                    rules = event.rules
                case KeyCreated():
                    keys[event.digest] = IssuedKey(event.key, recorded.at)
                    revoked.discard(event.key.id)
                    revoked_at.pop(event.key.id, None)
                case KeyRevoked():
                    revoked.add(event.id)
                    revoked_at[event.id] = recorded.at
                case _:
                    prompts = prompts.evolve(recorded)
        for digest, issued in keys.items() if revoked_at else ():
            if at := revoked_at.get(issued.key.id):
                keys[digest] = replace(issued, revoked_at=at)
        return System(events[-1].number, rules, keys, frozenset(revoked), prompts)
