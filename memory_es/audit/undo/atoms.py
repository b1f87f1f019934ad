"""Taking versions of atoms back, field by field, so that later changes to other fields stay."""

from collections import defaultdict
from collections.abc import Iterable, Set
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from memory_es.audit.changes import AtomPair
from memory_es.domain.atom_editor import may_end
from memory_es.domain.atoms import Atom
from memory_es.domain.events import Leftover, LeftoverReason
from memory_es.store.log.transaction import UnitOfWork
from memory_es.store.postgres.statements import chunks
from memory_es.store.queries import atoms, history
from memory_es.store.queries.provenance import Provenance

_END = ("valid_until", "replaced_by", "end_reason")
# What is compared, and the fields that go back together if it differs.
_PARTS = {
    attrgetter("content"): ("content", "text_id"),
    attrgetter("background"): ("background",),
    attrgetter("metadata"): ("metadata",),
    attrgetter("shared", "requested"): ("shared", "requested"),
    attrgetter("start"): ("valid_from", "said_at", "utc_offset"),
    attrgetter(*_END): _END,
}


class AtomStep(NamedTuple):
    number: int
    atom: Atom | None  # None for a removal
    successor: str | None
    by_undo: bool


class AtomUndo:
    def __init__(self, uow: UnitOfWork) -> None:
        self.left: list[Leftover] = []
        self.histories: dict[str, list[AtomStep]] = {}  # oldest first; none of an erased atom
        self.successors: dict[str, str] = {}  # of those whose return is taken back
        self._uow, self._provenance = uow, Provenance(uow.db, uow.head.profile)
        self._atoms: dict[str, Atom | None] = {}  # as they are to be
        self._unmade: set[str] = set()  # those whose first version is taken back

    async def load(self, ids: Iterable[str]) -> None:
        db, profile = self._uow.db, self._uow.head.profile
        for part in chunks(sorted(set(ids) - self.histories.keys())):
            rows, found = (
                await self._provenance.atoms(ids=part),
                await atoms.versions(db, profile, part),
            )
            origins = await history.origins(db, profile, {row.number for row in rows})
            erased = {row.id for row in rows if row.content and (row.id, row.number) not in found}
            for row in (row for row in rows if row.id not in erased):
                reverts, atom = origins[row.number].reverts, found.get((row.id, row.number))
                step = AtomStep(row.number, atom, row.successor, bool(reverts and reverts.is_undo))
                self.histories.setdefault(row.id, []).append(step)
                self._atoms[row.id] = atom

    async def revert(self, versions: Iterable[tuple[str, int]]) -> None:
        """Take back these versions, each named by its atom and its event."""
        numbers = defaultdict(set)
        for id, number in versions:
            numbers[id].add(number)
        await self.load(numbers)
        for id in sorted(numbers.keys() & self.histories.keys()):
            for n, step in reversed(list(enumerate(self.histories[id]))):
                if step.number in numbers[id]:
                    self._revert(id, n, numbers[id])
        await self._reopen()

    def gone(self) -> set[str]:
        """The atoms that are to be as if they had never been said."""
        return {
            id for id in self._unmade if self._atoms[id] is None and self.heir(id) in self._unmade
        }

    def withdrawn(self) -> dict[str, list[tuple[int, str]]]:
        """The atoms that go or lose a wording, and from which event on they said what is withdrawn.

        The wording that an atom is to keep stands as "".
        """
        found, gone = {}, self.gone()
        for id, steps in self.histories.items():
            now, new = steps[-1].atom, self._atoms[id]
            if id in gone or (new and not (now and now.content == new.content)):
                said = ((step.number, step.atom.content) for step in steps if step.atom)
                found[id] = [(n, "" if new and new.content == text else text) for n, text in said]
        return found

    def withdrawn_texts(self) -> set[int]:
        """The text ids of those wordings."""
        said = {(id, n) for id, each in self.withdrawn().items() for n, text in each if text}
        steps = ((id, step) for id, own in self.histories.items() for step in own)
        return {step.atom.text_id for id, step in steps if step.atom and (id, step.number) in said}

    def heir(self, id: str) -> str:
        """The atom that carries this one's wording on, which may be itself."""
        while id in self.histories and (successor := self.histories[id][-1].successor):
            id = successor
        return id

    def leave(self, id: str, reason: LeftoverReason, number: int) -> None:
        atom = self._last(id)
        self.left.append(Leftover(reason, number, atom.user, atom=id))

    def changes(self) -> list[AtomPair]:
        pairs = []
        for id, new in sorted(self._atoms.items()):
            now = self.histories[id][-1].atom
            if new and new != now and new.follows_profile and self._uow.state.sharing == "private":
                new = replace(new, shared=False)  # the team has stopped sharing since
            if any(part(now) != part(new) for part in _PARTS) if now and new else now or new:
                pairs.append((now, new))
        return pairs

    def _revert(self, id: str, n: int, undone: Set[int]) -> None:
        steps, now = self.histories[id], self._atoms[id]
        before, after = steps[n - 1].atom if n else None, steps[n].atom
        # An undo is nobody's own word on the atom.
        later = [s for s in steps[n + 1 :] if not (s.number in undone or s.by_undo)]
        if not n:
            self._unmade.add(id)
        if now is None and after is None and not later:
            self._atoms[id] = before
        elif now is None:
            if later and later[-1].successor:
                self.leave(id, "superseded", later[-1].number)
            elif later and after is None:
                self.leave(id, "removed", later[-1].number)
        elif after and before is None:
            if later and now.content != after.content:
                self.leave(id, "changed", later[-1].number)
            else:
                self._atoms[id] = None
                if n and (successor := steps[n - 1].successor):
                    self.successors[id] = successor
        elif after and before:
            for part, fields in _PARTS.items():
                if part(before) == part(after):
                    continue
                if part(now) == part(after):
                    now = replace(now, **{name: getattr(before, name) for name in fields})
                elif later and part(now) not in [part(s.atom) for s in steps[:n] if s.atom]:
                    self.leave(id, "changed", later[-1].number)
            if (before.content, before.background) != (after.content, after.background):
                now = replace(now, shared=now.shared and before.shared)  # the team never saw it
            self._atoms[id] = now

    async def _reopen(self) -> None:
        """What a fact that goes has ended holds again, or ends where that fact was ended."""
        gone = self.gone()
        rows = await self._provenance.atoms(replaced_by=gone)
        await self.load(
            [*(row.id for row in rows), *filter(None, (self._last(id).replaced_by for id in gone))]
        )
        for id in {row.id for row in rows} & self.histories.keys():
            atom, last = self._atoms[id], self._last(id)
            if atom is None or last.replaced_by not in gone:
                continue
            passed = set()
            while (next_id := last.replaced_by) and next_id in gone and next_id not in passed:
                passed.add(next_id)
                last = self._last(next_id)
            by = self._atoms.get(last.replaced_by or "")
            if not (by and by.id != id and may_end(atom, by)):
                versions = [*(step.atom for step in self.histories[id] if step.atom), atom]
                own = (each for each in reversed(versions) if each.replaced_by not in gone)
                last = next(own, replace(atom, valid_until=None, replaced_by=None, end_reason=None))
            self._atoms[id] = replace(atom, **{name: getattr(last, name) for name in _END})

    def _last(self, id: str) -> Atom:
        """Its newest version that is no removal."""
        return next(step.atom for step in reversed(self.histories[id]) if step.atom)
