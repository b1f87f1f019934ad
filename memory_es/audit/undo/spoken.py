"""Which versions of atoms came of certain messages, and of nothing else."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from memory_es.audit.echoes import Claims, drawn_from
from memory_es.audit.spoken_requests import spoken_requests
from memory_es.audit.undo.atoms import AtomUndo
from memory_es.domain.atoms import Atom
from memory_es.domain.messages import Message
from memory_es.domain.validity import says_the_same
from memory_es.store.log.transaction import UnitOfWork
from memory_es.store.queries import messages
from memory_es.store.queries.provenance import MessageRow, Provenance


async def versions(
    uow: UnitOfWork, undo: AtomUndo, said: Sequence[MessageRow], present: Mapping[str, bool]
) -> set[tuple[str, int]]:
    """The versions to take back. An atom that rests on other messages too stays, and is listed.

    `present` says of each message that the undo changes whether it will be there.
    """
    provenance, ids = Provenance(uow.db, uow.head.profile), {row.id for row in said}
    citing = {row.id for row in await provenance.atoms(citing=ids)}
    superseded = await provenance.atoms(successors=citing)
    await undo.load([*citing, *(row.id for row in superseded)])
    sources = {id: _sources(undo, id) for id in undo.histories}
    inherited = defaultdict[str | None, set[str]](set)
    for row in superseded:
        inherited[row.successor] |= sources.get(row.id, set())
    others = {message for id in citing & sources.keys() for message in sources[id]} - ids
    found = await messages.ever_among(uow.db, uow.head.profile, others, content=False)
    standing = _standing(found, present)

    taken, spared = set[tuple[str, int]](), set[tuple[str, int]]()
    for id in sorted(citing & sources.keys()):
        first, *_ = steps = undo.histories[id]
        own = sources[id] - inherited[id] or sources[id]
        if first.atom and not ids.isdisjoint(first.atom.messages):
            (taken if own.isdisjoint(standing) else spared).add((id, first.number))
        for old, new in pairwise(steps):  # a repeat may have lengthened or shared it
            added = old.atom and new.atom and {*new.atom.messages} - {*old.atom.messages}
            if added and added <= ids:
                taken.add((id, new.number))
    unmade = {id for id, number in taken if number == undo.histories[id][0].number}
    taken |= {(row.id, row.number) for row in superseded if undo.heir(row.id) in unmade}
    for id, number in sorted(spared):
        if undo.histories[id][-1].atom:
            undo.leave(id, "other_sources", number)
    return taken | await _asked_for(uow, undo, said)


def _standing(found: Iterable[tuple[Message, bool]], present: Mapping[str, bool]) -> set[str]:
    """The agent's own words bear nothing out: it asked the question, or repeated the lie."""
    return {m.id for m, live in found if m.role == "user" and present.get(m.id, live)}


def _sources(undo: AtomUndo, id: str) -> set[str]:
    return {message for step in undo.histories[id] if step.atom for message in step.atom.messages}


async def _asked_for(
    uow: UnitOfWork, undo: AtomUndo, said: Sequence[MessageRow]
) -> set[tuple[str, int]]:
    """What they had forgotten or kept from the team stays so if others may have asked for it."""
    ids, taken = {row.id for row in said}, set[tuple[str, int]]()
    for number, changed, asking in await spoken_requests(uow.db, uow.head.profile, said):
        if asking <= ids:
            taken |= {(id, number) for id in changed}
            continue
        await undo.load(changed)
        for id in filter(undo.histories.get, changed):
            if not _sources(undo, id) & asking:
                undo.leave(id, "other_sources", number)
    return taken


async def echoed(
    uow: UnitOfWork, undo: AtomUndo, text_ids: Iterable[int], present: Mapping[str, bool]
) -> list[tuple[str, int]]:
    """The atoms that rest on the agent's echo of these texts. If a user bears one out, it stays."""
    db, profile = uow.db, uow.head.profile
    if not (claims := await Claims.read(db, profile, text_ids)):
        return []
    echoes = await claims.echoes(id for id in await claims.cited_replies() if present.get(id, True))
    drawn = await drawn_from(db, profile, echoes)
    await undo.load(firsts := {row.id: row.number for row in drawn if not row.version})
    sources = {id: _sources(undo, id) for id in sorted(firsts.keys() & undo.histories.keys())}
    found = await messages.ever_among(db, profile, set[str]().union(*sources.values()))
    said, standing, taken = {m.id: m for m, _ in found}, _standing(found, present), []
    for id, own in sources.items():
        first, *_ = steps = undo.histories[id]
        echo = min((said[m].text_id for m in own & echoes.keys()), default=0)
        if not any(_bears_out(said[m], first.atom, echo) for m in own & standing):
            taken.append((id, first.number))
        elif steps[-1].atom:
            undo.leave(id, "other_sources", first.number)
    return taken


def _bears_out(message: Message, atom: Atom | None, echo: int) -> bool:
    """What follows an echo may confirm it. The question that it answered does not."""
    states_it = atom and says_the_same(message.content, atom.content)
    return message.text_id > echo or bool(states_it and message.content.strip()[-1] not in "?？")
