"""Building a block: find, split, appraise, choose, write."""

from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from memory_es.domain.audience import Viewer
from memory_es.domain.profile import DEFAULT, Profile
from memory_es.domain.scenes import Scene
from memory_es.search.block import layout
from memory_es.search.block.candidates import PARTS, Candidate, Part
from memory_es.search.block.choice import Selection, choose
from memory_es.search.block.finding import find, recent_atoms
from memory_es.search.block.question import Question
from memory_es.search.block.references import MemoryBlock
from memory_es.search.block.repeats import Held, mark_repeats
from memory_es.search.block.request import BlockRequest
from memory_es.search.block.rivals import date_rivals
from memory_es.search.block.sources import sources_of
from memory_es.search.block.tables import light_terms
from memory_es.search.parsing import parse_query
from memory_es.search.query import SearchScope
from memory_es.search.service import SearchService
from memory_es.store.log.heads import Head
from memory_es.store.postgres.database import Reader
from memory_es.store.queries import log


class BuiltBlock(Struct, frozen=True):
    block: MemoryBlock
    texts: dict[int, str]  # those that it names
    documents: list[Scene]  # one for each of the block's excerpts
    atom_ids: list[str]  # with those whose message is quoted in their place
    question: Question
    candidates: list[Candidate]  # each with its fate, for `explain`

    @property
    def text(self) -> str:
        return layout.render(self.block, self.texts)

    @property
    def has_match(self) -> bool:
        """Rules and traits are shown without one."""
        return any(candidate.worth > 0 for candidate in self.candidates)


async def build_block(
    search: SearchService,
    head: Head,
    viewer: Viewer,
    query: str,
    budget_chars: int,
    *,
    layers: Collection[Part] = PARTS,
    hottest: bool = False,
    limit: int | None = None,
    scope: SearchScope | None = None,
    held: Held | None = None,
) -> BuiltBlock:
    """One block of at most `budget_chars`. The query may be empty, or of any length.

    With `hottest`, the persona and scenes fill whatever room the matches leave, the hottest scenes
    first. `limit` is the most atoms, and the most messages. What is `held` is left out.
    """
    from memory_es.search.block.worth import appraise  # numpy is slow to import

    store, scope = search.store, scope or SearchScope(head.number)
    at = scope.valid_at or store.now(head)
    question = Question(await parse_query(search, head, viewer.user, query, at))
    scope = replace(scope, valid_at=at, may_rerank=False)
    request = BlockRequest(
        head, viewer, question, budget_chars, layers, hottest, scope, at, search.zone
    )
    found = await find(search, request)
    appraisal = appraise(question, await sources_of(found, request, store), budget_chars)
    if "atoms" in layers and _is_unanswered(question, appraisal.most_matched):
        found.recent = await recent_atoms(search, request)
        appraisal = appraise(question, await sources_of(found, request, store), budget_chars)
    candidates = appraisal.candidates
    mark_repeats(candidates, held)
    date_rivals(question, candidates)
    selection = Selection(budget_chars, "" if viewer.user == DEFAULT else viewer.user, limit)
    is_weak = question.words > 3 and appraisal.most_held < 2
    choose(candidates, question, is_weak, budget_chars, selection)
    block, texts, documents = selection.block()
    atom_ids = list(dict.fromkeys(block.atom_ids + selection.implied_atom_ids()))
    return BuiltBlock(block, texts, documents, atom_ids, question, candidates)


def _is_unanswered(question: Question, most_matched: int) -> bool:
    """The answer to "what do I drive?" may well be known in other words."""
    if not question.is_personal or question.query.times_asked:
        return False
    words = {term.text for term in question.query.terms if not term.form_of} - light_terms()
    return 2 * most_matched <= len(words)


async def write_again(db: Reader, profile: Profile, block: MemoryBlock) -> str:
    """The block's very bytes, except that a text which has since been erased reads `[erased]`."""
    return layout.render(block, await log.texts(db, profile, block.text_ids))
