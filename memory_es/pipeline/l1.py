"""L1: from unread messages to atoms, and what those end or repeat."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import cast

from msgspec.structs import replace

from memory_es.domain import atoms, metadata
from memory_es.domain.atom_editor import AtomEditor
from memory_es.domain.atoms import Atom
from memory_es.domain.errors import Conflict
from memory_es.domain.events import MessagesDeleted, RunCompleted
from memory_es.domain.masking import mask
from memory_es.domain.messages import MAX_MESSAGE_CHARS, Message
from memory_es.domain.profile import DEFAULT
from memory_es.domain.text import one_line, storable
from memory_es.domain.times import epoch_ms
from memory_es.pipeline import bounds, sharing
from memory_es.pipeline.batches import next_batch
from memory_es.pipeline.duplicates import merge_repeats
from memory_es.pipeline.extractor import Extractor, Fact
from memory_es.pipeline.reextraction import Reextraction
from memory_es.pipeline.run import Commit, InvalidOutput, Run
from memory_es.pipeline.throttle import map_throttled
from memory_es.store.log.transaction import UnitOfWork
from memory_es.store.queries import atoms as stored_atoms
from memory_es.store.queries import backlog, log, queue

EARLIER_FOR_SHARING = 4 * sharing.NEIGHBOURS  # messages, the assistant's among them


async def work(run: Run, extractor: Extractor) -> Commit | None:
    if (batch := await next_batch(run, extractor.limits)) is None:
        return None
    by_user, editor, left = defaultdict(list), AtomEditor(), set[str]()
    for message in await map_throttled(_masked, [] if batch.selection.parked else batch.messages):
        if message.content.strip():
            by_user[message.user].append(message)
    for messages in by_user.values():
        share = bounds.ATOM_BYTES * len(messages) / len(batch.messages)
        left |= await _extract(run, extractor, editor, messages, share, again=batch.queued)
    batch = batch.without(left)
    selection = batch.selection
    await sharing.reopen_ended(run.store.db, run.head, editor)

    async def commit(uow: UnitOfWork) -> RunCompleted:
        await _check_unchanged(run, uow, editor)
        editor.commit(uow)
        done = selection.taken if batch.queued else ()
        waiting = await queue.update(uow, "l1", done=done, parked=selection.parked)
        return RunCompleted(
            run.id,
            "l1",
            inputs=selection.taken,
            sessions=batch.progress,
            more=batch.more or bool(waiting and not run.scope),
            suspects=selection.suspects,
        )

    return commit


def _masked(message: Message) -> Message:
    return replace(message, content=mask(message.content))


async def _extract(
    run: Run,
    extractor: Extractor,
    editor: AtomEditor,
    messages: list[Message],
    share: float,
    *,
    again: bool,
) -> set[str]:
    """Take in one user's messages, but for those whose facts exceed the `share` of bytes.

    Returns the ids of those. With `again`, a run may have read the messages before.
    """
    user, earlier = messages[0].user, []
    suspects = run.head.state.l1.suspects
    # A message that has failed on its own must not be parked for a fault of its context.
    is_suspect = suspects and suspects.strikes and suspects.first == messages[0].id
    if (wanted := extractor.limits.earlier) and not is_suspect:
        earlier = await _before_each_session(run, messages, wanted)
    confidential = await _keep_confidence(run, editor, messages)
    redo = await Reextraction.of(run, messages, earlier) if again else None
    if redo:
        messages, earlier = redo.allowed(messages), redo.allowed(earlier)
        run.scratch.previous_atoms = {atom.id for atom in redo.previous_atoms}
    if not messages:
        return set()
    run.scratch.earlier = await map_throttled(_masked, earlier)
    run.scratch.confidential = confidential
    shown = {message.id: message for message in [*earlier, *messages]}
    proposed = await extractor.extract(run, messages)
    messages, left = _split(messages, proposed, share)
    proposed = [fact for fact in proposed if left.isdisjoint(fact.messages)]
    facts = await map_throttled(lambda fact: _checked(fact, user, shown), proposed)
    facts = await redo.supersede(facts) if redo else facts
    new = await map_throttled(lambda fact: _atom(run, fact, shown, confidential), facts)
    for fact, atom in zip(facts, new, strict=True):
        editor.add(atom)
        for old in fact.replaces:
            editor.supersede(old, atom)
    run.scratch.notes = {atom.id: fact.note for fact, atom in zip(facts, new, strict=True)}
    await extractor.reconcile(run, editor, messages, new)
    # Only now, since a fact that was ended meanwhile is not repeated, but holds again.
    if run.settings.extraction.enable_dedup:
        await merge_repeats(run, editor, [atom for atom in new if editor.latest(atom)])
    return left


def _split(
    messages: list[Message], facts: Sequence[Fact], share: float
) -> tuple[list[Message], set[str]]:
    """The first messages, whose facts fit, and the ids of the others."""
    positions, sizes = {m.id: n for n, m in enumerate(messages)}, [0] * len(messages)
    for fact in facts:
        last = max([positions.get(id, 0) for id in fact.messages], default=0)
        texts = (fact.content, fact.background, messages[last].metadata)
        sizes[last] += bounds.OVERHEAD + bounds.size_of(*texts)
    count = bounds.fitting(sizes, share)
    return messages[:count], {message.id for message in messages[count:]}


async def _before_each_session(run: Run, messages: Sequence[Message], limit: int) -> list[Message]:
    firsts = {message.session: message for message in reversed(messages)}.values()
    db, profile = run.store.db, run.head.profile
    return [m for first in firsts for m in await backlog.before(db, profile, first, limit)]


async def _keep_confidence(run: Run, editor: AtomEditor, messages: Sequence[Message]) -> set[str]:
    """The messages whose facts are not to be shared. What came of earlier ones is taken back."""
    db, head = run.store.db, run.head
    if head.state.sharing != "team" or messages[0].user == DEFAULT:
        return set()
    earlier = await _before_each_session(run, messages, EARLIER_FOR_SHARING)
    ids = sharing.confidential([*earlier, *messages])
    if read := [message.id for message in earlier if message.id in ids]:
        for atom in await stored_atoms.find(
            db, head.profile, head.number, citing=read, shared=True
        ):
            editor.narrow(atom)
    return ids


def _checked(fact: Fact, user: str, shown: Collection[str]) -> Fact:
    content = mask(storable(fact.content)).strip()
    if not content or len(content) > MAX_MESSAGE_CHARS:
        raise InvalidOutput("a fact is empty or too long")
    if not fact.messages or any(id not in shown for id in fact.messages):
        raise InvalidOutput("a fact must cite messages that the run was given")
    if any(old.user != user for old in fact.replaces):
        raise InvalidOutput("a fact may only replace atoms of the same user")
    return fact._replace(content=content, background=one_line(mask(storable(fact.background))))


def _atom(run: Run, fact: Fact, shown: Mapping[str, Message], confidential: set[str]) -> Atom:
    sources = [shown[id] for id in fact.messages]
    newest = max(sources, key=lambda message: message.said_at)
    # The words of what it replaces may be in it, so it inherits their sources and their privacy.
    inherited = [id for old in fact.replaces for id in old.messages]
    is_personal = fact.personal or not confidential.isdisjoint(fact.messages)
    requested = sharing.requested_for(sources, is_personal=is_personal)
    said = min(message.text_id for message in sources)
    shared = sharing.is_shared(
        run.head.profile, run.head.state, fact.content, newest.user, requested, said
    )
    if any(not old.shared and (old.requested or old.user != DEFAULT) for old in fact.replaces):
        shared, requested = False, next(filter(None, (a.requested for a in fact.replaces)), None)
    is_period = fact.valid_until and fact.valid_until > (fact.valid_from or newest.said_at)
    labels = [(metadata.inherited(m.metadata), m.said_at) for m in sources]
    return Atom(
        id=f"m_{epoch_ms(run.now)}_{secrets.token_hex(6)}",
        user=newest.user,
        version=0,
        type=fact.type,
        priority=max(atoms.ABSOLUTE, min(fact.priority, 100)),
        content=fact.content,
        # A background describes the whole conversation, which teammates may not see.
        background="" if shared and newest.user != DEFAULT else fact.background,
        messages=tuple(dict.fromkeys([*fact.messages, *inherited])),
        session=newest.session,
        task=newest.task,
        said_at=max([newest.said_at, *(old.said_at for old in fact.replaces)]),
        created_at=run.now,
        updated_at=run.now,
        utc_offset=newest.utc_offset,
        shared=shared,
        requested=requested,
        valid_from=fact.valid_from,
        valid_until=fact.valid_until if is_period else None,
        end_reason="period" if is_period else None,
        metadata=max(labels, key=lambda each: (bool(each[0]), each[1]))[0],
    )


async def _check_unchanged(run: Run, uow: UnitOfWork, editor: AtomEditor) -> None:
    before, head = run.head.state, uow.head
    if (before.sharing, before.shared_after) != (uow.state.sharing, uow.state.shared_after):
        raise Conflict("the profile's sharing was changed during the run")
    if read := editor.read:
        current = await stored_atoms.among(uow.db, head.profile, head.number, [a.id for a in read])
        if {(a.id, a.version) for a in current} != {(a.id, a.version) for a in read}:
            raise Conflict("an atom was changed during the run")
    if editor.new and head.number > run.head.number + 1:
        deletions = log.pages(
            uow.db, head.profile, run.head.number, head.number, types=[MessagesDeleted.type]
        )
        cited = {id for atom in editor.new for id in atom.messages}
        async for page in deletions:
            if any(not cited.isdisjoint(cast(MessagesDeleted, r.event).ids) for r in page):
                raise Conflict("a message was deleted during the run")
