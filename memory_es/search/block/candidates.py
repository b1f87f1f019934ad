"""What a block is chosen from: stored texts that were found, and their passages."""

from datetime import datetime
from enum import IntEnum
from operator import attrgetter
from typing import Literal, get_args

from msgspec import Struct

from memory_es.domain.scenes import Block, Scene
from memory_es.search.block.outline import Outline
from memory_es.search.block.passages import Passage
from memory_es.search.block.references import DocumentExcerpt, Quote
from memory_es.search.block.tables import PassageTable

Part = Literal["persona", "scenes", "atoms", "messages"]
PARTS: tuple[Part, ...] = get_args(Part)
WhyNot = Literal["no room", "too weak", "over the limit", "repeat", "held"]

BY_WORTH = attrgetter("worth")


class Precedence(IntEnum):
    """A passage's right to room when the question does not bring it in."""

    NONE = 0
    RECENT = 1  # some of what is left, if a question about the asker finds no answer
    BACKGROUND = 2  # a little of what is left
    VITAL = 3  # a little before the matches, since a question seldom names an allergy
    RULE = 4  # a share before the matches, and a little of what is left
    TYPED = 5  # the same share, and all that is left: a person wrote it for every prompt
    FILLER = 6  # all that is left


class PassageSource(Struct, kw_only=True, eq=False):
    layer: Part
    passages: list[Passage]
    relevance: float = 0  # its score in the search, as a share of the best of its kind
    claim: Precedence = Precedence.NONE
    earlier_terms: tuple[str, ...] = ()  # of the atoms that it replaced


class Quotable(PassageSource, kw_only=True, eq=False):
    """An atom or a message, or the part of a message that has one standing."""

    quote: Quote  # without spans
    table: PassageTable
    text: str  # as stored
    label_chars: int
    said_at: datetime
    cites: tuple[str, ...] = ()  # an atom's messages
    is_shared: bool = False
    metadata: str = ""
    is_in_period: bool = False  # it was said at a time that the question names
    implied: tuple[tuple[int, Quote], ...] = ()  # the atoms that its passages stand for, by number


class DocumentSource(PassageSource, kw_only=True, eq=False):
    excerpt: DocumentExcerpt  # without lines
    scene: Scene
    outline: Outline

    def first_line(self, passage: Passage) -> Block:
        return self.scene.blocks[passage.span[0]]


class Candidate(Struct, eq=False, gc=False):
    source: Quotable | DocumentSource
    number: int  # among the source's passages
    passage: Passage
    claim: Precedence
    is_second_hand: bool  # a run or the assistant wrote it, and nobody asked for their words
    inherited: frozenset[str]  # the question's terms that only its headings hold
    worth: float  # for the question, and for its length
    fate: Literal["", "chosen", "copy"] | WhyNot = ""  # a copy of a candidate in another layer

    def matched(self, wanted: frozenset[str]) -> frozenset[str]:
        """Those of the terms that it holds, or that what it replaced did."""
        return wanted.intersection(self.passage.terms + self.source.earlier_terms)

    @property
    def is_typed(self) -> bool:
        return (
            isinstance(self.source, DocumentSource)
            and self.source.first_line(self.passage).by_person
        )
