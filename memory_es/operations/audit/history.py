"""History and diffs of scenes, the persona, atoms and whole runs."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator
from typing_extensions import TypedDict

from memory_es.audit import changes, diffs, summaries
from memory_es.audit.answer_size import with_fitting_texts
from memory_es.audit.changes import Changes
from memory_es.audit.diffs import Diff
from memory_es.audit.versions import VersionReader, newest_of, unless_removed
from memory_es.domain.errors import Invalid, NotFound
from memory_es.domain.events import Audience, EndReason, RecordedEvent
from memory_es.domain.scenes import PERSONA, Scene, SceneRevision
from memory_es.domain.times import stamp, stamp_if
from memory_es.operations.framework.call import Call, OfAudience
from memory_es.operations.framework.fields import (
    STRICT,
    AsOf,
    ForAudience,
    Id,
    InProfile,
    NamedScene,
    Number,
    ReadRequest,
    Version,
)
from memory_es.operations.framework.table import operation
from memory_es.store.log.heads import Head
from memory_es.store.off_loop import Load, off_loop
from memory_es.store.postgres.database import Reader
from memory_es.store.queries import history, log
from memory_es.store.queries.history import ChangeKind, EventOrigin
from memory_es.store.queries.provenance import AtomRow, Provenance


def versions(call: Call) -> VersionReader:
    return VersionReader(call.db, call.profile, call.scene_reader)


class ListRevisions(ForAudience, ReadRequest):
    model_config = STRICT

    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    before: Number | None = Field(None, description="Only revisions before this event.")


class ListSceneRevisions(NamedScene, ListRevisions):
    pass


class ListAtomRevisions(ListRevisions):
    id: Id


class Stamped(TypedDict):
    event: int
    at: str
    actor: str
    cause: str
    reverts: str | None  # such as "restore of version 3", or "undo of" a run


class RevisionItem(Stamped):
    scene_id: int
    version: int
    path: str
    change: ChangeKind
    successor: str | None
    merged_from: list[str]


class History(OfAudience):
    scene_id: int
    revisions: list[RevisionItem]
    next_before: int | None


AtomChangeKind = Literal["created", "written", "ended", "superseded", "deleted", "expired"]


class AtomRevision(Stamped):
    version: int
    change: AtomChangeKind
    content: str | None
    background: str | None
    successor: str | None
    audience: Audience | None
    valid_until: str | None
    replaced_by: str | None
    end_reason: EndReason | None


class AtomHistory(TypedDict):
    revisions: list[AtomRevision]
    next_before: int | None
    supersedes: list[str]
    replaces: list[str]  # the atoms that it ended


def _stamped(origin: EventOrigin) -> Stamped:
    return {
        "event": origin.number,
        "at": stamp(origin.at),
        "actor": origin.actor,
        "cause": origin.cause,
        "reverts": summaries.reverts(back.kind, back.of) if (back := origin.reverts) else None,
    }


def _last(call: Call, request: ListRevisions) -> int:
    return call.number if request.before is None else min(call.number, request.before - 1)


async def _history(call: Call, request: ListRevisions, scene: str | int) -> History:
    revision = await newest_of(call.scene_reader, scene)
    numbers = await history.lineage(
        call.db, call.profile, revision, 0, _last(call, request), request.limit + 1, newest=True
    )
    steps = await history.steps(
        call.db, call.profile, numbers[: request.limit], call.scene_reader.paths
    )
    return {
        "scene_id": revision.id,
        "revisions": [
            {
                "scene_id": step.scene_id,
                "version": step.version,
                "path": step.path,
                "change": step.change,
                "successor": step.successor,
                "merged_from": step.merged_from,
                **_stamped(step),
            }
            for _, step in sorted(steps.items(), reverse=True)
        ],
        "next_before": min(steps) if len(numbers) > request.limit else None,
        **call.audience_of(revision.audience),
    }


@operation("scenario/history", "audit")
async def scene_history(call: Call, request: ListSceneRevisions) -> History:
    """The revisions of a scene, newest first, across renames, merges and removal.

    Those of earlier scenes at its path are among them, with another `scene_id`.
    """
    return await _history(call, request, request.scene)


@operation("core/history", "audit")
async def persona_history(call: Call, request: ListRevisions) -> History:
    """The revisions of the persona, newest first."""
    return await _history(call, request, PERSONA)


@operation("atomic/history", "audit")
async def atom_history(call: Call, request: ListAtomRevisions) -> AtomHistory:
    """The versions of an atom, newest first. `content` is null for a removal or once erased."""
    await versions(call).newest_atom_row(call.viewer, request.id)
    provenance = Provenance(call.db, call.profile)
    earlier = (await provenance.versions([request.id], request.limit + 1, _last(call, request)))[
        ::-1
    ]
    page = await with_fitting_texts(
        call.db, call.profile, earlier[: request.limit], lambda row: (row.content, row.background)
    )
    sees_user = call.viewer.sees_user
    rows = [row for row in page if sees_user(row.user) or row.shared is not False]
    texts = await log.texts(
        call.db, call.profile, (id for row in rows for id in (row.content, row.background))
    )
    origins = await history.origins(call.db, call.profile, (row.number for row in rows))
    older = await provenance.atoms(successors=[request.id])
    ended = await provenance.atoms(replaced_by=[request.id])
    return {
        "revisions": [
            {
                "version": row.version,
                "change": atom_change(row),
                "content": texts.get(row.content),
                "background": texts.get(row.background),
                "successor": row.successor,
                "audience": None if row.shared is None else "team" if row.shared else "user",
                "valid_until": stamp_if(row.valid_until),
                "replaced_by": row.replaced_by,
                "end_reason": row.end_reason,
                **_stamped(origins[row.number]),
            }
            for row in rows
        ],
        "next_before": page[-1].number if len(earlier) > len(page) else None,
        "supersedes": [
            row.id for row in older if row.number <= call.number and sees_user(row.user)
        ],
        "replaces": [
            r.id
            for r in ended
            if r.live and r.number <= call.number and (r.shared or sees_user(r.user))
        ],
    }


def atom_change(row: AtomRow) -> AtomChangeKind:
    if row.content and row.version and row.replaced_by:
        return "ended"
    if row.content:
        return "written" if row.version else "created"
    return "superseded" if row.successor else "expired" if row.change == "expired" else "deleted"


class Compare(ForAudience, InProfile):
    """By default, the newest version is compared with the one before it."""

    model_config = STRICT

    from_version: Version | None = None
    to_version: Version | None = None
    from_as_of: AsOf | None = Field(None, description="A time or an event number.")
    to_as_of: AsOf | None = Field(None, description="A time or an event number.")
    from_event: Number | None = Field(None, description="The `event` of a revision in its history.")
    to_event: Number | None = Field(None, description="The `event` of a revision in its history.")

    def naming(self, side: str) -> list[str]:
        """The fields that were given for one side."""
        fields = (f"{side}_{kind}" for kind in ("version", "as_of", "event"))
        return [field for field in fields if getattr(self, field) is not None]

    @model_validator(mode="after")
    def _has_one_of_each(self) -> Self:
        for side in ("from", "to"):
            if len(given := self.naming(side)) > 1:
                raise ValueError(f"give {given[0]} or {given[1]}, not both")
        return self


class CompareScene(NamedScene, Compare):
    pass


class CompareAtom(Compare):
    id: Id


async def _scene_side(
    call: Call, request: Compare, revision: SceneRevision, side: str
) -> Scene | None:
    if (version := getattr(request, f"{side}_version")) is not None:
        return await versions(call).scene_version(revision, version, f"{side}_version")
    if (event := getattr(request, f"{side}_event")) is not None:
        return await versions(call).scene_revision(revision, event, f"{side}_event")
    return await versions(call).scene_at(revision, await _number(call, request, side))


async def _number(call: Call, request: Compare, side: str) -> int:
    as_of = next((getattr(request, field) for field in request.naming(side)), None)
    return call.number if as_of is None else await log.resolve(call.db, call.profile, as_of)


async def _compare(call: Call, request: Compare, scene: str | int) -> Diff:
    revision = await newest_of(call.scene_reader, scene)
    new = await _scene_side(call, request, revision, "to")
    if request.naming("from"):
        old = await _scene_side(call, request, revision, "from")
    else:
        old = await versions(call).scene_before(new) if new else None
    pair = (unless_removed(old), unless_removed(new))
    return diffs.render(Changes(scenes=[pair] if changes.differs(*pair) else []))


@operation("scenario/diff", "audit")
async def scene_diff(call: Call, request: CompareScene) -> Diff:
    """Compare two versions of a scene, or the scene at two times."""
    return await _compare(call, request, request.scene)


@operation("core/diff", "audit")
async def persona_diff(call: Call, request: Compare) -> Diff:
    """Compare two versions of the persona, or the persona at two times."""
    return await _compare(call, request, PERSONA)


@operation("atomic/diff", "audit")
async def atom_diff(call: Call, request: CompareAtom) -> Diff:
    """Compare two versions of an atom, or the atom at two times."""
    await versions(call).newest_atom_row(call.viewer, request.id)

    async def number_of(side: str) -> int:
        if (version := getattr(request, f"{side}_version")) is not None:
            return (
                await versions(call).atom_version(request.id, version, f"{side}_version")
            ).number
        return await _number(call, request, side)

    end = await number_of("to")
    if request.naming("from"):
        start = await number_of("from")
    else:
        rows = await Provenance(call.db, call.profile).versions([request.id], 1, end)
        start = rows[0].number - 1 if rows else 0
    old, new = [
        await versions(call).atom_at(call.viewer, request.id, number) for number in (start, end)
    ]
    return diffs.render(Changes(atoms=[(old, new)] if old != new else []))


class NamedChange(InProfile):
    model_config = STRICT

    run_id: Id = Field(description="Or the id of a request, which its events have as `cause`.")


async def events_of(db: Reader, head: Head, cause: str) -> list[RecordedEvent]:
    if found := await log.events(db, head.profile, 0, head.number, cause=cause, changes=True):
        return found
    if await log.events(db, head.profile, 0, head.number, 1, cause=cause):
        raise Invalid(
            "run_id: that request only added messages. Delete those, or take back all that their"
            " key or session did: `sources/undo`, or `undo --actor`"
        )
    raise NotFound("run_id: no run or request of this id has changed this profile")


@operation("runs/diff", "audit")
async def run_diff(call: Call, request: NamedChange) -> Diff:
    """All that a run or a request changed."""

    async def diff(db: Reader) -> Diff:
        events, view = await events_of(db, call.head, request.run_id), call.view_through(db)
        done = await changes.made_by(db, call.profile, view.stored, events)
        return diffs.render(await done.shown_in(view))

    return await off_loop(call.db, diff, Load())
