"""Extracting facts from messages that were processed before.

New facts replace the atoms that came from the same messages. A person's decision is kept: a message
is skipped if an atom from it was deleted, corrected or undone, since a paraphrase of that atom
could not be told from a new fact.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Self

from memory_es.domain.atoms import Atom
from memory_es.domain.messages import Message
from memory_es.pipeline.extractor import Fact
from memory_es.pipeline.inputs import live_atoms
from memory_es.pipeline.run import Run
from memory_es.pipeline.throttle import map_throttled
from memory_es.search.fingerprints import normalize
from memory_es.store.queries import backlog

MIN_DISTINCTIVE_BYTES = 12  # a shorter text may occur in a message by chance


@dataclass
class Reextraction:
    run: Run
    user: str
    excluded_messages: set[str]
    previous_atoms: list[Atom]  # live atoms that were extracted from these messages before

    @classmethod
    async def of(cls, run: Run, messages: Sequence[Message], earlier: Sequence[Message]) -> Self:
        """An atom cites only the first message that stated it, so repeats are matched by text."""
        db, profile, user = run.store.db, run.head.profile, messages[0].user
        normalised = await map_throttled(
            lambda m: (m.id, normalize(m.content)), [*earlier, *messages]
        )
        said, excluded = dict(normalised), set[str]()
        async for sources, texts in backlog.overruled(db, profile, user):
            excluded |= sources & said.keys()
            excluded |= await asyncio.to_thread(_repeating, said, texts)
        ids = await backlog.drawn_from(
            db, profile, [m.id for m in messages if m.id not in excluded]
        )
        return cls(run, user, excluded, list((await live_atoms(run, ids)).values()))

    def allowed(self, messages: Sequence[Message]) -> list[Message]:
        """The messages that may be extracted again."""
        return [message for message in messages if message.id not in self.excluded_messages]

    async def supersede(self, proposed: Sequence[Fact]) -> list[Fact]:
        """The new facts, each marked with the previous atoms that it replaces.

        A previous atom is kept if it was proposed again, or if its messages gave no new fact.
        """
        restated = set(await map_throttled(lambda fact: normalize(fact.content), proposed))
        rejected = set[str]()
        async for _, texts in backlog.overruled(
            self.run.store.db, self.run.head.profile, self.user
        ):
            rejected |= restated.intersection(await map_throttled(normalize, texts))
        return await asyncio.to_thread(self._superseding, proposed, restated, rejected)

    def _superseding(
        self, proposed: Sequence[Fact], restated: set[str], rejected: set[str]
    ) -> list[Fact]:
        known = rejected | {normalize(atom.content) for atom in self.previous_atoms}
        facts = [fact for fact in proposed if normalize(fact.content) not in known]
        by_message = defaultdict(list)
        for position, fact in enumerate(facts):
            for id in fact.messages:
                by_message[id].append(position)
        for atom in self.previous_atoms:
            successors = [position for id in atom.messages for position in by_message[id]]
            if successors and normalize(atom.content) not in restated:
                _, position = max(
                    (_similarity(atom, facts[position]), position) for position in successors
                )
                facts[position] = facts[position]._replace(
                    replaces=(*facts[position].replaces, atom)
                )
        return facts


def _repeating(said: Mapping[str, str], texts: Sequence[str]) -> set[str]:
    distinctive = [t for t in map(normalize, texts) if len(t.encode()) >= MIN_DISTINCTIVE_BYTES]
    return {id for id, message in said.items() if any(map(message.__contains__, distinctive))}


def _similarity(atom: Atom, fact: Fact) -> float:
    return SequenceMatcher(None, atom.content[:300], fact.content[:300]).ratio()
