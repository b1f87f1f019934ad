"""One `recall` through each interface, on real conversations, with default settings.

    python -m benchmarks.recall conversations.json.gz [--copies 4] [--queries 100]

The file has the form that `context_eval.py` takes. The small profile holds its first conversation,
and the large one `--copies` of them all. The queries are the users' own messages. Every interface
gets the same ones, since some cost several times what others do, and each query has been asked once
before. The proxy's figure is what it adds to the first request of a session, which gets two blocks.
Unlike the others it is taken after a pause, which alone makes a `recall` twice as slow.
"""

import argparse
import asyncio
import gzip
import json
import random
import statistics
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import proxy
from benchmarks.interfaces import Interfaces
from benchmarks.rig import installed, milliseconds, print_table
from memory_es.domain.messages import split_into_contents
from tests.server.mcp.hosts import over_http
from tests.support.process import Server

BATCH = 100
Json = dict[str, Any]


def load(server: Server, team: str, conversations: Sequence[Json]) -> int:
    """Returns the number of messages."""
    call, count = partial(server.call, team_id=team), 0
    for number, session in enumerate(s for c in conversations for s in c["sessions"]):
        said = [
            {"role": turn["role"], "content": content}
            for turn in session["turns"]
            for content in split_into_contents(turn["text"])
            if content.strip()
        ]
        for first in range(0, len(said), BATCH):
            call("conversation/add", session_id=f"s{number}", messages=said[first : first + BATCH])
        count += len(said)
    for layer in ("l1", "l2", "l3"):
        while call(f"{layer}/generate")["status"] == "completed":
            pass
    return count


async def median(ask: Callable[[str], Awaitable[object] | object], queries: list[str]) -> float:
    return statistics.median([await milliseconds(partial(ask, query)) for query in queries])


def through_proxy(server: Server, provider: proxy.Client, team: str, queries: list[str]) -> float:
    client, added = proxy.Client(int(server.url.rpartition(":")[2]), server.key), []
    for number, query in enumerate(queries):
        asked = {"model": "m", "stream": True, "messages": [{"role": "user", "content": query}]}
        direct, _, _ = provider.post("/v1/chat/completions", asked)
        path = f"/proxy/{team}/default/v1/chat/completions"
        added.append(client.post(path, asked, f"temp:{number}")[0] - direct)
    return statistics.median(added)


async def measure(
    server: Server, interfaces: Interfaces, team: str, queries: list[str]
) -> list[float | None]:
    calls = [{"query": query} for query in queries]
    first = await interfaces.http("recall", team, calls)
    times = [
        first,
        await interfaces.http("recall", team, calls),
        *await interfaces.python("recall", team, calls),
        interfaces.typescript("recall", team, calls),
    ]
    async with over_http(server, f"team={team}") as host:
        return [*times, await median(lambda query: host.use("recall", query=query), queries)]


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--copies", type=int, default=4)
    parser.add_argument("--queries", type=int, default=100)
    args = parser.parse_args()
    conversations = json.loads(gzip.decompress(args.file.read_bytes()))
    profiles = {"small": conversations[:1], "large": conversations * args.copies}
    with proxy.providing() as (provider, config), installed(config) as installation:
        server, rows = installation.serve(), []
        interfaces = Interfaces(installation, server)
        for team, own in profiles.items():
            messages = load(server, team, own)
            turns = (turn for c in own for session in c["sessions"] for turn in session["turns"])
            said = [turn["text"][:300] for turn in turns if turn["role"] == "user"]
            queries = random.Random(1).choices(said, k=args.queries)
            times = await measure(server, interfaces, team, queries)
            rows.append([f"{messages:,}", *times, through_proxy(server, provider, team, queries)])
    clients = ["Python", "Python, async", "TypeScript"]
    print_table(["Median ms, by messages", "First time", "HTTP", *clients, "MCP", "Proxy"], rows)


if __name__ == "__main__":
    asyncio.run(main())
