"""What holds now, and which sentences of a message no longer do.

A statement is *current* while its atom holds, and *outdated* once that has ended: a prompt may then
show it as history. What a person has deleted, corrected or had forgotten is *withdrawn*, and is in
no prompt at all. Each follows from the atoms alone, so it counts at once, without a run.
"""

import re
from bisect import bisect_right, insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import chain, islice
from typing import Literal, NamedTuple

from msgspec import Struct

from memory_es.domain.messages import Message
from memory_es.domain.metadata import inherited

Standing = Literal["current", "outdated", "withdrawn"]
Clause = tuple[tuple[int, int], frozenset[str]]  # its place, and its words

ECHO_WINDOW = timedelta(minutes=5)  # an answer that comes so soon may repeat what was said
SOURCE_SHARE = 0.5  # of the words of a clause or a statement, in a message that it came from
OTHER_SHARE = 0.75  # in any other message
STEM_CHARS = 5

_CLAUSE = re.compile(
    r"(?>(?:[^\n.!?;。！？；,，]|\.(?!\s|$)|,(?!\s+(?:and|but|so|also)\s))+)[.!?;。！？；,，]*\s*"
)
_WORD = re.compile(r"[^\W_\u0e00-\u0e7f\u3040-\u9fff]+")
_PAIR = re.compile(r"(?=([\u0e00-\u0e7f\u3040-\u9fff]{2}))")  # in a script without spaces
_COMMON = frozenset(
    "a an and are as at be but by for has have i in is it its m me my of on or our s so that the "  # noqa: SIM905
    "their they this to user was we were will with you your".split()
)


class AtomStatus(Struct, frozen=True):
    """What lines and messages need to know of an atom's history."""

    id: str
    user: str
    shared: bool
    was_shared: bool  # in any version
    is_requested: bool  # its audience was asked for
    change: str  # the last: written, imported, removed or expired
    successor: str | None
    valid_from: datetime | None
    valid_until: datetime | None
    since: tuple[int, ...]  # the events that wrote its versions
    wordings: tuple[int, ...]  # their text ids

    @property
    def is_deleted(self) -> bool:
        return self.change == "removed" and self.successor is None

    def wording_at(self, number: int) -> int:
        return self.wordings[max(0, bisect_right(self.since, number) - 1)]

    def was_reworded_since(self, number: int) -> bool:
        return self.wording_at(number) != self.wordings[-1]

    def standing(self, at: datetime, drawn_at: int) -> Standing:
        """Of something that was drawn from this atom in the event `drawn_at`."""
        if self.is_deleted or self.was_reworded_since(drawn_at):
            return "withdrawn"
        has_ended = self.successor or (self.valid_until and self.valid_until <= at)
        return "outdated" if has_ended or (self.valid_from and at < self.valid_from) else "current"


class Wording(Struct, frozen=True, cache_hash=True):
    """One wording of an atom, and where it was said."""

    atom: str
    text: str
    messages: tuple[str, ...]
    session: str
    said_at: datetime
    valid_from: datetime
    valid_until: datetime | None
    withdrawn_at: datetime | None  # when it was deleted or corrected
    metadata: str = ""
    forged_at: datetime | None = None  # when it came, if it went with all that its source did

    def standing(self, at: datetime) -> Standing:
        if self.withdrawn_at:
            return "withdrawn"
        holds = self.valid_from <= at and not (self.valid_until and self.valid_until <= at)
        return "current" if holds else "outdated"


class Span(NamedTuple):
    """A part of a message that is not current."""

    start: int
    end: int
    standing: Standing
    statement: Wording


def words(text: str) -> frozenset[str]:
    found = [word[:STEM_CHARS] for word in _WORD.findall(text.casefold()) if word not in _COMMON]
    return frozenset(found if text.isascii() else found + _PAIR.findall(text))


def clauses_of(text: str) -> list[Clause]:
    """For a caller of `PastStatements.spans` that judges the same text again and again."""
    return [(found.span(), words(found[0])) for found in _CLAUSE.finditer(text)]


def says_the_same(text: str, statement: str) -> bool:
    wanted = words(statement)
    return len(words(text) & wanted) >= max(2, OTHER_SHARE * len(wanted))


