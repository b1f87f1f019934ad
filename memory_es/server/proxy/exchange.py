"""Giving one proxied request its memory, and capturing its reply.

A failure is logged and counted. It fails the request only if the conversation's past would change.
"""

import asyncio
import logging
from collections.abc import Mapping
from functools import partial

from memory_es import metrics
from memory_es.domain import metadata
from memory_es.domain.errors import NotFound, Refusal, Unavailable
from memory_es.domain.events import Exchanged
from memory_es.operations.framework.services import Services
from memory_es.server.proxy.access import ProxyCaller
from memory_es.server.proxy.backlog import Backlog
from memory_es.server.proxy.capture import UnstoredTurn, store_exchange
from memory_es.server.proxy.chains import Chain
from memory_es.server.proxy.coding_agents import Purpose
from memory_es.server.proxy.injecting import PATIENCE_SECONDS, Injector
from memory_es.server.proxy.matching import signature_id
from memory_es.server.proxy.placing import with_memory
from memory_es.server.proxy.prompts import ProxiedRequest
from memory_es.server.proxy.replies import ReplyParser
from memory_es.server.proxy.saved_turns import SavedTurn
from memory_es.store import pacing
from memory_es.store.cache import Key
from memory_es.store.log.heads import Head
from memory_es.store.log.transaction import Origin
from memory_es.store.queries import pins
from memory_es.store.queries.pins import Link, ProxySession

log = logging.getLogger(__name__)


