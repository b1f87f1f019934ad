"""One user's part of one profile, as records. It is read as a key that is bound to them reads."""

from collections import defaultdict
from collections.abc import AsyncIterator
from datetime import datetime
from typing import Any

from memory_es.audit import released_pins
from memory_es.audit.injections import block_of
from memory_es.domain import metadata
from memory_es.domain.events import TEAM
from memory_es.domain.messages import Message
from memory_es.domain.revisions import erased_name
from memory_es.domain.scenes import PERSONA, Scene
from memory_es.domain.times import stamp, stamp_if
from memory_es.operations.audit import injections
from memory_es.operations.audit.history import atom_change
from memory_es.operations.framework.call import Call
from memory_es.store.cache import Cache
from memory_es.store.injections import queries
from memory_es.store.injections.records import InjectionRecord
from memory_es.store.log.heads import Head
from memory_es.store.postgres.database import Connection, fetch_as, rows_as
from memory_es.store.postgres.snapshot import pages
from memory_es.store.postgres.statements import Statements
from memory_es.store.queries import history, log, messages, provenance
from memory_es.store.queries.history import EventOrigin
from memory_es.store.queries.scene_view import SceneView

sql = Statements(__file__)

SMALL_PAGE = 50  # of documents and blocks, which are long

Record = dict[str, Any]


class _AtomVersion(provenance.AtomRow, frozen=True):
    type: str | None
    priority: int | None
    session_id: str | None
    task_id: str | None
    said_at: datetime | None
    valid_from: datetime | None


