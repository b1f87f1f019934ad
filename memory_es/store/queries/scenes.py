"""Reading scenes as they are stored. What a caller may see of them is in `scene_view`."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from memory_es.domain.events import TEAM, BackupKind, BackupTaken, RevisionRef
from memory_es.domain.profile import Profile
from memory_es.domain.revisions import erased_name
from memory_es.domain.scenes import EMPTY, Block, Scene, SceneIndex, SceneRevision, SceneSize, cited
from memory_es.store.cache import OVERHEAD, Cache, Key
from memory_es.store.log.heads import Head
from memory_es.store.postgres.database import Reader, fetch_as
from memory_es.store.postgres.statements import Statements, array, as_json, chunks
from memory_es.store.queries import log

sql = Statements(__file__)

_OF_AUDIENCE = "AND audience = %(audience)s"
SIZES_AT_ONCE = 20  # each may have 20,000 lines


class Backup(Struct, frozen=True):
    kind: BackupKind
    index: int
    number: int
    at: datetime
    cause: str
    size: int
    audience: str


class SceneReader:
    """The scenes of one profile, as of `head` or later."""

    def __init__(self, db: Reader, cache: Cache, head: Head) -> None:
        self._db, self._cache, self._head = db, cache, head
        self._profile = head.profile

    async def current(self, audience: str = TEAM) -> SceneIndex:
        index: SceneIndex | None = self._cache.get(self._key(("index", audience)))
        index = index or SceneIndex(audience=audience)
        state = self._head.state
        if index.number < (wanted := state.documents if audience == TEAM else state.user_documents):
            new = await self._revisions("changed_since", number=index.number, audience=audience)
            index = index.with_revisions(new, max([wanted, *(r.number for r in new)]))
            self.remember(index)
        return index

    async def all_current(self) -> dict[str, SceneIndex]:
        """The index of every audience that has one."""
        number, indexes = self._cache.get(self._key("all indexes")) or (0, {})
        if number < (wanted := self._head.state.documents):
            new = await self._revisions("changed_since", number=number)
            number = max([wanted, *(revision.number for revision in new)])
            indexes = _by_audience(indexes, new, number)
            size = 4 * OVERHEAD * sum(len(index.paths) for index in indexes.values())
            self._cache.put(self._key("all indexes"), (number, indexes), size)
        return dict(indexes)

    async def as_of(self, number: int, audience: str = TEAM) -> SceneIndex:
        found = await self._revisions("as_of", number=number, audience=audience)
        return SceneIndex(audience=audience).with_revisions(found, number)

    async def all_as_of(self, number: int) -> dict[str, SceneIndex]:
        return _by_audience({}, await self._revisions("as_of", number=number), number)

    async def made_by(self, numbers: Iterable[int]) -> list[SceneRevision]:
        """The revisions that these events made, oldest first."""
        return await self._revisions("by_number", numbers=array(numbers))

    async def revisions(self, wanted: Sequence[RevisionRef]) -> list[SceneRevision]:
        return await self._revisions("by_version", revisions=as_json(wanted))

    async def numbered(self, numbers: Iterable[int]) -> list[Scene]:
        return await self.scenes(await self.made_by(numbers))

    async def blocks(self, text_ids: Iterable[int]) -> list[Block]:
        """Oldest first, less those that were erased."""
        found = await _blocks(self._db, self._profile, set(text_ids))
        return [block for text_id, block in sorted(found.items()) if text_id]

    async def texts(self, ids: Iterable[int]) -> dict[int, str]:
        return await log.texts(self._db, self._profile, ids)

    async def rejected(self, audience: str) -> list[Block]:
        """The persona's lines that were taken back, unless their atoms have changed since."""
        params = {"profile": self._profile.id, "number": self._head.number, "audience": audience}
        for number, lines in await self._db.fetch(sql("last_rejection"), params):
            blocks = await self.blocks(lines)
            params = {"profile": self._profile.id, "after": number, "ids": [*cited(blocks)]}
            corrected = {id for (id,) in await self._db.fetch(sql("rewritten"), params)}
            return [block for block in blocks if corrected.isdisjoint(block.atoms)]
        return []

    async def scene(self, revision: SceneRevision) -> Scene:
        return (await self.scenes([revision]))[0]

    async def scenes(self, revisions: Sequence[SceneRevision]) -> list[Scene]:
        found = {
            revision.number: self._cache.get(self._key(revision.number)) for revision in revisions
        }
        if missing := [revision for revision in revisions if found[revision.number] is None]:
            params = {"profile": self._profile.id, "numbers": array(e.number for e in missing)}
            lines = dict(await self._db.fetch(sql("lines"), params))
            blocks = await _blocks(self._db, self._profile, set().union(*lines.values()))
            for revision in missing:
                body = tuple([blocks[line] for line in lines[revision.number] if line in blocks])
                found[revision.number] = Scene(revision, body)
            self.remember(None, [found[revision.number] for revision in missing])
        return [found[revision.number] for revision in revisions]

    async def sizes(self, revisions: Sequence[SceneRevision]) -> list[SceneSize]:
        """Without loading any."""
        found: dict[int, SceneSize | None] = {}
        for number in (revision.number for revision in revisions):
            scene = self._cache.get(self._key(number))
            found[number] = scene.size if scene else self._cache.get(self._key(("size", number)))
        for some in chunks((number for number, size in found.items() if not size), SIZES_AT_ONCE):
            params = {"profile": self._profile.id, "numbers": array(some)}
            for number, *size in await self._db.fetch(sql("sizes"), params):
                found[number] = SceneSize(*size)
                self._cache.put(self._key(("size", number)), found[number], 0)
        return [found[revision.number] or SceneSize(0, 0) for revision in revisions]

    async def backups(
        self,
        kind: BackupKind,
        limit: int,
        newest: int = 2**31 - 1,
        before: int | None = None,
        audience: str | None = TEAM,
    ) -> list[Backup]:
        """The last ones up to the index `newest`, and before the event `before`.

        With `audience` None, they are those of all audiences.
        """
        if audience is None:
            query = sql("backups", audience="", order="number")
        else:
            query = sql("backups", audience=_OF_AUDIENCE, order="index")
        params = {"profile": self._profile.id, "kind": kind, "audience": audience}
        bounds = {"limit": limit, "newest": newest, "before": before}
        return await fetch_as(Backup, self._db, query, params | bounds)

    async def next_backup(self, kind: BackupKind, audience: str) -> int:
        return (await self.next_backups(kind, [audience]))[audience]

    async def next_backups(self, kind: BackupKind, audiences: list[str]) -> dict[str, int]:
        if not (audiences and self._head.state.backups(kind)):
            return dict.fromkeys(audiences, 0)
        params = {"profile": self._profile.id, "kind": kind, "audiences": audiences}
        return dict(await self._db.fetch(sql("next_backups"), params))

    async def contents(self, backup: Backup) -> list[SceneRevision]:
        (recorded,) = await log.events(self._db, self._profile, backup.number - 1, backup.number)
        assert isinstance(recorded.event, BackupTaken)
        return await self.revisions(recorded.event.revisions)

    def remember(self, scene_index: SceneIndex | None, scenes: Iterable[Scene] = ()) -> None:
        """Cache what is known to be committed."""
        if scene_index is not None:
            self._cache.put(
                self._key(("index", scene_index.audience)),
                scene_index,
                4 * OVERHEAD * len(scene_index.paths),
            )
        for scene in scenes:
            size = sum([OVERHEAD + len(block.text) for block in scene.blocks])
            self._cache.put(self._key(scene.revision.number), scene, size)

    def _key(self, what: Hashable) -> Key:
        return (self._profile.id, self._head.generation, what)

    async def _revisions(self, which: str, **params: Any) -> list[SceneRevision]:
        query = sql("revisions", chosen=sql(which, audience=_OF_AUDIENCE * ("audience" in params)))
        rows = await self._db.fetch(query, {"profile": self._profile.id} | params)
        blocks = await _blocks(
            self._db, self._profile, {id for r in rows for id in (r.name, r.summary)}
        )
        return [_revision(row, blocks) for row in rows]


