"""Naming a source, and finding all that it touched."""

from typing import Annotated, ClassVar, Self

from pydantic import Field, ValidationInfo, model_validator
from typing_extensions import TypedDict

from memory_es.audit import released_pins, sources
from memory_es.audit.blame import Derived, Tracer
from memory_es.audit.impact import Impact
from memory_es.audit.versions import VersionReader
from memory_es.domain.errors import NotFound
from memory_es.domain.events import Source
from memory_es.domain.profile import Profile
from memory_es.domain.times import stamp
from memory_es.operations.framework.call import Call
from memory_es.operations.framework.fields import (
    ID_FIELDS,
    STRICT,
    Id,
    InProfile,
    Number,
    TimeRange,
)
from memory_es.operations.framework.table import operation
from memory_es.store.injections import queries
from memory_es.store.injections.records import Door
from memory_es.store.off_loop import Load, off_loop
from memory_es.store.postgres.database import Reader
from memory_es.store.queries import pins
from memory_es.store.queries.provenance import Provenance
from memory_es.store.queries.scene_view import SceneView


class NamedSource(InProfile, TimeRange):
    """Each of `actor`, `user_id`, `session_id` and the period narrows it."""

    model_config = STRICT
    from_headers = ID_FIELDS - {"session_id"}  # a target is never taken from a header
    subjects: ClassVar[tuple[str, ...]] = ("actor", "user_id", "session_id")

    actor: Id | None = Field(None, description="A key's name or id, or `file` or `import`.")

    @model_validator(mode="after")
    def _has_a_subject(self, info: ValidationInfo) -> Self:
        from_headers = (info.context or {}).get("from_headers", ())
        if not any(getattr(self, name) for name in self.subjects if name not in from_headers):
            raise ValueError(f"one of {', '.join(self.subjects)} is required in the body")
        if self.time_start and self.time_end and self.time_end < self.time_start:
            raise ValueError("time_end: must not be before time_start")
        return self


async def source_of(call: Call, request: NamedSource) -> Source:
    system, named = call.store.system, request.actor
    actors = await sources.actors_named(call.db, system, call.profile, named) if named else None
    user = None if call.profile.personal else call.key.user or request.user_id
    return Source(actors, user, request.session_id, request.time_start, request.time_end)


class FindImpact(NamedSource):
    subjects = ("atom_id", "message_id", "line_id", *NamedSource.subjects)

    atom_id: Id | None = None
    message_id: Id | None = None
    line_id: Number | None = Field(None, description="As `blame` gives it.")
    limit: Annotated[int, Field(ge=1, le=1000, description="Of each list.")] = 100
    offset: Annotated[int, Field(ge=0, le=10**9)] = 0

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        is_source = self.actor or self.session_id or self.time_start or self.time_end
        if sum(map(bool, (self.atom_id, self.message_id, self.line_id, is_source))) > 1:
            raise ValueError("give one of atom_id, message_id and line_id, or else a source")
        return self


class CarryingPrompt(TypedDict):
    pin: int  # for `injections/list`
    at: str
    door: Door
    actor: str
    user_id: str
    session_id: str


class ImpactTotals(TypedDict):
    messages: int
    atoms: int
    lines: int
    prompts: int


class Touched(Derived):
    prompts: list[CarryingPrompt]
    totals: ImpactTotals


@operation("sources/impact", "audit")
async def find_impact(call: Call, request: FindImpact) -> Touched:
    """All that came of an atom, a message or a line, or of what a key, user or session did.

    That is the atoms and lines derived from it, the atoms that it ended, the agent's messages that
    repeat it, and every recorded prompt that carried any of it, oldest first.
    """
    is_item = request.atom_id or request.message_id or request.line_id
    source = None if is_item else await source_of(call, request)
    # If `user_id` names the source, the prompts that are sought are everybody's.
    user = call.viewer.only_user if is_item else call.key.user
    page, profile = slice(request.offset, request.offset + request.limit), call.profile

    async def find(db: Reader) -> Touched:
        view = call.view_through(db)
        impact, tracer = Impact(db, profile), Tracer(db, profile, view)
        if source:
            await impact.add_activity(await sources.activity_of(db, profile, source))
        else:
            await _add_item(db, profile, view, request, impact)
        await impact.add_echoes(user)
        prompts, total = await _prompts(db, profile, impact.texts, user, page)
        atoms, lines = await tracer.visible(impact)
        derived = await tracer.describe(impact.messages[page], atoms[page], lines[page])
        totals = ImpactTotals(
            messages=len(impact.messages), atoms=len(atoms), lines=len(lines), prompts=total
        )
        return {**derived, "prompts": prompts, "totals": totals}

    async with call.services.heavy_read():
        return await off_loop(call.db, find, Load())


async def _add_item(
    db: Reader, profile: Profile, view: SceneView, request: FindImpact, impact: Impact
) -> None:
    provenance = Provenance(db, profile)
    if request.message_id:
        rows = await provenance.messages(user=view.viewer.only_user, ids=[request.message_id])
        if not rows:
            raise NotFound("message_id: there is no such message")
        await impact.add_messages(rows)
    elif request.atom_id:
        await VersionReader(db, profile, view).newest_atom_row(view.viewer, request.atom_id)
        await impact.add_atoms({request.atom_id: 0})
    elif request.line_id:
        if not await view.blocks([request.line_id]):
            raise NotFound("line_id: there is no such line")
        lines = await provenance.block_versions(text_ids=[request.line_id])
        await impact.add_lines(lines)
        await impact.add_traits(lines[0])


async def _prompts(
    db: Reader, profile: Profile, texts: set[int], user: str | None, page: slice
) -> tuple[list[CarryingPrompt], int]:
    """A page of them, and their number."""
    old = await pins.find(db, profile, 0, None, texts, (), {"user": user})
    start, stop = (max(0, bound - len(old)) for bound in (page.start, page.stop))
    new, total = await queries.carrying(db, profile, texts, user, start, stop)
    shown = [(await released_pins.read(db, profile, pin.number))[0] for pin in old[page]]
    return [
        {
            "pin": record.id,
            "at": stamp(record.at),
            "door": record.door,
            "actor": record.actor,
            "user_id": record.user_id,
            "session_id": record.session_id,
        }
        for record in [*shown, *new]
    ], len(old) + total
