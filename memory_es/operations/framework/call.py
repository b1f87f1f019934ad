"""One authorised request, as its handler sees it."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from typing import NotRequired

from typing_extensions import TypedDict

from memory_es.domain.audience import Viewer
from memory_es.domain.events import Audience, RecordedEvent, Requester
from memory_es.domain.keys import Key
from memory_es.domain.profile import Profile
from memory_es.domain.scenes import SceneIndex
from memory_es.operations.framework.fields import Request
from memory_es.operations.framework.services import Services
from memory_es.store.cache import Cache
from memory_es.store.log.heads import Head
from memory_es.store.log.transaction import Decide, Origin
from memory_es.store.postgres.database import Database, Reader
from memory_es.store.queries.scene_view import SceneView
from memory_es.store.store import Store


class Owner(TypedDict):
    team_id: NotRequired[str]
    agent_id: str


class OfAudience(TypedDict):
    audience: Audience
    user_id: NotRequired[str]  # whose it is, if it is not the team's


@dataclass(slots=True)
class Call:
    services: Services
    key: Key
    request_id: str
    operation: str
    request: Request
    instance: str
    team: str | None  # None if neither the caller nor the key names one
    viewer: Viewer
    profile: Profile  # the system stream, if the request is not about one profile
    secret: str = field(repr=False)  # the database does not have it
    _head: Head | None  # None if the operation is `write_only`
    _as_of: int | None
    _valid_at: datetime | None

    @property
    def user(self) -> str:
        return self.viewer.user

    @property
    def valid_at(self) -> datetime:
        """The time at which facts are to hold: as asked, else that of `as_of`, else now."""
        return self._valid_at or self.store.now(self.head)

    @property
    def head(self) -> Head:
        assert self._head, "a write_only operation reads through its unit of work"
        return self._head

    @property
    def number(self) -> int:
        """The last event that a read may show."""
        return self.head.number if self._as_of is None else self._as_of

    @property
    def store(self) -> Store:
        return self.services.store

    @property
    def db(self) -> Database:
        return self.services.store.db

    @property
    def owner(self) -> Owner:
        if self.team is None:
            return {"agent_id": self.profile.agent}
        return {"team_id": self.team, "agent_id": self.profile.agent}

    @property
    def scene_reader(self) -> SceneView:
        """What the caller sees, or only the audience that the request gives."""
        view = self.store.view(self.head, self.viewer, self.valid_at)
        audience = vars(self.request).get("audience")
        return view.of(self.viewer.named(audience)) if audience else view

    def view_through(self, db: Reader, head: Head | None = None) -> SceneView:
        """Without the shared cache, for work off the event loop."""
        at = self.store.now(head) if head else self.valid_at
        return SceneView(db, Cache(), head or self.head, self.viewer, at)

    def audience_of(self, audience: str) -> OfAudience:
        named: OfAudience = {"audience": self.viewer.name_of(audience)}
        return {**named, "user_id": audience} if audience else named

    @property
    def origin(self) -> Origin:
        given = vars(self.request)
        named = (self.key.user or given.get("user_id") or "", given.get("session_id") or "")
        requester = Requester(*named) if any(named) else None
        if (key := given.get("idempotency_key")) is None:
            return Origin(self.key.actor, self.request_id, None, "", self.key, requester)
        asked = self.request.model_dump_json(exclude_defaults=True)
        whole = f"{self.operation}\0{self.instance}\0{self.user}\0{asked}"
        fingerprint = hashlib.sha256(whole.encode()).hexdigest()
        return Origin(self.key.actor, self.request_id, key, fingerprint, self.key, requester)

    async def scene_index(self) -> SceneIndex:
        if self._as_of is None:
            return await self.scene_reader.current()
        return await self.scene_reader.as_of(self.number)

    async def write(self, decide: Decide, *, alone: bool = False) -> list[RecordedEvent]:
        """A retried request gets the events of the first, so build the answer from them alone."""
        return await self.store.write(self.profile, self.origin, decide, alone=alone)
