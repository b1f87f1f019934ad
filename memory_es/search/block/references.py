"""A block as references to stored texts. It holds no text itself, so erasure need not reach it.

These values are stored with the record of each recall. A field may be added at the end, with a
default; none may change its place or meaning.
"""

import zlib
from enum import IntEnum
from typing import Self

from msgspec import Struct, msgpack

from memory_es.domain.profile import DEFAULT

# Pairs of offsets (start, end, start, end…) into a text as it is stored. What lies between two
# pairs was masked. So a later change to masking or splitting cannot move what a span means.
Span = tuple[int, ...]

# The speaker of what was said without a user's name. No id can hold this character.
UNNAMED = "\0"


def speaker_of(user: str) -> str:
    return UNNAMED if user == DEFAULT else user


class Section(IntEnum):
    RULES = 0
    FACTS = 1
    OUTDATED = 2


class Quote(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A line that quotes an atom or a message."""

    section: Section
    id: str
    version: int | None  # None for a message
    text_id: int
    spans: tuple[Span, ...]
    day: int  # the speaker's, as `date.toordinal` counts
    by_assistant: bool = False
    speaker: str = ""  # a user's id, unless it is the asker's
    last_day: int = 0  # on which it held or will hold; 0 if it has no end
    implied: tuple[int, ...] = ()  # the texts of the atoms that a message is quoted in place of


class ExcerptLine(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A line of a document. Its text id stays right whichever other lines are hidden or erased."""

    text_id: int  # 0 for an empty line
    span: Span = ()  # empty if it is shown whole
    speakers: tuple[str, ...] = ()  # of its atoms, unless the asker is the only one


class DocumentExcerpt(Struct, frozen=True, array_like=True, gc=False):
    """What a block shows of one revision of a scene or a persona."""

    number: int  # the event that made the revision
    version: int
    path: ExcerptLine  # with text id 0 for a persona
    lines: tuple[ExcerptLine, ...]
    is_abridged: bool
    is_shared: bool  # the team's persona, as opposed to the asker's own
    is_unnamed: bool  # the asker may not see its path


class Cutting(Struct, frozen=True, array_like=True, gc=False):
    """Stored text within a tool's answer: offsets into it, and whatever was put between them."""

    text_ids: tuple[int, ...]  # several count as one text, with a line for each
    parts: tuple[str | tuple[int, int], ...]


class MemoryBlock(Struct, frozen=True, array_like=True):
    layout: int  # the version of `layout.render` that writes it
    asker: str = ""  # empty if the request named no user
    excerpts: tuple[DocumentExcerpt, ...] = ()
    quotes: tuple[Quote, ...] = ()
    answer: tuple[str | Cutting, ...] = ()  # in place of the three above; see `answers`

    @property
    def cut_texts(self) -> list[int]:
        return [id for piece in self.answer if isinstance(piece, Cutting) for id in piece.text_ids]

    @property
    def implied_texts(self) -> list[int]:
        return [id for quote in self.quotes for id in quote.implied]

    @property
    def atom_ids(self) -> list[str]:
        return list(dict.fromkeys(q.id for q in self.quotes if q.version is not None))

    @property
    def message_ids(self) -> list[str]:
        return list(dict.fromkeys(q.id for q in self.quotes if q.version is None))

    @property
    def text_ids(self) -> set[int]:
        """The texts that it takes to write the block."""
        lines = (line for excerpt in self.excerpts for line in (excerpt.path, *excerpt.lines))
        ids = {*(line.text_id for line in lines), *(quote.text_id for quote in self.quotes)}
        return ids.union(self.cut_texts) - {0}

    def pack(self) -> bytes:
        packer = zlib.compressobj(wbits=10, memLevel=3)  # larger tables take longer to clear
        return packer.compress(msgpack.encode(self)) + packer.flush()

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return msgpack.decode(zlib.decompress(packed), type=cls)
