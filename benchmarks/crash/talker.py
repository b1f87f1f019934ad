"""An agent that talks to its model through the proxy, to either server.

The proxy answers before it has stored the turn, and a server that is killed loses what it holds. So
the talker looks for each turn, and sends it again only if its server has been killed since.
"""

import asyncio
import random
import time
from typing import Any

from benchmarks.crash import marks
from benchmarks.crash.author import AGENT, PAGE
from benchmarks.crash.caller import GIVE_UP_SECONDS, Caller, Server, Unanswered
from benchmarks.crash.findings import Promise
from benchmarks.crash.marks import Write
from benchmarks.crash.upstream import Prompts

TURNS = 5  # in a conversation
ERASED = 0.4  # the share of conversations

Messages = list[dict[str, str]]


class Talker:
    def __init__(self, caller: Caller, prompts: Prompts, seed: str, team: str, user: str) -> None:
        self.ids = {"team_id": team, "agent_id": AGENT, "user_id": user}
        self.chance = random.Random(f"{seed} {team} {user}")
        self.sessions: list[list[Write]] = [[]]
        self.erased: list[Write] = []
        self.patience: float = GIVE_UP_SECONDS
        self._history: Messages = []
        self._shown: Messages = []  # the last prompt, as far as it has to stay
        self._caller, self._findings, self._prompts = caller, caller.findings, prompts

    def __str__(self) -> str:
        return f"{self.ids['team_id']}/{self.ids['user_id']}"

    async def step(self) -> None:
        if self.sessions == [[]]:  # so that every conversation opens with a block
            persona = {"content": "Answer briefly.", "audience": "user"}
            fields = self.ids | persona | {"idempotency_key": str(self)}
            await self._caller.insist(self.chance, "core/write", fields)
        if len(self.sessions[-1]) < TURNS:
            return await self.turn()
        return await (self.erase() if self.chance.random() < ERASED else self._next_session())

    async def turn(self) -> None:
        write = Write(next(self._caller.serials), 2)
        self.sessions[-1].append(write)
        self._history.append(write.messages[0])
        is_stored, tries = False, 0
        while not is_stored:
            server, kills, prompt, count = await self._send()
            self._check_prompt(prompt)
            is_stored, tries = await self._await_turn(write, server, kills), tries + count
        self._shown = prompt if tries == 1 else self._shown  # else any try's block may count
        self._history.append({"role": "assistant", "content": write.reply})
        self._findings.seen["Proxied turns"] += 1

    async def erase(self) -> None:
        """The last request then comes once more, as from a client that had no answer."""
        target = self.ids | {"session_ids": [self._session]}
        answer = await self._caller.insist(self.chance, "erase", target)
        self._findings.seen["Acknowledged erasures"] += 1
        self._history.pop()
        if answer.data["event"]:  # else an earlier try has erased it, perhaps on the other server
            await self._send_under_a_new_key(answer.server)
        await self._send()
        self.erased += self.sessions[-1]
        self.sessions[-1] = []
        await self._next_session()

    async def review(self, server: Server) -> None:
        for number, writes in enumerate(self.sessions):
            found, where = await self._stored(str(number), server), f"{self}/{number} on {server}"
            is_exact = found == {write: {0: 1, 1: 1} for write in writes}
            self._findings.expect(Promise.TURNS, is_exact, f"{where}: has {found} for {writes}")

    @property
    def _session(self) -> str:
        return str(len(self.sessions) - 1)

    @property
    def _path(self) -> str:
        return f"/proxy/{self.ids['team_id']}/{AGENT}/v1/chat/completions"

    def _headers(self, attempt: str) -> dict[str, str]:
        return {"x-user-id": self.ids["user_id"], "x-session-id": self._session, "x-try": attempt}

    async def _next_session(self) -> None:
        self.sessions.append([])
        self._history, self._shown = [], []

    async def _send(self) -> tuple[Server, int, Messages, int]:
        """Who answered, its kills until then, the provider's prompt, and the number of tries."""
        body = {"model": "m", "messages": self._history, "stream": self.chance.random() < 0.5}
        deadline, tries = time.monotonic() + GIVE_UP_SECONDS, 0
        while time.monotonic() < deadline:
            server, name = self.chance.choice(self._caller.servers), str(next(self._caller.serials))
            kills, tries = server.kills, tries + bool(server.url)
            if await self._caller.post(server, self._path, body, self._headers(name)):
                return server, kills, self._prompts.pop(name), tries
            await asyncio.sleep(0.05)
        self._findings.expect(Promise.ANSWERS, False, f"{self} was never answered")
        raise Unanswered(self._path)

    async def _send_under_a_new_key(self, server: Server) -> None:
        """To the server that has the erasure's receipt."""
        caller, name = self._caller, str(next(self._caller.serials))
        if made := await caller.ask(server, "keys/create", {"name": name, "allow": ["write"]}):
            body = {"model": "m", "messages": self._history}
            await caller.post(server, self._path, body, self._headers(name), key=made.data["key"])
            self._findings.seen["Erased turns sent under a new key"] += name in self._prompts

    def _check_prompt(self, prompt: Messages) -> None:
        self._findings.seen["Prompts with memory in them"] += prompt != self._history
        is_kept = prompt[: len(self._shown)] == self._shown
        self._findings.expect(Promise.PROMPTS, is_kept, f"{self}: {self._shown} became {prompt}")
        own = {write for writes in self.sessions for write in writes}
        others = marks.anywhere(message["content"] for message in prompt).keys() - own
        self._findings.expect(Promise.PROMPTS, not others, f"{self} was shown {others}")

    async def _await_turn(self, write: Write, server: Server, kills: int) -> bool:
        """False if it has to be sent again."""
        deadline = time.monotonic() + self.patience
        while len((await self._stored(self._session)).get(write, ())) < write.size:
            if server.kills != kills:
                return False
            if time.monotonic() > deadline:
                self._findings.expect(Promise.TURNS, False, f"{server} never stored {write}")
                break
            await asyncio.sleep(0.05)
        return True

    async def _stored(self, session: str, via: Server | None = None) -> marks.Parts:
        fields: dict[str, Any] = self.ids | {"session_id": session, "limit": PAGE}
        answer = await self._caller.insist(self.chance, "conversation/query", fields, via)
        return marks.anywhere(message["content"] for message in answer.data["messages"])
