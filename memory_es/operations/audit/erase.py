"""Erasure."""

import asyncio
from collections.abc import Callable
from typing import Annotated, Any, Self, cast

from pydantic import (
    AfterValidator,
    Field,
    PrivateAttr,
    StrictBool,
    ValidationInfo,
    model_validator,
)
from typing_extensions import TypedDict

from memory_es.audit import erasure
from memory_es.audit.erasure import Erasure, Targets
from memory_es.audit.erasure_search import PhraseSearch
from memory_es.audit.phrases import Phrase
from memory_es.domain import keys
from memory_es.domain.errors import Forbidden, Refusal, Unavailable
from memory_es.domain.events import TEAM
from memory_es.domain.messages import MAX_MESSAGE_CHARS
from memory_es.domain.profile import Profile
from memory_es.files.review import FileReview, review
from memory_es.files.scrub import ErasureFilter
from memory_es.operations.audit.erasure_reports import (
    ErasureReport,
    OtherProfile,
    ProfileErasure,
    report_on,
    samples_of,
)
from memory_es.operations.framework.call import Call, Owner
from memory_es.operations.framework.fields import (
    ID_FIELDS,
    STORABLE,
    STRICT,
    Id,
    InProfile,
    Request,
)
from memory_es.operations.framework.previews import Previewed
from memory_es.operations.framework.table import operation
from memory_es.operations.memory.messages import Targets as Ids
from memory_es.store.log.transaction import Origin, UnitOfWork
from memory_es.store.off_loop import Load, off_loop
from memory_es.store.queries import provenance, users


def _long_enough(text: str) -> str:
    if Phrase(text).is_too_short:
        raise ValueError("is too short: it would be found almost everywhere")
    return text


Text = Annotated[str, Field(max_length=MAX_MESSAGE_CHARS), STORABLE, AfterValidator(_long_enough)]


class Erase(Previewed, InProfile):
    model_config = STRICT
    from_headers = ID_FIELDS - {"session_id"}  # a target is never taken from a header

    message_ids: Ids | None = None
    session_ids: Annotated[list[Id], Field(min_length=1, max_length=100)] | None = None
    atom_ids: Ids | None = None
    text: Text | None = Field(
        None, description="Whatever holds these words, in any case, spacing and punctuation."
    )
    whole_user: StrictBool = Field(False, description="All of `user_id`, which must be given.")
    include_other_profiles: StrictBool = Field(
        False, description="With `whole_user`: erase the user in `other_profiles` too."
    )
    idempotency_key: Id | None = Field(None, description="Not kept: erasing twice does no harm.")

    _header_user: str | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _has_a_target(self, info: ValidationInfo) -> Self:
        if not (
            self.message_ids or self.session_ids or self.atom_ids or self.text or self.whole_user
        ):
            raise ValueError(
                "one of message_ids, session_ids, atom_ids, text and whole_user is required"
            )
        context = info.context or {}
        if self.whole_user and (not self.user_id or "user_id" in context.get("from_headers", ())):
            raise ValueError("whole_user needs user_id in the body")
        if self.include_other_profiles and not self.whole_user:
            raise ValueError("include_other_profiles needs whole_user")
        self._header_user = context.get("ids", {}).get("user_id")
        return self

    def profile_in(self, call: Call) -> Profile:
        """With `whole_user` the body's user is a target, so the header's names the profile."""
        if not (self.whole_user and self._header_user and call.team is None):
            return call.profile
        keys.bound("user_id", call.key.user, self._header_user)
        return Profile.of(call.instance, None, call.profile.agent, self._header_user)


@operation("erase", "admin")
async def erase(call: Call, request: Erase) -> ErasureReport:
    """Erase texts for good, with all that was derived from them, from the present and the past.

    `unjudged_scenes` hold typed lines of unknown origin, and `unjudged_files` lines that resemble
    what was erased: only a person can judge them. `source_message_ids` are the sources of
    `atom_ids`, which stay. So do the `similar_words` to a `text`. A dry run adds `samples`.
    `other_profiles` also know a `whole_user`; each that is included has its own `erasure`.
    """
    profile = request.profile_in(call)
    if request.text and call.key.user is not None and not profile.personal:
        raise Forbidden("text: it reaches all users of the profile, and this key is bound to one")
    here = Targets(
        call.user,
        request.message_ids or (),
        request.session_ids or (),
        request.atom_ids or (),
        PhraseSearch(Phrase(request.text)) if request.text else None,
        request.whole_user,
    )
    known = (await _profiles_of(call, call.user))[0] if request.whole_user else []
    others = [other for other in known if other != profile]
    included = others if request.include_other_profiles else []
    wanted = {profile: here} | dict.fromkeys(included, Targets(call.user, whole_user=True))
    outlines: dict[str, object] = {}

    def note(plan: Erasure) -> None:
        outlines[plan.scope.uow.head.profile.id] = plan.outline

    def confirm(plan: Erasure) -> None:
        note(plan)
        request.preview_of(profile, outlines)

    if request.expected_preview and not request.dry_run:
        for other in included:  # so that no profile is erased if a later one has changed
            await _erase_in(call, other, wanted[other], note, dry_run=True)
    reports: dict[Profile, ProfileErasure] = {}
    for each, targets in wanted.items():
        check = note if request.dry_run else confirm
        try:
            reports[each] = await _erase_in(call, each, targets, check, dry_run=request.dry_run)
        except Refusal as refusal:
            if reports and not request.dry_run:
                refusal.args = (f"erased in {', '.join(map(str, reports))}; in {each}: {refusal}",)
            raise
    listed = [cast(OtherProfile, _owner(other)) for other in others]
    for entry, other in zip(listed, included, strict=False):
        entry["erasure"] = reports[other]
    return {
        **reports[profile],
        "dry_run": request.dry_run,
        "preview": request.preview_of(profile, outlines),
        "other_profiles": listed,
    }


