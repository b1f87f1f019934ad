"""Everything that an erasure must remove, found by following provenance from its targets.

- Erasing a message erases the atoms that cite it. An atom goes with all its versions and
  successors.
- Erasing an atom by its id erases the message that `remember` wrote for it.
- Erasing an atom erases every line, summary and scene name that cites it, in any revision.
- Erasing a line erases its later versions, and copies of it that people typed elsewhere.
- A person's line gets its block and citations by a guess at what was edited. So it goes only if it
  also repeats an erased text. Otherwise it stays, for a person to judge.
- Erasing a hand-written scene line erases the persona lines that quote it, since those cite
  nothing.
- Erasing a title erases the file name that a run made from it.
- If a model was shown an erased text, its answer goes too, with whatever that step of its run
  wrote without a citation: backgrounds of the same user's atoms, uncited lines, and the persona's
  paraphrase of a hand-written line. The steps for other audiences saw none of it.
- Metadata goes with its message or atom. If a phrase is found in it alone, only it goes.
- Erasing a text erases the fingerprint of each request that carried it, and the error messages of
  later runs.
"""

from collections.abc import Callable, Collection, Iterable

from memory_es.audit.quotations import quotations
from memory_es.audit.similarity import TextMatcher, repeats_any
from memory_es.domain import events as e
from memory_es.domain import markdown
from memory_es.store.injections.queries import erase_queries
from memory_es.store.log.transaction import UnitOfWork
from memory_es.store.postgres.statements import chunks
from memory_es.store.queries import log
from memory_es.store.queries.provenance import AtomRow, BlockVersion, MessageRow, Provenance

TEXTS_PER_EVENT = 10_000
MIN_KEPT_WORDS = 2  # in an edit; one is only the subject


