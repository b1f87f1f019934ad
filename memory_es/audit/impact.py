"""Following citations forward: the atoms and lines that came of messages, atoms or lines."""

from collections.abc import Collection

from memory_es.audit.echoes import Claims, drawn_from
from memory_es.audit.quotations import quotations
from memory_es.audit.sources import Activity
from memory_es.audit.spoken_requests import spoken_requests
from memory_es.domain import events as e
from memory_es.domain.profile import Profile
from memory_es.store.postgres.database import Reader
from memory_es.store.queries.provenance import BlockVersion, MessageRow, Provenance


class Impact:
    def __init__(self, db: Reader, profile: Profile) -> None:
        self.messages: list[str] = []
        self.atoms: dict[str, None] = {}  # in order; also those that were only ended or deleted
        self.lines: dict[int, BlockVersion] = {}  # by text id
        self._texts: set[int] = set()  # of the messages and atoms
        self._db, self._profile, self._provenance = db, profile, Provenance(db, profile)

    @property
    def texts(self) -> set[int]:
        return (self._texts | self.lines.keys()) - {0}

    async def add_activity(self, activity: Activity) -> None:
        await self.add_messages(activity.messages)
        events = [recorded.event for commit in activity.commits for recorded in commit]
        edits = (event for event in events if isinstance(event, e.AtomsWritten | e.AtomsEnded))
        self.atoms |= {atom.id: None for edit in edits for atom in edit.atoms}
        stored = {r.number for commit in activity.commits for r in commit}
        first = dict[int, tuple[str, int]]()  # by wording: its atom, and the event that stored it
        for row in await self._provenance.atoms(ids=self.atoms):
            first.setdefault(row.content, (row.id, row.number))
        reworded = [where for text, where in first.items() if text and where[1] in stored]
        await self.add_atoms(dict(reversed(reworded)))
        await self.add_lines(await self._provenance.block_versions(text_ids=new_lines(activity)))

    async def add_messages(self, rows: Collection[MessageRow]) -> None:
        self.messages += (row.id for row in rows)
        self._texts.update(row.content for row in rows)
        citing = await self._provenance.atoms(citing=[row.id for row in rows])
        await self.add_atoms({row.id: row.number for row in reversed(citing)})
        for request in await spoken_requests(self._db, self._profile, rows):
            self.atoms |= dict.fromkeys(request.atoms)

    async def add_echoes(self, user: str | None = None) -> None:
        """Where the agent has repeated what is here so far, and the facts drawn from that."""
        if not (claims := await Claims.read(self._db, self._profile, self.texts)):
            return
        replies = set(await claims.replies(self.texts, user)).difference(self.messages)
        if not (echoes := await claims.echoes(replies)):
            return
        rows = await self._provenance.messages(user=user, ids=echoes)
        self.messages += (row.id for row in rows)
        self._texts.update(row.content for row in rows)
        drawn = await drawn_from(self._db, self._profile, {r.id: echoes[r.id] for r in rows})
        await self.add_atoms({row.id: row.number for row in reversed(drawn)})

    async def add_atoms(self, since: dict[str, int]) -> None:
        """Each atom from an event on, with its successors and the atoms that it ended."""
        since, new = dict(since), set(since)
        while new:
            rows = [r for r in await self._provenance.atoms(ids=new) if r.number >= since[r.id]]
            self._texts.update(row.content for row in rows)
            self.atoms |= {row.id: None for row in rows}
            new = {row.successor for row in rows if row.successor} - since.keys()
            since |= dict.fromkeys(new, 0)
        self.atoms |= {row.id: None for row in await self._provenance.atoms(replaced_by=since)}
        for line in await self._provenance.block_versions(citing=since):
            if any(id in since and since[id] <= line.number for id in line.atoms):
                self.lines[line.text_id] = line

    async def add_lines(self, lines: Collection[BlockVersion]) -> None:
        """With their later wordings, and what personas made of them."""
        lines = [*lines, *await self._provenance.later_versions(lines)]
        quoting = await quotations(self._db, self._profile, lines)
        self.lines |= {line.text_id: line for line in [*lines, *quoting]}

    async def add_traits(self, line: BlockVersion) -> None:
        """The lines that its audience's persona has since drawn from the same atoms."""
        filters = {"citing": line.atoms, "audience": line.audience, "after": line.number}
        found = await self._provenance.block_versions(**filters)
        self.lines |= {trait.text_id: trait for trait in found if trait.in_persona}


def new_lines(activity: Activity) -> set[int]:
    """The text ids of the lines, names and summaries that it wrote."""
    events = (recorded.event for commit in activity.commits for recorded in commit)
    return {
        b.text for event in events if isinstance(event, e.DocumentWritten) for b in event.blocks
    }