class ProxyExchange:
    def __init__(
        self,
        services: Services,
        backlog: Backlog,
        caller: ProxyCaller,
        prompt: ProxiedRequest | None,  # None if the request only passes through
        *,
        only_counts: bool = False,  # tokens, so it has no reply and starts no turn
    ) -> None:
        self._services, self._store, self._backlog = services, services.store, backlog
        self._caller, self._prompt, self._settings = caller, prompt, services.settings.proxy
        self._timeout = self._settings.memory_timeout_ms / 1000
        self._purpose: Purpose = "housekeeping"
        if prompt and not only_counts:
            self._purpose = prompt.purpose(caller.headers)
        self._injects = self._settings.inject_l2_l3 and caller.key.allows("read")
        self._captures = self._settings.capture and caller.key.allows("write")
        self._head: Head | None = None
        self._began, self._erasures = self._store.clock(), services.erasures.open(caller.profile)
        self._session = ProxySession(caller.profile, caller.user, caller.session or "")
        self._injector: Injector | None = None
        self._parser: ReplyParser | None = None
        self._log_task: asyncio.Task[None] | None = None

    async def prepare(self) -> bytes | None:
        """Return the body with memory in it, or None to forward it unchanged."""
        prompt, caller = self._prompt, self._caller
        pacing.request_is_for(caller.profile)
        link = await self._look_up()
        self._store.system.check_live(caller.key)  # reading a head has refreshed the keys
        if prompt is None:
            return None
        if link and not link.is_own and link.pin:  # the provider would show the model its blocks
            raise NotFound("this user has no response or conversation with that id")
        link = link if link and link.is_own else None
        if not caller.session:
            start = prompt.conversation or prompt.previous_response or prompt.opening
            scope = filter(None, [caller.where, metadata.inherited(caller.metadata)])
            id = link.session if link else f"proxy-{caller.digest('session', start, *scope)}"
            self._session = self._session._replace(id=id)
        if not self._injects:
            return None
        given = (self._services, self._backlog, caller, self._session, prompt, self._without_memory)
        self._injector = await prompt.going_through(Injector, *given)
        asks = self._purpose != "housekeeping"
        additions = await self._injector.additions(self._head, link, asks=asks)
        if self._chain.has_memory:
            metrics.PROXY_INJECTED.inc()
        try:
            if not any(additions):
                return None
            return await prompt.going_through(with_memory, prompt, additions)
        except ValueError:
            self._without_memory(Refusal("a message of its body repeats a name"))
            return None

    def accepted(self, headers: Mapping[str, str]) -> None:
        """Call this when the provider starts a successful reply."""
        if self._prompt is None:
            self._without_memory(Refusal("its body could not be read"))
        elif self._chain.has_memory or self._captures:
            self._parser = ReplyParser(self._prompt.api, headers)

    async def feed(self, chunk: bytes | None) -> None:
        """Take the next bytes of the reply, or None at its end, before the client gets them."""
        if not (self._parser and self._prompt):
            return
        if chunk is None:
            self._parser.end()
        else:
            self._parser.feed(chunk)
        if self._prompt.may_be_chained and self._parser.reply.is_complete and not self._log_task:
            # Log now: the next request may reach another process and look up this response's id.
            await asyncio.wait([self._log_once()], timeout=self._timeout)

    def finish(self) -> "asyncio.Task[None] | None":
        """Log the exchange, however it ended, if the provider had accepted it."""
        return self._log_once() if self._parser else None

    @property
    def _chain(self) -> Chain:
        return self._injector.chain if self._injector else Chain()

    async def _look_up(self) -> Link | None:
        """Read the head, and the exchange that a history at the provider goes on from."""
        prompt, db, (profile, user, _) = self._prompt, self._store.db, self._session
        provider_id = prompt and (prompt.previous_response or prompt.conversation)
        own: Link | None = self._store.cache.get(self._key(provider_id)) if provider_id else None
        is_needed = provider_id and not own
        try:
            async with asyncio.timeout(self._timeout + (PATIENCE_SECONDS if is_needed else 0)):
                self._head = await self._store.head(profile)
                if not (prompt and provider_id):
                    return None
                find = pins.of_response if prompt.previous_response else pins.of_conversation
                return await find(db, profile, user, provider_id) or own
        except Exception as error:
            if is_needed:
                raise Unavailable("whose conversation this is cannot be read; try again") from error
            if prompt and self._injects:
                self._without_memory(error)
            self._head = None
            return own

    def _key(self, provider_id: str | None) -> Key:
        return (self._session.profile.id, 0, "link", self._session.user, provider_id)

    def _log_once(self) -> "asyncio.Task[None]":
        self._log_task = self._log_task or self._services.tasks.spawn(self._log())
        return self._log_task

    async def _log(self) -> None:
        prompt, parser, caller, session = self._prompt, self._parser, self._caller, self._session
        assert prompt and parser
        try:
            reply, said = parser.reply, None
            response = reply.id if prompt.may_be_chained else None
            for id in filter(None, (response, prompt.conversation)):
                self._store.cache.put(self._key(id), Link(True, session.id, 0), len(id))
                if self._injector:
                    self._injector.answered(id)
            response = signature_id(reply.signature) if reply.signature else response
            if self._captures and self._purpose == "turn" and not prompt.is_command:
                question = await caller.question_in(prompt)
                said = UnstoredTurn(
                    caller.viewer,
                    caller.task,
                    caller.metadata,
                    question,
                    reply.text,
                    self._store.clock(),
                    self._began,
                    self._head.number if self._head else 0,
                )
            chain = self._chain
            pin = chain.steps[-1].record.id if chain.steps else 0
            event = Exchanged(
                session.user, session.id, pin, response=response, conversation=prompt.conversation
            )
            origin = Origin(caller.key.actor, caller.request_id)
            write = partial(
                store_exchange, self._services, session, origin, event, said, chain, self._erasures
            )
            size = 4 * (len(said.question.text) + len(said.reply)) if said else 0
            turn = SavedTurn(session, origin.actor, origin.cause, event, said)
            await self._backlog.write(session.profile, write, size, turn)
            if parser.is_malformed and said:
                raise Refusal("the provider's reply was incomplete, or of an unknown form")
        except Exception as error:
            metrics.PROXY_CAPTURE_FAILURES.inc()
            self._report("a turn was not captured in full", error)

    def _without_memory(self, error: Exception) -> None:
        metrics.PROXY_MEMORY_FAILURES.inc()
        self._report("memory could not be read, so the request gets nothing new", error)

    def _report(self, what: str, error: Exception) -> None:
        if isinstance(error, Refusal | TimeoutError):
            reason = str(error) or f"no answer within {self._settings.memory_timeout_ms} ms"
            log.warning("proxy: %s: %s (%s)", what, reason, self._caller.request_id)
        else:
            log.error("proxy: %s (%s)", what, self._caller.request_id, exc_info=error)
