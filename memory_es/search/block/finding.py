"""Searching every layer for more than a block can hold. All of a block's reading is done here."""

from collections.abc import Collection, Sequence
from typing import TypeVar
from weakref import ref

from msgspec import Struct
from msgspec.structs import replace

from memory_es.domain.atoms import Atom
from memory_es.domain.messages import Message
from memory_es.domain.scenes import Scene, SceneIndex, SceneRevision
from memory_es.domain.times import MICROSECOND
from memory_es.domain.validity import PastStatements
from memory_es.search.block.candidates import Part
from memory_es.search.block.cues import UNSPACED
from memory_es.search.block.outline import Outline
from memory_es.search.block.request import BlockRequest
from memory_es.search.block.splitting import outline_of
from memory_es.search.parsing import said_then
from memory_es.search.query import Quota, SearchScope
from memory_es.search.service import SearchService
from memory_es.store.queries import atoms, validity
from memory_es.store.queries.atoms import AtomFilters
from memory_es.store.queries.scene_selection import SceneSelection
from memory_es.store.queries.scene_view import SceneView
from memory_es.store.queries.standing import standing_atoms
from memory_es.store.store import Store

T = TypeVar("T")
Hits = list[tuple[T, float]]  # each with its score, as a share of the best

# How many are asked for: so many, and one more for each so many characters of the budget.
MESSAGES, CHARS_PER_MESSAGE = 18, 600
ATOMS, CHARS_PER_ATOM = 6, 600
SCENES, CHARS_PER_SCENE = 3, 2000
MAX_HITS = 200
SHORT_TERMS, SHORT_UNSPACED_TERMS = 140, 600  # of an answer; without spaces, each letter gives two
LONG_ANSWERS = 3
LONG_ANSWER_LEAD = 1.5  # if the query is long too, since the two then share many words by chance
MAX_REPLACEMENTS = 6  # in a row
RECENT = 40
BATCH_SIZE = 10


class Found(Struct):
    documents: list[tuple[Scene, Outline, float]] = []  # the personas first
    standing: list[Atom] = []
    atoms: Hits[Atom] = []
    replacements: list[tuple[Atom, Atom, float]] = []  # each with the hit that it replaced
    recent: list[Atom] = []
    messages: Hits[Message] = []
    past: PastStatements | None = None


async def find(search: SearchService, request: BlockRequest) -> Found:
    store, head, scope, user = search.store, request.head, request.scope, request.viewer.user
    found = Found()
    for scene, share in await _documents(search, request):
        if (outline := await outline_of(store, request, scene)).offered:
            found.documents.append((scene, outline, share))
    if "atoms" in request.layers:
        standing = await standing_atoms(
            store.db, store.cache, head, user, scope.number, request.at, scope.where
        )
        found.standing = [atom for atom in standing if scope.task in (None, atom.task)]
        await _atoms(search, request, found)
    if "messages" in request.layers:
        found.messages = await _messages(search, request)
    if found.messages:
        found.past = await validity.past_statements(store.db, store.cache, head, user, scope.number)
    return found


async def _documents(search: SearchService, request: BlockRequest) -> Hits[Scene]:
    head, number = request.head, request.scope.number
    if not head.state.documents or {"persona", "scenes"}.isdisjoint(request.layers):
        return []
    view = search.store.view(head, request.viewer, request.at)
    index = await (view.as_of(number) if number < head.state.documents else view.current())
    telling = await _with_own_lines(search, request, view, index)
    selection = SceneSelection(search.store.db, head.profile, number, view, request.scope.where)
    wanted: Hits[SceneRevision] = [(r, 0) for r in index.personas if "persona" in telling]
    more: Hits[SceneRevision] = []
    if "scenes" in telling:
        ranked = await search.scenes(head, view, index, request.question.query)
        hits = _shares(await selection.hits(ranked))
        count = _count(request, SCENES, CHARS_PER_SCENE)
        wanted += hits[:count]
        if request.hottest:
            matching = {revision.number for revision, _ in hits}
            by_heat = sorted(index.scenes, key=lambda revision: -revision.heat)
            more = hits[count:] + [(r, 0) for r in by_heat if r.number not in matching]
        else:  # what runs wrote is mostly found as atoms too, and must not crowd these out
            wanted += [hit for hit in hits[count:] if hit[0].by_person][:count]
    found: Hits[Scene] = []
    while wanted or more:
        scenes = await selection.scenes([revision for revision, _ in wanted])
        found += zip(scenes, (share for _, share in wanted), strict=True)
        wanted, more = more[:BATCH_SIZE], more[BATCH_SIZE:]
        chars = (len(block.text) + 1 for scene, _ in found for block in scene.blocks)
        if wanted and sum(chars) + 30 * len(found) >= 2 * request.budget_chars:
            break
    return found


async def _with_own_lines(
    search: SearchService, request: BlockRequest, view: SceneView, index: SceneIndex
) -> Collection[Part]:
    """The wanted layers whose documents say more than atoms do. The built-in extractor's do not."""
    store, key = search.store, request.key("with own lines", request.viewer)
    if "atoms" not in request.layers:
        return request.layers
    known: tuple[ref[SceneIndex], set[Part]] | None = store.cache.get(key)
    if not known or known[0]() is not index:
        layers = set[Part]()
        if await _has_own_lines(store, request, view, index.personas):
            layers.add("persona")
        if await _has_own_lines(store, request, view, index.scenes):
            layers.add("scenes")
        store.cache.put(key, known := (ref(index), layers), 0)
    return known[1].intersection(request.layers)