class UserSections:
    """Each section yields pages of records, oldest first. Erased text is in none."""

    def __init__(self, db: Connection, head: Head, call: Call) -> None:
        self._db, self._profile, self._call = db, head.profile, call
        self._view = SceneView(db, Cache(), head, call.viewer, head.at)
        self._params = {"profile": head.profile.id, "user": call.user, "audience": call.viewer.own}

    async def messages(self) -> AsyncIterator[list[Record]]:
        ever = messages.sql("ever", filters="AND m.user_id = %(user)s", body="t.body")
        order = "min(said_at) OVER (PARTITION BY session), session, said_at, text_id"
        query = f"SELECT * FROM ({ever}) m ORDER BY {order}"
        async for rows in pages(self._db, query, self._params):
            yield [
                {
                    "id": message.id,
                    "session_id": message.session,
                    "task_id": message.task or None,
                    "role": message.role,
                    "content": message.content,
                    "said_at": stamp(message.said_at),
                    "recorded_at": stamp(message.recorded_at),
                    "utc_offset": message.utc_offset,
                    "metadata": metadata.as_object(message.metadata),
                    "deleted": not row.live,
                }
                for message, row in zip(rows_as(Message, rows), rows, strict=True)
            ]

    async def atoms(self) -> AsyncIterator[list[Record]]:
        query = provenance.sql("atoms", filters="AND a.id = ANY (%(ids)s)")
        async for rows in pages(self._db, sql("atom_ids"), self._params):
            ids = [row.id for row in rows]
            found = await fetch_as(_AtomVersion, self._db, query, self._params | {"ids": ids})
            wanted = (id for v in found for id in (v.content, v.background, v.metadata))
            texts = await log.texts(self._db, self._profile, wanted)
            origins = await history.origins(self._db, self._profile, (v.number for v in found))
            versions = defaultdict(list)
            for version in found:
                versions[version.id].append(_version(version, texts, origins[version.number]))
            yield [
                {"id": id, "history": versions[id]}
                for id in ids
                if any(version["content"] for version in versions[id])
            ]

    async def lines(self) -> AsyncIterator[list[Record]]:
        """Every wording that cites one of the user's atoms, in their documents and the team's."""
        present = await self._present_lines()
        async for rows in pages(self._db, sql("citing_lines"), self._params):
            shown = {b.text_id: b for b in await self._view.blocks(row.text_id for row in rows)}
            paths = await self._view.paths({row.name for row in rows} - {0})
            origins = await history.origins(self._db, self._profile, (row.number for row in rows))
            yield [
                {
                    "text": line.text,
                    "path": paths.get(row.name),
                    "audience": self._view.viewer.name_of(line.audience),
                    "atom_ids": row.ids,
                    "at": stamp(origins[row.number].at),
                    "current": row.text_id in present,
                }
                for row in rows
                if (line := shown.get(row.text_id))
            ]

    async def documents(self) -> AsyncIterator[list[Record]]:
        """Every revision of the user's own scenes and persona. An empty one only ends another."""
        index = await self._view.of(self._view.viewer.own).current()
        present = {revision.number for revision in index.paths.values() if not revision.removed}
        with_text = set[int]()  # the scenes whose last revision so far had any

        def is_listed(scene: Scene) -> bool:
            had_text = (id := scene.revision.id) in with_text
            (with_text.add if _has_text(scene) else with_text.discard)(id)
            return had_text or id in with_text

        async for rows in pages(self._db, sql("revisions"), self._params, SMALL_PAGE):
            numbers = [row.number for row in rows]
            origins = await history.origins(self._db, self._profile, numbers)
            yield [
                {
                    "path": None if (revision := scene.revision).path == PERSONA else revision.path,
                    "version": revision.version,
                    "summary": revision.summary.text,
                    "content": scene.body,
                    "at": stamp(origins[revision.number].at),
                    "removed": revision.removed,
                    "current": revision.number in present,
                }
                for scene in filter(is_listed, await self._view.numbered(numbers))
            ]

    async def recalls(self) -> AsyncIterator[list[Record]]:
        """A block with a line that is now hidden from the user is withheld, but not their query."""
        after, existing = 0, provenance.Provenance(self._db, self._profile).existing
        while records := await self._records(after):
            shown = {i["pin"]: i["context"] for i in await injections.describe(self._call, records)}
            asked = await queries.queries(self._db, self._profile, records)
            showed = {record.id: block_of(record).text_ids for record in records}
            left = await existing(set[int]().union(*showed.values()))
            yield [
                {
                    "pin": record.id,
                    "at": stamp(record.at),
                    "door": record.door,
                    "session_id": record.session_id or None,
                    "query": asked[record.id].body if record.id in asked else None,
                    "context": shown.get(record.id),
                }
                for record in records
                if record.id in asked or not left.isdisjoint(showed[record.id])
            ]
            after = records[-1].id

    async def _records(self, after: int) -> list[InjectionRecord]:
        db, profile, user = self._db, self._profile, self._call.user
        filters = {"user": user, "session": None, "start": None, "end": None}
        pins = await released_pins.find(db, profile, after, SMALL_PAGE, None, (), filters)
        return pins or await queries.find(db, profile, after, SMALL_PAGE, user=user)

    async def _present_lines(self) -> set[int]:
        """Each audience is read apart, since a scene of the user's hides the team's of its name."""
        present = set[int]()
        for audience in {TEAM, self._view.viewer.own}:
            for revision in (await self._view.stored.current(audience)).paths.values():
                if not revision.removed:
                    scene = await self._view.stored.scene(revision)
                    present.update(
                        b.text_id for b in (revision.name, revision.summary, *scene.blocks)
                    )
        return present


def _has_text(scene: Scene) -> bool:
    name = scene.revision.name
    is_named = name.text_id and name.text != erased_name(name.text_id).text
    return bool(is_named or scene.revision.summary.text or scene.body.strip())


def _version(row: _AtomVersion, texts: dict[int, str], origin: EventOrigin) -> Record:
    return {
        "version": row.version,
        "change": atom_change(row),
        "at": stamp(origin.at),
        "actor": origin.actor,
        "content": texts.get(row.content),
        "background": texts.get(row.background),
        "type": row.type,
        "priority": row.priority,
        "audience": None if row.shared is None else "team" if row.shared else "user",
        "session_id": row.session_id,
        "task_id": row.task_id or None,
        "message_ids": row.messages,
        "metadata": metadata.as_object(texts.get(row.metadata, "")),
        "said_at": stamp_if(row.said_at),
        "valid_from": stamp_if(row.valid_from),
        "valid_until": stamp_if(row.valid_until),
        "end_reason": row.end_reason,
        "replaced_by": row.replaced_by,
        "successor": row.successor,
    }