class ErasureScope:
    def __init__(self, uow: UnitOfWork) -> None:
        self.uow = uow
        self.provenance = Provenance(uow.db, uow.head.profile)
        self.messages: dict[str, MessageRow] = {}
        self.atoms: dict[str, list[AtomRow]] = {}
        self.backgrounds: dict[str, list[AtomRow]] = {}  # of atoms that otherwise stay
        self.lines: dict[int, BlockVersion] = {}
        self.retyped: dict[
            int, BlockVersion
        ] = {}  # people's lines in the place of those, which stay
        self.revisions: set[int] = set()  # event numbers of revisions with any of the lines
        self.audiences: set[str] = set()  # of those revisions
        self.answers: dict[int, int] = {}  # text ids, by event
        self.other_texts: set[int] = set()
        self.labelled: set[int] = set()  # the events that stored metadata which is among those
        self.queries: set[int] = set()  # ids in the record of blocks
        self.needs_review: set[int] = set()  # ids of scenes with uncited, hand-written lines
        self.matcher = TextMatcher(())

    def add_messages(self, rows: Iterable[MessageRow]) -> None:
        self.messages |= {row.id: row for row in rows}

    async def add_atoms(self, ids: Iterable[str], *, ancestors: bool = False) -> None:
        """With `ancestors`, also the atoms that these superseded."""
        new = set(ids) - self.atoms.keys()
        while new:
            self.atoms |= _by_atom(await self.provenance.atoms(ids=new))
            older = await self.provenance.atoms(successors=new) if ancestors else []
            new = {row.id for row in older} - self.atoms.keys()

    async def add_remembered_messages(self) -> None:
        """`remember` alone stores an atom in the same commit as the message that it cites."""
        first = [rows[0] for rows in self.atoms.values() if len(rows[0].messages) == 1]
        together = set(await self.provenance.same_commit(row.number for row in first))
        cited = await self.provenance.messages(ids={row.messages[0] for row in first})
        self.add_messages(row for row in cited if row.added in together)

    async def add_texts(self, texts: set[int]) -> None:
        """Add these texts, as the messages, metadata, atoms and lines that they are."""
        if not texts:
            return
        provenance = self.provenance
        self.other_texts |= texts
        self.add_messages(await provenance.messages(texts=texts))
        self.labelled.update(row.added for row in await provenance.messages(labels=texts))
        self.labelled.update(row.number for row in await provenance.atoms(labels=texts))
        rows = await provenance.atoms(texts=texts)
        await self.add_atoms(row.id for row in rows if row.content in texts)
        await self.add_backgrounds(row.id for row in rows)
        await self.add_lines(await provenance.block_versions(text_ids=texts))

    async def add_backgrounds(self, ids: Iterable[str]) -> None:
        self.backgrounds |= _by_atom(await self.provenance.atoms(ids=set(ids) - self.atoms.keys()))

    async def add_lines(self, found: Collection[BlockVersion]) -> None:
        """Add these lines and their later versions, of which people's are yet to be judged."""
        later = await self.provenance.later_versions(found)
        self.lines |= {w.text_id: w for w in [*found, *(w for w in later if not w.by_person)]}
        self.retyped |= {w.text_id: w for w in later if w.by_person}

    async def expand(self) -> None:
        """Add all that derives from what has been added so far."""
        await self._add_derived_atoms()
        await self._add_citing()
        await self._add_edits()
        await self._add_copies()
        await self._add_edits()
        await self.add_lines(
            await quotations(self.uow.db, self.uow.head.profile, self.lines.values())
        )
        await self._add_uncited()
        await self._add_edits()
        self.matcher = await self._build_matcher()

    async def add_run_records(self, last: int) -> None:
        """Add model answers and request fingerprints, and runs' errors up to event `last`."""
        holders = await self.provenance.containing(self.lines.values())
        self.revisions = {holder.number for holder in holders}
        self.audiences = {holder.audience for holder in holders}
        self.other_texts.update(await self.provenance.fingerprints(self.labelled))
        if numbers := self._source_events():
            self.answers = await self._answers()
            self.other_texts.update(await self.provenance.fingerprints(numbers | self.revisions))
            if await self.provenance.existing(self._own_texts()):
                self.other_texts.update(await self.provenance.errors(min(numbers), last))

    async def count(self, by: tuple[e.Ground, ...], through: int = 0) -> tuple[e.Erased, list[int]]:
        """Return the event that counts what will be erased, and the ids of the texts."""
        answers = set(self.answers.values())
        texts = await self.provenance.existing(self._own_texts() | answers | self.other_texts)
        lines = [line for line in self.lines.values() if line.text_id in texts]
        erased = e.Erased(
            by,
            messages=sum(row.content in texts for row in self.messages.values()),
            atoms=sum(any(row.content in texts for row in rows) for rows in self.atoms.values()),
            scene_lines=sum(not line.in_persona for line in lines),
            persona_lines=sum(line.in_persona for line in lines),
            model_answers=len(answers & texts),
            texts=len(texts),
            queries=len(self.queries),
            through=through,
        )
        return erased, sorted(texts)

    async def emit(self, erased: e.Erased, texts: list[int]) -> None:
        """Emit the erasure. The caller must first remove the texts from the current state."""
        await erase_queries(self.uow.db, self.uow.head.profile, self.queries)
        self.uow.emit(erased)
        for start in range(0, len(texts), TEXTS_PER_EVENT):
            self.uow.emit(e.TextsErased(tuple(texts[start : start + TEXTS_PER_EVENT])))

    async def _add_derived_atoms(self) -> None:
        await self.add_atoms(row.id for row in await self.provenance.atoms(citing=self.messages))
        followed: set[str] = set()
        while new := self.atoms.keys() - followed:
            followed |= new
            await self.add_atoms(r.successor for id in new for r in self.atoms[id] if r.successor)

    async def _add_citing(self) -> None:
        citing = await self.provenance.block_versions(citing=self.atoms)
        self.retyped |= {w.text_id: w for w in citing if w.by_person}
        await self.add_lines([w for w in citing if not w.by_person])

    async def _add_edits(self) -> None:
        """Add the retyped lines that repeat an erased text, and then those that repeat them."""
        db, profile = self.uow.db, self.uow.head.profile
        texts = await log.texts(db, profile, self.retyped.keys() - self.lines.keys())
        erased = await self._worded_texts() if texts else []
        while erased:
            repeats = _is_edit_of(erased)
            edits = [self.retyped[id] for id, text in texts.items() if repeats(text)]
            await self.add_lines(edits)
            erased = [texts.pop(line.text_id) for line in edits]
            texts |= await log.texts(
                db, profile, self.retyped.keys() - self.lines.keys() - texts.keys()
            )
        self.retyped = {id: self.retyped[id] for id in texts}

    async def _add_copies(self) -> None:
        if typed := await self.provenance.block_versions(typed=True):
            matcher, uow, reached = await self._build_matcher(), self.uow, self._audiences_reached()
            present, copies = list[BlockVersion](), list[BlockVersion]()
            for page in chunks(line for line in typed if line.audience in reached):
                texts = await log.texts(uow.db, uow.head.profile, (w.text_id for w in page))
                present += (lines := [line for line in page if line.text_id in texts])
                copies += (line for line in lines if matcher.is_copy(texts[line.text_id]))
            await self.add_lines(copies)
            self.needs_review = {w.scene for w in present if w.text_id not in self.lines}

    async def _add_uncited(self) -> None:
        holders = await self.provenance.containing(self.lines.values())
        written = set(await self.provenance.same_step(await self._answers()))
        typed = {atom for w in self.lines.values() if w.by_person for atom in w.atoms}
        candidates = await self.provenance.block_versions(uncited_in=written)
        candidates += await self.provenance.block_versions(citing=typed)
        await self.add_lines(
            [w for w in candidates if w.number in written and _may_use_uncited_input(w)]
        )
        titled = {holder.name for holder in holders if holder.heading in self.lines}
        names = await self.provenance.block_versions(text_ids=titled)
        await self.add_lines([name for name in names if not name.by_person])
        users = {row.user for row in self.messages.values()}
        users |= {rows[0].user for rows in self.atoms.values()}
        siblings = await self.provenance.atoms(events=written)
        await self.add_backgrounds(r.id for r in siblings if r.background and r.user in users)

    async def _answers(self) -> dict[int, int]:
        """The text ids of model answers that may repeat an erased text, by event number.

        The call that wrote a text does not list it as input, so that call is found through the
        text's sources or its commit.
        """
        if not (numbers := self._source_events()):
            return {}
        cited = {id for row in self._atom_rows() for id in row.messages}
        sources = await self.provenance.messages(ids=cited - self.messages.keys())
        writing = await self.provenance.same_step({w.number for w in self.lines.values()})
        first = min(*numbers, *writing, *(row.added for row in sources), self.uow.head.number)
        shown: list[str | int] = [*self.messages, *cited, *self.atoms, *self.backgrounds]
        shown += self.lines
        found = await self.provenance.answers(shown, writing, first)
        # The calls of an L2 or L3 step see each other's lines, which have no ids yet.
        return found and await self.provenance.answers(
            shown, [*writing, *await self.provenance.same_step(found)], first
        )

    async def _build_matcher(self) -> TextMatcher:
        return TextMatcher(await self._worded_texts())

    async def _worded_texts(self) -> list[str]:
        """The atoms and lines."""
        ids = [*self.lines, *(row.content for rows in self.atoms.values() for row in rows)]
        return list((await log.texts(self.uow.db, self.uow.head.profile, ids)).values())

    def _audiences_reached(self) -> set[str]:
        """Those whose runs and writers can have seen it. Other users' documents are left alone."""
        users = {row.user for row in self.messages.values()}
        users |= {rows[0].user for rows in self.atoms.values()}
        return {e.TEAM, *users, *(line.audience for line in self.lines.values())}

    def _own_texts(self) -> set[int]:
        rows: list[MessageRow | AtomRow] = [*self.messages.values()]
        rows += (row for versions in self.atoms.values() for row in versions)
        texts = {id for row in rows for id in (row.content, row.metadata)} | self.lines.keys()
        return texts | {row.background for row in self._atom_rows()}

    def _source_events(self) -> set[int]:
        """The numbers of the events that stored the texts."""
        numbers = {row.added for row in self.messages.values()}
        numbers.update(line.number for line in self.lines.values())
        return numbers | {row.number for row in self._atom_rows()}

    def _atom_rows(self) -> list[AtomRow]:
        return [row for rows in [*self.atoms.values(), *self.backgrounds.values()] for row in rows]


def _is_edit_of(erased: Collection[str]) -> Callable[[str], bool]:
    """A title or a name gives only the subject, which other people's lines share."""
    lines = (text for text in erased if not _is_title(text))
    of_any, of_line = repeats_any(erased, MIN_KEPT_WORDS), repeats_any(lines, MIN_KEPT_WORDS)
    return lambda text: of_any(text) if _is_title(text) else of_line(text)


def _is_title(text: str) -> bool:
    return bool(markdown.HEADING.match(text)) or text.endswith(".md")


def _may_use_uncited_input(line: BlockVersion) -> bool:
    """Whether a generated line may draw on more than it cites.

    Any persona line but the fixed title may, since L3 also reads hand-written lines.
    """
    return not line.is_title if line.in_persona else not line.atoms


def _by_atom(rows: Iterable[AtomRow]) -> dict[str, list[AtomRow]]:
    found: dict[str, list[AtomRow]] = {}
    for row in rows:
        found.setdefault(row.id, []).append(row)
    return found
