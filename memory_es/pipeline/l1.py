"""L1: from unread messages to atoms."""

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from msgspec.structs import replace

from memory_es.domain import atoms
from memory_es.domain.atoms import Atom
from memory_es.domain.errors import Conflict
from memory_es.domain.events import Progress, RunCompleted
from memory_es.domain.masking import mask
from memory_es.domain.messages import MAX_MESSAGE_CHARS, Message
from memory_es.domain.text import one_line, storable
from memory_es.domain.times import epoch_ms
from memory_es.pipeline.extractor import Extractor, Fact
from memory_es.pipeline.repeats import gist, stated_by
from memory_es.pipeline.run import Commit, Run, Unusable
from memory_es.store import atoms as stored_atoms
from memory_es.store import backlog
from memory_es.store.transaction import Change


async def work(run: Run, extractor: Extractor) -> Commit | None:
    db, profile, limits = run.store.db, run.head.profile, extractor.limits
    due_by = run.store.clock() if run.scheduled else None
    sessions = await backlog.sessions(
        db, run.rules, profile, limits.sessions, due_by=due_by, **run.scope
    )
    if not sessions:
        return None
    unread = await backlog.unread(db, profile, sessions, max(1, limits.messages // len(sessions)))
    progress = _progress(sessions, unread)

    by_user = defaultdict(list)
    for message in unread:
        if message.content.strip():
            by_user[message.user].append(replace(message, content=mask(message.content)))
    facts = []
    for user, messages in by_user.items():
        proposed = await extractor.extract(run, messages)
        facts += await _new_facts(run, user, proposed, {message.id for message in messages})
    sources = {message.id: message for message in unread}

    async def commit(change: Change) -> RunCompleted:
        new = [_atom(fact, sources, change.now) for fact in facts]
        successors = {
            old.id: atom.id for fact, atom in zip(facts, new, strict=True) for old in fact.replaces
        }
        replaced = list({old.id: old for fact in facts for old in fact.replaces}.values())
        await _check_unchanged(change, replaced)
        atoms.write(change, new)
        atoms.remove(change, replaced, successors)
        more = len(sessions) == limits.sessions or any(p.cursor < p.goal for p in progress)
        return RunCompleted(run.id, "l1", inputs=tuple(sources), sessions=progress, more=more)

    return commit


def _progress(sessions: Sequence[backlog.Session], read: Sequence[Message]) -> tuple[Progress, ...]:
    by_session = defaultdict(list)
    for message in read:
        by_session[message.user, message.session].append(message)
    progress = []
    for session in sessions:
        messages = by_session[session.user, session.session]
        turns = sum(message.role == "user" for message in messages)
        cursor = messages[-1].text_id if messages else session.goal
        progress.append(Progress(session.user, session.session, cursor, turns, session.goal))
    return tuple(progress)


async def _new_facts(run: Run, user: str, proposed: list[Fact], shown: set[str]) -> list[Fact]:
    """The facts, checked and cleaned, less those that the user has stated before."""
    facts = [_checked(fact, user, shown) for fact in proposed]
    if not (facts and run.settings.extraction.enable_dedup):
        return facts
    stated, new = await stated_by(run, user), dict[bytes, Fact]()
    for fact in facts:
        key = gist(fact.content)
        if earlier := new.get(key):
            messages = tuple(dict.fromkeys(earlier.messages + fact.messages))
            new[key] = earlier._replace(
                messages=messages, replaces=earlier.replaces + fact.replaces
            )
        elif fact.replaces or key not in stated:
            new[key] = fact
    return list(new.values())


def _checked(fact: Fact, user: str, shown: set[str]) -> Fact:
    content = mask(storable(fact.content)).strip()
    if not content or len(content) > MAX_MESSAGE_CHARS:
        raise Unusable("a fact is empty or too long")
    if not fact.messages or not shown.issuperset(fact.messages):
        raise Unusable("a fact must cite messages that the run was given")
    if any(old.user != user for old in fact.replaces):
        raise Unusable("a fact may only replace atoms of the same user")
    return fact._replace(content=content, background=one_line(mask(storable(fact.background))))


def _atom(fact: Fact, sources: Mapping[str, Message], now: datetime) -> Atom:
    newest = max((sources[id] for id in fact.messages), key=lambda message: message.said_at)
    inherited = [id for old in fact.replaces for id in old.messages]  # its words may come from them
    return Atom(
        id=f"m_{epoch_ms(now)}_{secrets.token_hex(6)}",
        user=newest.user,
        version=0,
        type=fact.type,
        priority=max(atoms.ABSOLUTE, min(fact.priority, 100)),
        content=fact.content,
        background=fact.background,
        messages=tuple(dict.fromkeys([*fact.messages, *inherited])),
        session=newest.session,
        task=newest.task,
        said_at=newest.said_at,
        created_at=now,
        updated_at=now,
    )


async def _check_unchanged(change: Change, replaced: Sequence[Atom]) -> None:
    if replaced:
        head, ids = change.head, [atom.id for atom in replaced]
        current = await stored_atoms.find(change.db, head.profile, head.number, ids=ids)
        if {(a.id, a.version) for a in current} != {(a.id, a.version) for a in replaced}:
            raise Conflict("an atom was changed during the run")
