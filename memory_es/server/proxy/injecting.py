"""Deciding what one request is given. A conversation is only ever appended to.

- Whatever it was given before, it gets again, from the record. If that cannot be read, the request
  is refused, since a changed prefix voids the provider's cache and the model's signed thinking.
- The persona and scenes open the system prompt from the start, or never.
- Each new turn gets a block for its question, with notices of what has changed. If that takes too
  long, the turn is recorded as having none.
- Only when a text was erased, or its user may no longer see it, are all blocks taken out. The
  conversation then restarts with fresh ones, and without the thinking that was bound to the old.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from msgspec.structs import replace

from memory_es.audit import injections as recorded
from memory_es.audit.catalog import PROMPT_NEUTRAL
from memory_es.domain.errors import Unavailable
from memory_es.domain.turns import RETRY_WINDOW, UserInput, new_part, same_turn
from memory_es.operations.framework.services import Services
from memory_es.search.block import BuiltBlock, Held, MemoryBlock, build_block, layout
from memory_es.search.block.candidates import Quotable
from memory_es.search.query import SearchScope
from memory_es.server.proxy import passages
from memory_es.server.proxy.access import ProxyCaller
from memory_es.server.proxy.backlog import Backlog
from memory_es.server.proxy.chains import LAST_TURN, Added, Chain, Chains
from memory_es.server.proxy.changes import BlockChanges, Review
from memory_es.server.proxy.matching import ConversationMatcher, Match
from memory_es.server.proxy.placing import Additions, opening_is_stored
from memory_es.server.proxy.prompts import NOWHERE, ProxiedRequest
from memory_es.store.injections.records import FIRST_ID, InjectionRecord, ProxyPlacement, Query
from memory_es.store.log.heads import Head
from memory_es.store.queries import pins
from memory_es.store.queries.pins import Link, ProxySession

PATIENCE_SECONDS = 20  # past the timeout, for what a request cannot go without


class _Plan(NamedTuple):
    """How a conversation goes on in the last turn of a request."""

    base: Chain  # what stays of it
    place: ProxyPlacement
    opens: bool  # it gets an opening block
    recalls: bool  # the turn gets a block


class Injector:
    def __init__(
        self,
        services: Services,
        backlog: Backlog,
        caller: ProxyCaller,
        session: ProxySession,
        prompt: ProxiedRequest,
        report: Callable[[Exception], None],  # told why the request goes without new memory
    ) -> None:
        self._services, self._store, self._backlog = services, services.store, backlog
        self._settings = services.settings.proxy
        self._timeout = self._settings.memory_timeout_ms / 1000
        self._caller, self._session, self._prompt, self._report = caller, session, prompt, report
        self._turns = prompt.turns(session.id, caller.digest)
        self._chains = Chains(self._store)
        self._matcher = ConversationMatcher(self._store, self._chains, session, prompt, self._turns)
        self._has_thinking = prompt.last_signature() is not None
        self._is_chained = bool(prompt.previous_response or prompt.conversation)
        self._may_reuse = not caller.where  # a record does not say by what it was filtered
        self.chain = Chain()

    async def additions(self, head: Head | None, link: Link | None, *, asks: bool) -> Additions:
        """`head` is None if the database is away. Unless it `asks`, a request gets nothing new."""
        if self._matcher.is_start and not asks:
            return Additions()
        match, is_away = await self._match(head, link)
        index, last = match.index, len(self._turns) - 1
        self.chain = match.chain if self._is_chained else match.chain.fitting(index)
        is_new = self._matcher.is_new or (self._matcher.is_prefilled and index < last)
        is_new &= self._turns[-1].position != NOWHERE
        is_unsure = not match.is_certain or self.chain.misfits(self._turns, index)
        restarts = not self.chain.is_whole or (is_unsure and self._has_thinking)
        if restarts or (asks and (is_new or not self.chain.steps)):
            plan = self._plan(match, is_new=is_new, restarts=restarts)
            self.chain, index = await self._extended(head, match, plan, is_away=is_away), last
        additions, steps = self.chain.additions(self._turns, index), self.chain.steps
        is_stored = self._is_chained and len(steps) > is_new and steps[-1].place.stored_opening
        return additions._replace(opening="") if is_stored else additions

    def answered(self, provider_id: str) -> None:
        """A later request may go on from this id while the database is away."""
        self._chains.keep(self._session, provider_id, self.chain)

    async def _match(self, head: Head | None, link: Link | None) -> tuple[Match, bool]:
        """Also whether the database is away, or too slow for anything new."""
        try:
            if head:
                async with asyncio.timeout(self._timeout):
                    return await self._on_record(head, link), False
        except Exception as error:
            self._report(error)
        own = self._matcher.from_memory()
        if own and head and not self._is_checked(head, own.chain):
            own = Match(Chain()) if self._matcher.is_start and not self._is_chained else None
        if own:
            return own, True
        try:  # a database that is away says so soon, so this waits only for a slow one
            async with asyncio.timeout(PATIENCE_SECONDS):
                head = head or await self._store.head(self._session.profile)
                return await self._on_record(head, link), True
        except Exception:
            reason = "this conversation's earlier memory cannot be read; try again"
            raise Unavailable(reason) from None

    async def _on_record(self, head: Head, link: Link | None) -> Match:
        match = await self._matcher.find(head, link)
        await self._check_access(head, match.chain)
        return match

    def _is_checked(self, head: Head, chain: Chain) -> bool:
        is_current = (chain.generation, chain.allowed_at) == (head.generation, head.state.revised)
        return is_current or not chain.has_memory

    async def _check_access(self, head: Head, chain: Chain) -> None:
        if chain.is_whole and not self._is_checked(head, chain):
            chain.is_whole = await self._review(head, chain).is_allowed()
            chain.allowed_at = head.state.revised

    def _review(self, head: Head, chain: Chain) -> Review:
        return Review(self._store, head, self._caller.viewer, chain.blocks)

    def _plan(self, match: Match, *, is_new: bool, restarts: bool) -> _Plan:
        turn, steps = self._turns[-1], self.chain.steps
        is_start = self._matcher.is_start and not steps
        opens = is_start or restarts or not (match.is_known or self._has_thinking)
        place = ProxyPlacement(turn.digest, gap=len(self._turns) - 1 - match.index)
        if restarts and not is_start:
            place = replace(place, restart=len(self._prompt.items) - 1 - turn.position)
            if self._is_chained:  # the provider's copy of the old blocks is out of our reach
                place = replace(place, notices=(recorded.ALL_WITHDRAWN,))
        if opening_is_stored(self._prompt) if opens else steps and steps[-1].place.stored_opening:
            place = replace(place, stored_opening=True)
        recalls = (is_new or opens) and turn.position != NOWHERE
        return _Plan(Chain() if opens else self.chain, place, opens, recalls)

    async def _extended(
        self, head: Head | None, match: Match, plan: _Plan, *, is_away: bool
    ) -> Chain:
        """The chain with a step for the last turn, which is on record or on its way there."""
        base, repeated, built = plan.base, match.repeated, None
        try:
            if head and not is_away:
                async with asyncio.timeout(self._timeout):
                    if repeated and self._may_reuse and await self._is_retry(head, repeated, base):
                        return repeated
                    built = await self._blocks(head, match, plan)
        except Exception as error:
            self._report(error)
        if not built and repeated and self._is_untouched(head, repeated):
            return repeated
        keeps_opening = not plan.opens or self._is_untouched(head, match.chain)
        opening, step = built or (
            match.chain.opening if keeps_opening else None,
            self._added(None, place=plan.place),
        )
        chain = Chain(opening, (*base.steps, step), True, base.generation, base.allowed_at)
        if head:
            chain.generation, chain.allowed_at = head.generation, head.state.revised
        await self._record(chain, match.last_id, is_away=is_away)
        return chain

    def _is_untouched(self, head: Head | None, chain: Chain) -> bool:
        """Whether it still holds, as far as can be told without a query."""
        if not (head and chain.is_whole):
            return chain.is_whole
        as_of = max((added.record.as_of for added in chain.blocks), default=0)
        return max(head.state.revised, head.state.documents, head.state.erased) <= as_of

    async def _is_retry(self, head: Head, repeated: Chain, base: Chain) -> bool:
        """Whether the same turn was asked just now, and memory has had no news since."""
        db, record = self._store.db, repeated.steps[-1].record
        await self._check_access(head, repeated)
        parent = base.steps[-1].record.id if base.steps else None
        is_recent = (
            self._store.now(head) - record.at < RETRY_WINDOW and head.state.atoms <= record.as_of
        )
        return (
            repeated.is_whole
            and is_recent
            and record.parent == parent
            and not await pins.intervened(
                db, head.profile, record.as_of, head.number, PROMPT_NEUTRAL
            )
            and not await pins.said_elsewhere(db, self._session, record.as_of)
        )

    async def _blocks(self, head: Head, match: Match, plan: _Plan) -> tuple[Added | None, Added]:
        opening = await self._opening(head, match) if plan.opens else plan.base.opening
        if not plan.recalls or (opening and await self._was_pinned(head, opening, plan)):
            return opening, self._added(None, place=plan.place)
        if plan.opens:
            changes = BlockChanges([*passages.shown_in(opening)] if opening else [])
        else:
            changes = await self._changes(head, plan.base)
        said = [item.user_text or "\n".join(item.texts) for item in self._prompt.items]
        news = MemoryBlock(layout.LAYOUT, "", tuple(changes.excerpts), tuple(changes.quotes))
        held = [*said, *(passage.text for passage in changes.held)]
        recalled = await self._recall(
            head,
            self._settings.turn_budget_chars,
            held=Held([passages.as_block(changes.held), news], held),
        )
        block = _without_quotes_of(recalled, said)
        block = replace(
            block, excerpts=news.excerpts + block.excerpts, quotes=news.quotes + block.quotes
        )
        texts = recalled.texts | changes.texts
        place = replace(plan.place, notices=(*plan.place.notices, *changes.notices))
        step = self._added(head, block, texts, place)
        step.record.matched = recalled.has_match if self._query else None
        return opening, step

    async def _was_pinned(self, head: Head, opening: Added, plan: _Plan) -> bool:
        """Whether this repeats a request to which release 0.1 added its pin, and nothing else."""
        if plan.base.steps or not 0 < opening.record.id < FIRST_ID:
            return False
        question = await self._question()
        turns = await pins.turns(self._store.db, self._session, question.text)
        return same_turn(question, turns, self._store.now(head)) is not None

    async def _question(self) -> UserInput:
        return await self._caller.question_in(self._prompt)

    async def _repeats_an_erased_turn(self) -> bool:
        question = await self._question()
        turns = await pins.turns(self._store.db, self._session, question.text)
        erased, now = [turn for turn in turns if turn.is_erased], self._store.clock()
        known, _ = new_part(question, erased, now)
        if known or same_turn(question, erased, now):
            return True
        marks = await self._caller.erased_turns.of(self._session.profile)
        return bool(marks and await asyncio.to_thread(marks.erased_start, question, now))

    async def _changes(self, head: Head, chain: Chain) -> BlockChanges:
        if not chain.has_memory:
            return BlockChanges()
        review = self._review(head, chain)
        return await review.changes(self._settings.budget_chars, self._services.search.zone)

    async def _opening(self, head: Head, match: Match) -> Added | None:
        """A session keeps its block over several starts, which share the provider's cache."""
        idle, last = timedelta(seconds=self._settings.idle_seconds), match.chain.opening
        is_active = (
            self._may_reuse and match.used_at and self._store.now(head) - match.used_at < idle
        )
        if last and is_active and match.chain.is_whole and not await self._is_outdated(head, last):
            return last
        if not head.state.documents:
            return None
        recalled = await self._recall(
            head, self._settings.budget_chars, layers=("persona", "scenes"), hottest=True
        )
        return self._added(head, recalled.block, recalled.texts) if recalled.texts else None

    async def _is_outdated(self, head: Head, opening: Added) -> bool:
        as_of, db = opening.record.as_of, self._store.db
        if head.state.documents > as_of and await pins.intervened(
            db, head.profile, as_of, head.number, PROMPT_NEUTRAL
        ):
            return True
        return bool((await self._changes(head, Chain(opening))).notices)

    async def _recall(self, head: Head, budget_chars: int, **options: Any) -> BuiltBlock:
        search, viewer = self._services.search, self._caller.viewer
        scope = SearchScope(head.number, where=self._caller.where or None)
        return await build_block(
            search, head, viewer, self._query, budget_chars, scope=scope, **options
        )

    @property
    def _query(self) -> str:
        return "" if self._prompt.is_command else self._prompt.latest

    def _added(
        self,
        head: Head | None,
        block: MemoryBlock = recorded.EMPTY,
        texts: Mapping[int, str] = {},
        place: ProxyPlacement | None = None,
    ) -> Added:
        packed, keys = recorded.references(self._session.profile, block)
        record = InjectionRecord(
            at=self._store.now(head) if head else self._store.clock(),
            as_of=head.number if head else 0,
            history=self._turns[-1].history if place else None,
            place=place,
            door="proxy",
            actor=self._caller.key.actor,
            request_id=self._caller.request_id,
            user_id=self._session.user,
            session_id=self._session.id,
            block=packed,
            text_keys=keys,
        )
        added = Added.of(record, block, texts)
        added.is_stored = False
        return added

    async def _record(self, chain: Chain, after: int, *, is_away: bool) -> None:
        """If the database is slow or away, the request goes on and the records follow."""
        recorder, profile = self._store.recorder, self._session.profile
        opening, step = chain.opening, chain.steps[-1]
        parent = chain.steps[-2].record if len(chain.steps) > 1 else None
        new = [added for added in (opening, step) if added and not added.record.id]
        for added in new:
            recorder.give_id(added.record, max(after, parent.id if parent else 0))
        keeps_query = self._settings.capture and step.record.as_of and self._query
        query = [Query.of(self._query)] if keeps_query else []

        async def write() -> None:
            asked = query.pop() if query else None  # once held, it could outlast an erasure
            if asked and chain.generation and await self._repeats_an_erased_turn():
                asked = None
            for added in new:
                if added is step:
                    step.record.opening = opening.record.id if opening else None
                    step.record.parent = parent.id if parent else None
                if not added.is_stored:
                    await recorder.add(profile, added.record, asked)
                    added.is_stored = True

        async def write_or_hold() -> None:
            try:
                await self._backlog.write(profile, write, sum(added.size for added in new))
            except Exception as error:
                self._report(error)

        for name in (step.record.history, LAST_TURN):
            self._chains.keep(self._session, name, chain)
        stored = self._services.tasks.spawn(write_or_hold())
        await asyncio.wait([stored], timeout=0 if is_away else self._timeout)


def _without_quotes_of(recalled: BuiltBlock, said: Sequence[str]) -> MemoryBlock:
    """`Held` lets short texts through, but a whole message is not the same by chance."""
    whole = {text.strip() for text in said}
    sources = (candidate.source for candidate in recalled.candidates)
    held = {s.quote.text_id for s in sources if isinstance(s, Quotable) and s.text.strip() in whole}
    quotes = tuple(quote for quote in recalled.block.quotes if quote.text_id not in held)
    return replace(recalled.block, quotes=quotes)