async def _has_own_lines(
    store: Store, request: BlockRequest, view: SceneView, revisions: Sequence[SceneRevision]
) -> bool:
    for first in range(0, len(revisions), BATCH_SIZE):
        for scene in await view.scenes(revisions[first : first + BATCH_SIZE]):
            if (await outline_of(store, request, scene)).offered:
                return True
    return False


async def _atoms(search: SearchService, request: BlockRequest, found: Found) -> None:
    """An ended atom that matches leads to what replaced it, which may share no word with it."""
    head, question, scope = request.head, request.question, request.scope
    count = _count(request, ATOMS, CHARS_PER_ATOM)
    found.atoms = _shares(await search.atoms(head, request.viewer, question.query, scope, count))
    if not (head.state.revised and (question.is_short or question.is_about_the_past)):
        return
    ever = await search.atoms(
        head, request.viewer, question.query, replace(scope, valid_at=None), count
    )
    ended = [hit for hit in _shares(ever) if not hit[0].holds_at(request.at)]
    found.atoms += ended if question.is_about_the_past else []
    chains = [(atom.replaced_by, atom, share) for atom, share in ended if atom.replaced_by]
    for _ in range(MAX_REPLACEMENTS):
        if not chains:
            break
        filters = AtomFilters(ids=[id for id, _, _ in chains], seen_by=request.viewer.user)
        read = await atoms.find(
            search.store.db, head.profile, scope.number, **filters | {"where": scope.where}
        )
        by_id = {atom.id: atom for atom in read if scope.task in (None, atom.task)}
        steps = [(by_id[id], first, share) for id, first, share in chains if id in by_id]
        found.replacements += [step for step in steps if step[0].holds_at(request.at)]
        chains = [(a.replaced_by, first, share) for a, first, share in steps if a.replaced_by]


async def recent_atoms(search: SearchService, request: BlockRequest) -> list[Atom]:
    scope = request.scope
    filters = AtomFilters(
        seen_by=request.viewer.user, task=scope.task, valid_at=request.at, where=scope.where
    )
    return await atoms.find(search.store.db, request.head.profile, scope.number, RECENT, **filters)


async def _messages(search: SearchService, request: BlockRequest) -> Hits[Message]:
    head, user, question = request.head, request.viewer.user, request.question
    count = _count(request, MESSAGES, CHARS_PER_MESSAGE)
    # At an earlier time, what was said since does not count.
    is_earlier = request.at < head.at and request.scope.number == head.number
    whole = replace(request.scope, end=request.at if is_earlier else None)
    periods = ((start, min(end, whole.end or end)) for start, end in question.query.times_asked)
    hits: Hits[Message] = []
    for scope in [whole, *(replace(whole, start=a, end=b - MICROSECOND) for a, b in periods)]:
        hits += await _turns(search, request, replace(scope, may_rerank=True), count)
    others = await said_then(search.store.db, head, user, question.query, whole, 2 * count)
    found: dict[str, tuple[Message, float]] = {}
    for message, share in [*hits, *((message, 0) for message in others)]:
        found.setdefault(message.id, (message, share))
    return list(found.values())


async def _turns(
    search: SearchService, request: BlockRequest, scope: SearchScope, count: int
) -> Hits[Message]:
    """Each role has its own places, or the assistant's long answers would take them all.

    Unless the question asks for it, a long answer must score more than anything the user said.
    """
    head, user, question = request.head, request.viewer.user, request.question
    most_terms = SHORT_UNSPACED_TERMS if UNSPACED.search(question.query.text) else SHORT_TERMS
    of_user, of_short = Quota(count, "user"), Quota(count, "assistant", most_terms)
    if question.is_about_assistant:
        quotas = [Quota(count // 6, "assistant"), of_short, of_user]
        best, short, said = await search.messages_by_kind(head, user, question.query, scope, quotas)
        return _shares(said) + _shares(best + short)
    quotas = [of_user, Quota(LONG_ANSWERS if question.is_short else 1, "assistant"), of_short]
    said, best, short = await search.messages_by_kind(head, user, question.query, scope, quotas)
    to_beat = _raw(said[0][1]) * (1 if question.is_short else LONG_ANSWER_LEAD) if said else 0
    answers = _shares(best + short)
    wanted = [hit for hit, (_, score) in zip(answers, best, strict=False) if _raw(score) > to_beat]
    return _shares(said) + wanted + answers[len(best) :]


def _count(request: BlockRequest, least: int, chars_for_each: int) -> int:
    return min(least + request.budget_chars // chars_for_each, MAX_HITS)


def _shares(hits: Sequence[tuple[T, float]]) -> Hits[T]:
    best = (hits and _raw(hits[0][1])) or 1
    return [(hit, _raw(score) / best) for hit, score in hits]


def _raw(score: float) -> float:
    """The service squeezes scores below 1. This undoes that."""
    return score / (1 - score or 1e-6)
