"""Applying one user's new statements to the atoms of a run."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, groupby, islice
from typing import NamedTuple

from memory_es.domain import metadata
from memory_es.domain.atom_editor import AtomEditor
from memory_es.domain.atoms import Atom
from memory_es.domain.forgetting import asks_to_forget, requests_in, without_requests
from memory_es.domain.messages import Message
from memory_es.pipeline.builtin import lists, prose
from memory_es.pipeline.builtin.changes import endings
from memory_es.pipeline.builtin.changes.candidates import MAX_CANDIDATES, Candidates, other_words
from memory_es.pipeline.builtin.changes.expiry import expiry
from memory_es.pipeline.builtin.changes.forgotten import forgotten, lifts_a_rule, named_by
from memory_es.pipeline.builtin.changes.reading import Reading, read
from memory_es.pipeline.throttle import Throttle
from memory_es.search.hits import Likeness, similar_to_each
from memory_es.search.indexes import IndexCache
from memory_es.settings import Settings
from memory_es.store.cache import OVERHEAD, Cache
from memory_es.store.log.heads import Head

MAX_OF_TEAMMATES = 500  # of their atoms in this run, the newest
MAX_FORGOTTEN = 40  # by one request
MAX_REQUESTS = 5  # in one message
SEARCHED_AT_ONCE = 50


class NewStatement(NamedTuple):
    atom: Atom
    reading: Reading
    until: datetime | None  # when it ends by itself
    stored: list[Atom]  # those like it


class Judgement(NamedTuple):
    until: datetime | None  # when the statement ends by itself
    ended: list[Atom]  # what it ends, if the audiences allow
    same: list[Atom]  # what it only says again
    related: list[Atom]


class Reconciliation:
    def __init__(
        self,
        settings: Settings,
        indexes: IndexCache,
        cache: Cache,
        head: Head,
        editor: AtomEditor,
        user: str,
    ) -> None:
        self._settings, self._indexes, self._head = settings.extraction, indexes, head
        self._cache, self._editor, self._user = cache, editor, user
        self._throttle = Throttle()
        self._in_run: dict[str, Atom] = {}
        self._candidates = Candidates()
        self._readings: dict[str, Reading] = {}  # of one batch, as the cache is slower to ask

    async def apply(
        self, earlier: Sequence[Message], messages: Sequence[Message], new: Sequence[Atom]
    ) -> None:
        of_teammates = [a for a in self._editor.new if a.shared and a.user != self._user]
        for atom in of_teammates[-MAX_OF_TEAMMATES:]:
            self._hold(atom)
            await self._throttle()
        for batch in _batches(sorted(new, key=lambda atom: atom.said_at)):
            self._readings.clear()
            statements = await self._prepared([a for a in batch if not asks_to_forget(a.content)])
            for atom in batch:
                if atom.id in statements:
                    self._take_in(statements[atom.id])
                else:
                    self._editor.forget(atom, self._user)  # the request is no fact
                await self._throttle()
        previous: dict[str, Message] = {}
        for message in (*earlier, *messages):
            if message.role == "user":
                if asks_to_forget(message.content) and message in messages:
                    await self._forget(message, previous.get(message.session))
                previous[message.session] = message

    async def judge(self, atom: Atom) -> Judgement:
        """It changes nothing, so it also serves for a statement that no run has read."""
        return self._judge((await self._prepared([atom]))[atom.id])

    async def _prepared(self, atoms: Sequence[Atom]) -> dict[str, NewStatement]:
        """They have the same metadata, so that the stored atoms are searched for all at once."""
        statements, asked = {}, list[tuple[NewStatement, Likeness]]()
        for atom in atoms:
            reading = self._read(atom.content)
            until = expiry(reading, atom.said_locally(self._settings.time_zone))
            wider = other_words(reading) if endings.looks_like_change(reading) and not until else ""
            statements[atom.id] = own = NewStatement(atom, reading, until, [])
            asked += [(own, s) for s in _searches(atom.content, wider, MAX_CANDIDATES, atom.start)]
            await self._throttle()
        where = metadata.filter_for(atoms[0].metadata) if atoms else None
        found = await self._search([search for _, search in asked], where)
        for (statement, _), stored in zip(asked, found, strict=True):
            statement.stored.extend(stored)
        return statements

    def _judge(self, statement: NewStatement) -> Judgement:
        atom, reading, until, stored = statement
        found = self._latest([*self._like(reading, MAX_CANDIDATES), *stored])
        found = [old for old in found if old.metadata == atom.metadata]
        start, same, rivals = atom.start, list[Atom](), list[Atom]()
        for old in found:
            if old.holds_at(start):
                (same if self._is_rewording(statement, old) else rivals).append(old)
        # What holds already has been weighed against all that was said before it.
        again = next((old for old in same if old.shared == atom.shared), None)
        is_news = not again or any(old.said_at > again.said_at for old in rivals)
        ended = self._ended(atom, rivals) if is_news and not until else []
        return Judgement(until and max(until, start), ended, same, found)

    def _take_in(self, statement: NewStatement) -> None:
        atom, (until, ended, same, found) = statement.atom, self._judge(statement)
        if until:
            self._editor.limit(atom, until)
        self._end(ended, atom)
        if self._settings.enable_dedup and any(self._editor.repeat(old, atom) for old in same):
            return
        self._hold(atom)
        for later in found:  # a teammate's messages may have been read first, though said later
            if later.start > atom.start and later.shared and not later.valid_until:
                rivals = self._latest(self._like(self._read(later.content), MAX_CANDIDATES))
                olds = [old for old in rivals if old.holds_at(later.start)]
                self._end(self._ended(later, olds), later)

    def _is_rewording(self, statement: NewStatement, old: Atom) -> bool:
        atom, new, until, _ = statement
        if not endings.is_rewording(new, self._read(old.content)) or _speaker(old) != _speaker(
            atom
        ):
            return False
        is_dated = until or "past" in new.marks or any(word.entry.period for word in new.words)
        return not is_dated or old.said_at.date() == atom.said_at.date()

    def _ended(self, atom: Atom, olds: Iterable[Atom]) -> list[Atom]:
        """Those that it may not end still compete, lest it end the next best thing instead."""
        reading = self._read(atom.content)
        rivals = [old for old in olds if old.messages[-1:] != atom.messages[-1:]]
        readings = [self._read(old.content) for old in rivals]
        return [
            rivals[at]
            for at in endings.ended_by(reading, readings)
            if _speaker(rivals[at]) == _speaker(atom)
            or endings.speaks_for(reading, readings[at], rivals[at].user)
        ]

    def _end(self, olds: Iterable[Atom], by: Atom) -> None:
        for old in olds:
            if self._editor.end(old, by):
                self._candidates.remove(old.id)

    async def _forget(self, message: Message, previous: Message | None) -> None:
        _, text = prose.spoken_part(message.content)
        own = "\n".join(sentence.text for each in lists.paragraphs(text) for sentence in each)
        for request in list(requests_in(own))[:MAX_REQUESTS]:
            subject = read(request.subject, like=request.sentence)
            if lifts_a_rule(read(without_requests(request.sentence))):  # the rest is the news
                subject = read(request.subject.partition(",")[0], like=request.sentence)
            if named_by(subject):
                found = await self._said_by(message, request.subject, other_words(subject))
                meant = [
                    found[at] for at in forgotten(subject, [self._read(a.content) for a in found])
                ]
            else:  # "forget that": what this message says, or else the one before it
                found = await self._said_by(message, previous.content if previous else "", "")
                meant = [atom for atom in found if message.id in atom.messages]
                meant = meant or [a for a in found if previous and previous.id in a.messages]
            for atom in meant:
                if not (message.id in atom.messages and lifts_a_rule(self._read(atom.content))):
                    self._editor.forget(atom, self._user)

    async def _said_by(self, message: Message, text: str, wider: str) -> list[Atom]:
        """The user's atoms like the text, up to this message, and also those that have ended."""
        stored = await self._search(_searches(text, wider, MAX_FORGOTTEN, None), None)
        like = self._like(read(text), MAX_FORGOTTEN)
        found = self._latest(chain(like, *stored, self._in_run.values()))
        return [a for a in found if a.user == self._user and a.start <= message.said_at]

    async def _search(self, asked: Sequence[Likeness], where: str | None) -> list[list[Atom]]:
        indexes, head = self._indexes, self._head
        return await similar_to_each(indexes, head, self._user, asked, where) if asked else []

    def _like(self, reading: Reading, limit: int) -> list[Atom]:
        return [self._in_run[id] for id in self._candidates.like(reading, limit)]

    def _latest(self, atoms: Iterable[Atom]) -> list[Atom]:
        return list({a.id: a for a in map(self._editor.latest, atoms) if a}.values())

    def _hold(self, atom: Atom) -> None:
        self._in_run[atom.id] = atom
        self._candidates.add(atom.id, self._read(atom.content))

    def _read(self, text: str) -> Reading:
        """An atom is a candidate in many runs, so its reading is kept."""
        if reading := self._readings.get(text):
            return reading
        key = (self._head.profile.id, self._head.generation, "reading", text)
        if not (reading := self._cache.get(key)):
            reading = read(text)
            self._cache.put(key, reading, OVERHEAD * (12 + len(reading.words)) + len(text))
        self._readings[text] = reading
        return reading


def _batches(atoms: Iterable[Atom]) -> Iterator[list[Atom]]:
    for _, alike in groupby(atoms, key=lambda atom: atom.metadata):
        while batch := list(islice(alike, SEARCHED_AT_ONCE)):
            yield batch


def _searches(text: str, wider: str, limit: int, at: datetime | None) -> list[Likeness]:
    """For atoms with its words, and a few with other words for its matter."""
    return [Likeness(query, n, at) for query, n in ((text, limit), (wider, limit // 2)) if query]


def _speaker(atom: Atom) -> tuple[str, str]:
    """A message may start with the name of who speaks, which becomes the background."""
    return atom.user, atom.background