class PastStatements:
    """A user's statements that have ended, will end, or were withdrawn."""

    def __init__(self) -> None:
        self._by_atom: dict[str, list[Wording]] = {}
        self._by_message = defaultdict[str, dict[Wording, None]](dict)
        self._by_word = defaultdict[str, dict[Wording, None]](dict)  # ordered, so samples repeat
        self._words: dict[Wording, frozenset[str]] = {}
        self._version, self._bounds = object(), list[datetime]()

    def __len__(self) -> int:
        return len(self._words)

    def update(self, atoms: Iterable[str], statements: Iterable[Wording]) -> None:
        """`statements` are all that these atoms now have."""
        atoms, statements = list(atoms), list(dict.fromkeys(statements))
        if set(statements) == {s for atom in atoms for s in self._by_atom.get(atom, ())}:
            return
        self._version = object()
        for old in [s for atom in atoms for s in self._by_atom.pop(atom, ())]:
            for held in self._places(old):
                held.pop(old, None)
            del self._words[old]
        for new in statements:
            self._by_atom.setdefault(new.atom, []).append(new)
            self._words[new] = words(new.text)
            for held in self._places(new):
                held[new] = None
            for bound in filter(None, (new.valid_from, new.valid_until)):
                insort(self._bounds, bound)

    def edition(self, at: datetime) -> object:
        """It stays equal for as long as `spans` gives the same for a message."""
        return self._version, bisect_right(self._bounds, at)

    def spans(
        self,
        message: Message,
        text: str,
        at: datetime,
        clauses: Sequence[Clause] = (),
        limit: int | None = None,
    ) -> list[Span]:
        """The clauses of `text`, which is the message's or part of it, that do not hold at `at`.

        A statement's own message always loses the clause that is most like it, or everything if
        none is. Other messages lose a clause only if it says much the same. With a `limit`, a
        clause is compared with only so many statements: those that have its rarest words.
        """
        if not self._words:
            return []
        clauses = clauses or clauses_of(text)
        sources = [s for s in self._by_message.get(message.id, ()) if s.standing(at) != "current"]
        judged: dict[tuple[int, int], list[Wording]] = defaultdict(list)
        for statement in sources:
            for span in self._most_like(statement, clauses):
                judged[span].append(statement)
        for span, own in clauses:
            known = [self._by_word[word] for word in sorted(self._by_word.keys() & own)]
            if len(known) < (1 if len(own) <= 2 else 2):
                continue
            if limit and sum(map(len, known)) > limit:
                known.sort(key=len)
                some = islice(chain.from_iterable(known), limit)
                shared = {statement: len(own & self._words[statement]) for statement in some}
            else:
                shared = Counter(chain.from_iterable(known))
            for statement, count in shared.items():
                if count == 1 and len(own) > 2:
                    continue
                if message.id in statement.messages or _may_echo(message, statement):
                    says_it = count >= SOURCE_SHARE * min(len(own), len(self._words[statement]))
                else:
                    says_it = count >= max(2, OTHER_SHARE * len(self._words[statement]))
                    says_it = says_it and _was_said_before_its_end(message, statement)
                if says_it and statement.standing(at) != "current":
                    judged[span].append(statement)
        worst = {
            span: max(found, key=lambda s: (bool(s.withdrawn_at), s.said_at, s.atom))
            for span, found in judged.items()
        }
        return [Span(*span, s.standing(at), s) for span, s in sorted(worst.items())]

    def _most_like(self, statement: Wording, clauses: Sequence[Clause]) -> list[tuple[int, int]]:
        overlaps = [len(own & self._words[statement]) for _, own in clauses]
        best = max(overlaps, default=0)
        return [span for (span, _), n in zip(clauses, overlaps, strict=True) if n == best]

    def _places(self, statement: Wording) -> list[dict[Wording, None]]:
        return [
            *(self._by_message[id] for id in statement.messages),
            *(self._by_word[word] for word in self._words[statement]),
        ]


def _may_echo(message: Message, statement: Wording) -> bool:
    return (
        message.session == statement.session
        and message.role == "assistant"
        and statement.said_at <= message.said_at <= statement.said_at + ECHO_WINDOW
    )


def _was_said_before_its_end(message: Message, statement: Wording) -> bool:
    """What is said again afterwards counts anew. Only the agent can have repeated a forgery."""
    if statement.forged_at and (
        message.role != "assistant" or message.recorded_at < statement.forged_at
    ):
        return False
    if statement.withdrawn_at:
        return message.recorded_at <= statement.withdrawn_at
    if inherited(message.metadata) != inherited(statement.metadata):
        return False  # it has ended only where it was said
    return bool(statement.valid_until and message.said_at < statement.valid_until)


def without(text: str, spans: Iterable[Span]) -> str:
    """What is left of a text once these parts of it are taken out."""
    kept, position = [], 0
    for span in spans:
        kept.append(text[position : span.start])
        position = span.end
    return "".join([*kept, text[position:]]).strip()