def _by_audience(
    indexes: dict[str, SceneIndex], revisions: Iterable[SceneRevision], number: int
) -> dict[str, SceneIndex]:
    new = defaultdict(list)
    for revision in revisions:
        new[revision.audience].append(revision)
    return indexes | {
        audience: indexes.get(audience, SceneIndex(audience=audience)).with_revisions(own, number)
        for audience, own in new.items()
    }


def _revision(row: Any, blocks: dict[int, Block]) -> SceneRevision:
    return SceneRevision(
        id=row.scene_id,
        name=blocks.get(row.name) or erased_name(row.name),
        version=row.version,
        number=row.number,
        created_at=row.created_at,
        updated_at=row.updated_at,
        summary=blocks.get(row.summary, EMPTY),
        heading=row.heading or "",
        heat=row.heat,
        by_person=row.by_person,
        cites=row.cites,
        removed=row.removed,
        closed=row.closed,
        audience=row.audience,
    )


async def _blocks(db: Reader, profile: Profile, ids: set[int]) -> dict[int, Block]:
    """Blocks by text id, less those whose text was erased."""
    params = {"profile": profile.id, "ids": array(ids)}
    rows = await db.fetch(sql("blocks"), params) if ids else []
    return {0: EMPTY} | {
        row.text_id: Block(
            text=row.text,
            atoms=tuple(row.atoms or ()),
            by_person=row.by_person,
            id=row.id,
            text_id=row.text_id,
            number=row.number,
            audience=row.audience,
            mixed=row.mixed,
        )
        for row in rows
        if row.text is not None
    }
