"""Going back: to a version, or to before a deletion. The log only grows."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Annotated, Self

from msgspec.structs import replace
from pydantic import Field, model_validator

from memory_es.audit import changes, diffs
from memory_es.audit.changes import Changes
from memory_es.audit.diffs import Diff
from memory_es.audit.undo import leftovers
from memory_es.audit.undo.leftovers import LeftItem
from memory_es.audit.versions import VersionReader, newest_of
from memory_es.domain import events as e
from memory_es.domain.atoms import Atom, meaning
from memory_es.domain.audience import Viewer
from memory_es.domain.errors import Conflict, Invalid, NotFound
from memory_es.domain.revisions import check_version
from memory_es.domain.scenes import PERSONA, Scene
from memory_es.operations.framework.call import Call
from memory_es.operations.framework.fields import (
    ID_FIELDS,
    STRICT,
    ForAudience,
    Id,
    NamedScene,
    Number,
    Version,
    Writing,
)
from memory_es.operations.framework.previews import Previewed
from memory_es.operations.framework.table import operation
from memory_es.operations.memory.messages import Targets
from memory_es.store.log.transaction import Origin, UnitOfWork
from memory_es.store.off_loop import Load, off_loop
from memory_es.store.postgres.database import Reader
from memory_es.store.queries import atoms, messages
from memory_es.store.queries.provenance import Provenance


class GoBack(Previewed, Writing):
    model_config = STRICT


class Restored(Diff):
    left: list[LeftItem]  # what an undo could not take back
    dry_run: bool
    preview: str | None  # of a dry run, for `expected_preview`
    undo_id: str | None  # for `runs/undo`; null if nothing was changed


class VersionRestored(Restored):
    version: int | None  # the new one


Plan = Callable[[UnitOfWork], Awaitable[Changes]]


async def go_back(
    call: Call,
    request: GoBack,
    plan: Plan,
    announce: Callable[[UnitOfWork, Changes], Awaitable[None]] | None = None,
    reach: Viewer | None = None,
) -> tuple[Restored, list[e.RecordedEvent]]:
    """Carry out a plan. `announce` emits what precedes its events, if it changes anything.

    `reach` says what it may change, if that is more than the caller is shown. Both steps are taken
    off the event loop, so they may read only through the unit of work.
    """
    call.key.require("audit")  # it brings removed content back into view
    planned, preview, load = Changes(), "", Load()

    async def decide(uow: UnitOfWork) -> None:
        nonlocal planned, preview
        planned = await changes.within_reach(uow, reach or call.viewer, await plan(uow))
        await changes.check(uow, planned)
        if request.dry_run or request.expected_preview:
            preview = request.preview_of(call.profile, planned.outline())
        if planned and not request.dry_run:
            if announce:
                await announce(uow, planned)
            await changes.apply(uow, planned)

    origin = Origin(call.key.actor, call.request_id) if request.dry_run else call.origin
    events = await call.store.write(
        call.profile, origin, lambda uow: uow.off_loop(decide, load), alone=True
    )
    head = await call.store.head(call.profile)

    async def answer(db: Reader) -> Restored:
        view, done = call.view_through(db, head), planned
        if any(isinstance(recorded.event, e.Edit) for recorded in events):  # a retry has only these
            done = await changes.made_by(db, call.profile, view.stored, events)
        return {
            **diffs.render(await done.shown_in(view), planned=request.dry_run),
            "left": await leftovers.describe(db, call.profile, view, done.left),
            "dry_run": request.dry_run,
            "preview": preview if request.dry_run else None,
            "undo_id": events[0].cause if events and done else None,
        }

    return await off_loop(call.db, answer, None if events else load), events


async def _to_version(call: Call, request: GoBack, plan: Plan) -> VersionRestored:
    answer, _ = await go_back(call, request, plan)
    return {**answer, "version": next((c["to_version"] for c in answer["changes"]), None)}


class RestoreVersion(GoBack):
    version: Version | None = Field(None, description="By default, the last before its removal.")
    expected_version: Version | None = None


class RestoreScene(NamedScene, ForAudience, RestoreVersion):
    event: Number | None = Field(None, description="Instead of `version`: that of a revision.")

    @model_validator(mode="after")
    def _names_one_revision(self) -> Self:
        if self.version is not None and self.event is not None:
            raise ValueError("give version or event, not both")
        return self


class RestorePersona(ForAudience, GoBack):
    version: Version
    expected_version: Version | None = None


class RestoreAtom(RestoreVersion):
    id: Id


def _versions(uow: UnitOfWork) -> VersionReader:
    return VersionReader(uow.db, uow.head.profile, uow.scene_reader)


async def _document(
    call: Call, uow: UnitOfWork, scene: str | int, request: RestoreScene | RestorePersona
) -> Changes:
    """Lines and summary come back. A scene keeps its name, and stays open or closed."""
    view, versions, version = uow.view(call.viewer), _versions(uow), request.version
    view = view.of(call.viewer.named(request.audience)) if request.audience else view
    revision = (await newest_of(view, scene)).stored
    newest = await versions.scene_at(revision, uow.head.number)
    assert newest
    now = None if newest.revision.removed else newest
    check_version("it", now.revision.version if now else 0, request.expected_version)
    if version is not None:
        old: Scene | None = await versions.scene_version(revision, version)
    elif isinstance(request, RestoreScene) and request.event is not None:
        old = await versions.scene_revision(revision, request.event, "event")
    elif now:
        raise Invalid("version: is required, since the scene is not removed")
    else:
        old = await versions.scene_before(newest)
    if old is None or old.revision.removed:
        raise Invalid("version: that one is a removal; name the one before it")
    uow.reverts = e.Reverts("version", str(old.revision.version))
    if now:
        by_person = (old if scene == PERSONA else now).revision.by_person
        target = replace(
            now.revision, summary=old.revision.summary, heat=old.revision.heat, by_person=by_person
        )
    else:
        last = await versions.scene_before(newest) or old
        target = replace(
            old.revision,
            id=revision.id,
            name=revision.name,
            version=newest.revision.version,
            closed=last.revision.closed,
        )
    return await changes.without_withdrawn(uow, [(now, Scene(target, old.blocks))])


@operation("scenario/restore", "write")
async def restore_scene(call: Call, request: RestoreScene) -> VersionRestored:
    """Make an old version of a scene the newest, or bring a removed one back. Needs `audit`."""
    return await _to_version(
        call,
        request,
        lambda uow: _document(call, uow, request.scene, request),
    )


@operation("core/restore", "write")
async def restore_persona(call: Call, request: RestorePersona) -> VersionRestored:
    """Make an old version of the persona the newest. Needs `audit`."""
    return await _to_version(
        call,
        request,
        lambda uow: _document(call, uow, PERSONA, request),
    )


@operation("atomic/restore", "write")
async def restore_atom(call: Call, request: RestoreAtom) -> VersionRestored:
    """Make an old version of an atom the newest, or bring a deleted one back. Needs `audit`."""

    async def plan(uow: UnitOfWork) -> Changes:
        versions = _versions(uow)
        newest = await versions.newest_atom_row(call.viewer, request.id)
        check_version("the atom", newest.version, request.expected_version)
        if request.version is None and newest.content:
            raise Invalid("version: is required, since the atom is not deleted")
        version = newest.version - 1 if request.version is None else request.version
        row = await versions.atom_version(request.id, version)
        if not row.content:
            raise Invalid("version: that one is a removal; name the one before it")
        if (old := await versions.atom_at(call.viewer, request.id, row.number)) is None:
            raise Conflict("the atom was erased, and cannot be restored")
        uow.reverts = e.Reverts("version", str(version))
        now = await versions.atom_at(call.viewer, request.id, uow.head.number)
        if now:  # an earlier wording comes back, but not an earlier audience
            old = replace(old, shared=now.shared and old.shared, requested=now.requested)
        return Changes(atoms=[] if meaning(now) == meaning(old) else [(now, old)])

    return await _to_version(call, request, plan)


class RestoreMessages(GoBack):
    from_headers = ID_FIELDS - {"session_id"}

    message_ids: Targets | None = None
    session_ids: Annotated[list[Id], Field(min_length=1, max_length=100)] | None = None

    @model_validator(mode="after")
    def _has_a_target(self) -> Self:
        if not (self.message_ids or self.session_ids):
            raise ValueError("one of message_ids and session_ids is required")
        return self


@operation("conversation/restore", "write")
async def restore_messages(call: Call, request: RestoreMessages) -> Restored:
    """Bring deleted messages back by id or by session, with their atoms. Needs `audit`."""

    async def plan(uow: UnitOfWork) -> Changes:
        ids = request.message_ids or []
        found = [
            p
            for p in await messages.ever_among(uow.db, call.profile, ids, content=False)
            if call.viewer.sees_user(p[0].user)
        ]
        if missing := set(ids) - {message.id for message, _ in found}:
            raise NotFound(f"message_ids: {min(missing)} does not exist, or was erased")
        if request.session_ids:
            found += await messages.ever(
                uow.db, call.profile, False, user=call.user, sessions=request.session_ids
            )
        uow.reverts = e.Reverts("deletion")
        deleted = {message.id: message for message, live in found if not live}
        return Changes(
            messages=[(None, message) for message in deleted.values()],
            atoms=[(None, atom) for atom in await _deleted_with(uow, list(deleted))],
        )

    return (await go_back(call, request, plan))[0]


async def _deleted_with(uow: UnitOfWork, message_ids: list[str]) -> list[Atom]:
    """The atoms that went when these messages were deleted, and have not come back."""
    db, profile = uow.db, uow.head.profile
    provenance = Provenance(db, profile)
    deletions = {row.deleted for row in await provenance.messages(ids=message_ids) if row.deleted}
    commits = set(await provenance.same_commit(deletions))
    citing = {row.id for row in await provenance.atoms(citing=message_ids)}
    by_event = defaultdict(list)
    for row in await provenance.versions(citing, 1):
        if not row.content and row.number in commits:
            by_event[row.number].append(row.id)
    return [a for n, ids in by_event.items() for a in await atoms.among(db, profile, n - 1, ids)]