async def _erase_in(
    call: Call,
    profile: Profile,
    targets: Targets,
    check: Callable[[Erasure], None],
    *,
    dry_run: bool,
) -> ProfileErasure:
    mirror, reached = call.services.mirror, await _reached(call, profile, targets)
    found: dict[str, Any] = {}
    load = Load() if dry_run else None

    async def carry_out(uow: UnitOfWork) -> None:
        found["plan"] = plan = await erasure.plan(uow, call.key, targets)
        check(plan)
        if dry_run:
            found["samples"] = await samples_of(plan)
        else:
            await call.services.receipts.apply(plan, call.request_id)

    async def decide(uow: UnitOfWork) -> None:
        await uow.off_loop(carry_out, load)
        if not dry_run:
            call.services.erasures.tell(profile, targets)
            call.services.data_dir.drop_held(profile.id)

    async def commit() -> ErasureFilter:
        if search := targets.text:
            async with call.services.heavy_read():
                head = await call.store.head(profile)
                await off_loop(call.db, lambda db: search.advance(db, head), load)
        # No idempotency key: the fingerprint that goes with one would give the text away.
        origin = Origin(call.key.actor, call.request_id)
        found["events"] = await call.store.write(profile, origin, decide, alone=True)
        whole_user = targets.user if targets.whole_user else None
        found["filter"] = known = ErasureFilter(
            call.request_id, found["plan"].forbids, reached, whole_user
        )
        found["files"] = await asyncio.to_thread(files)
        return known

    def files() -> list[FileReview]:
        plan: Erasure = found["plan"]
        reviews = review(
            mirror.storage, profile, found["filter"], set(plan.texts), plan.may_concern
        )
        return list(reviews)

    def report() -> ProfileErasure:
        plan: Erasure = found["plan"]
        made = report_on(plan, found["files"], found["files"] if dry_run else files())
        made["event"] = next((r.number for r in found["events"] if r.event is plan.erased), None)
        if dry_run:
            made["samples"] = found["samples"]
        return made

    try:
        if dry_run:
            await mirror.import_edits(profile, reached)
            await commit()
        else:
            await mirror.erase(profile, commit, reached)
        return await asyncio.to_thread(report)
    except OSError as error:
        done = "the log is clean, but" if found.get("events") else "nothing was erased, since"
        raise Unavailable(f"{done} the files cannot be written: {error.strerror}") from None


async def _reached(call: Call, profile: Profile, targets: Targets) -> set[str] | None:
    """The audiences whose hand-edited files may hold the targets. None stands for all."""
    if targets.text:
        return None
    found = provenance.Provenance(call.db, profile)
    messages = await found.messages(user=call.key.user, ids=list(targets.messages))
    atoms = await found.atoms(user=call.key.user, ids=list(targets.atoms))
    return {TEAM, targets.user, *(row.user for row in messages), *(row.user for row in atoms)}


class FindUser(Request):
    model_config = STRICT

    user_id: Id


class UserProfiles(TypedDict):
    profiles: list[Owner]
    erased_in: int


@operation("erase/profiles", "admin")
async def profiles(call: Call, request: FindUser) -> UserProfiles:
    """The profiles of this instance that hold a user's texts. A personal one has no `team_id`.

    `erased_in` counts those in which only ids remain.
    """
    if not call.key.sees(request.user_id):
        raise Forbidden("user_id: this key is bound to another")
    found, erased_in = await _profiles_of(call, request.user_id)
    return {"profiles": list(map(_owner, found)), "erased_in": erased_in}


async def _profiles_of(call: Call, user: str) -> tuple[list[Profile], int]:
    ever = [
        p for p in await provenance.profiles_of(call.db, call.instance, user) if call.key.covers(p)
    ]
    left = [p for p in ever if not await users.is_erased(call.db, await call.store.head(p), user)]
    return left, len(ever) - len(left)


def _owner(profile: Profile) -> Owner:
    agent: Owner = {"agent_id": profile.agent}
    return agent if profile.personal else {"team_id": profile.team, **agent}
