"""Scenes and the persona as values.

A scene is a list of blocks, one per line; joined with line feeds they are the written text, byte
for byte. The persona is the one scene without a name.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, Self

from msgspec import Struct

from memory_es.domain import markdown
from memory_es.domain.events import NO_TEXT, TEAM, RevisionRef, TextId

PERSONA = ""  # its path in the scene index


class Block(Struct, frozen=True):
    text: str
    atoms: tuple[str, ...] = ()
    by_person: bool = False
    id: int = 0  # stays the same through edits: the text id of its first wording
    text_id: TextId = NO_TEXT  # none until it is stored, and never for an empty line
    number: int = 0  # the event that stored this wording
    audience: str = TEAM  # of the document that it was stored in
    mixed: bool = False  # its writer may have seen more than one audience

    @property
    def is_heading(self) -> bool:
        """By its look alone, which is enough for what runs write. See `headings` for typed text."""
        return bool(markdown.HEADING.match(self.text))


EMPTY = Block("")


class SceneRevision(Struct, frozen=True):
    """One revision of a scene, without its body: a row of the scene index."""

    id: int  # stays the same through renames
    name: Block
    version: int  # of the path; it goes on counting after a removal
    number: int  # the event that made this revision
    created_at: datetime
    updated_at: datetime
    summary: Block = EMPTY
    heading: str = ""
    heat: int = 0
    by_person: bool = False
    cites: bool = False
    removed: bool = False
    audience: str = TEAM
    closed: bool = False  # no run changes it
    as_stored: "SceneRevision | None" = None  # set if this is how a viewer sees it

    @property
    def stored(self) -> "SceneRevision":
        return self.as_stored or self

    @property
    def ref(self) -> RevisionRef:
        return RevisionRef(self.name.text_id, self.version, self.audience)

    @property
    def path(self) -> str:
        return self.name.text

    @property
    def title(self) -> str:
        title = markdown.HEADING.sub("", self.heading, count=1).strip()
        unclosed = title.rstrip("#")
        if unclosed.endswith(" "):
            title = unclosed.strip()
        return title or self.path.rpartition("/")[2].removesuffix(".md")


class SceneSize(NamedTuple):
    lines: int
    bytes: int


class Scene(Struct, frozen=True):
    revision: SceneRevision
    blocks: tuple[Block, ...]
    hidden: tuple[int, ...] = ()  # the stored positions of the lines that its viewer is not shown

    @property
    def body(self) -> str:
        return body_of(self.blocks)

    @property
    def size(self) -> SceneSize:
        text = "".join([block.text for block in self.blocks])
        return SceneSize(len(self.blocks), len(text.encode(errors="replace")))


class SceneIndex:
    """The newest revision of every path that an audience has used, removed ones too."""

    def __init__(
        self, paths: dict[str, SceneRevision] | None = None, number: int = 0, audience: str = TEAM
    ) -> None:
        self.paths = paths or {}
        self.number = number  # no later event is included
        self.audience = audience

    def with_revisions(self, revisions: Iterable[SceneRevision], number: int) -> Self:
        new = {revision.path: revision for revision in revisions}
        return type(self)(self.paths | new if new else self.paths, number, self.audience)

    def get(self, path: str) -> SceneRevision | None:
        revision = self.paths.get(path)
        return None if revision is None or revision.removed else revision

    @property
    def persona(self) -> SceneRevision | None:
        return self.get(PERSONA)

    @property
    def personas(self) -> list[SceneRevision]:
        return [self.persona] if self.persona else []

    @cached_property
    def last_change(self) -> int:
        return max([revision.number for revision in self.paths.values()], default=0)

    @cached_property
    def scenes(self) -> list[SceneRevision]:
        """The scenes that exist, sorted by path."""
        return [e for path, e in sorted(self.paths.items()) if path != PERSONA and not e.removed]

    def under(self, folder: str) -> list[SceneRevision]:
        return [revision for revision in self.scenes if revision.path.startswith(folder)]


def body_of(blocks: Iterable[Block]) -> str:
    return "\n".join([block.text for block in blocks])


def headings(blocks: Iterable[Block]) -> dict[int, int]:
    """The level of each heading, by its position."""
    return markdown.heading_levels([block.text for block in blocks])


def without_empty_sections(blocks: Sequence[Block], *, keep_title: bool = False) -> list[Block]:
    """Drop the headings that runs wrote and that now head nothing."""
    spare = {
        position
        for position, level in headings(blocks).items()
        if blocks[position].by_person or (keep_title and level == 1)
    }
    lines = [block.text for block in blocks]
    return [blocks[n] for n in markdown.without_empty_sections(lines, spare=spare)]


def first_heading(blocks: Sequence[Block]) -> Block:
    return next((blocks[position] for position in headings(blocks)), EMPTY)


def cited(blocks: Iterable[Block]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(atom for block in blocks for atom in block.atoms))
