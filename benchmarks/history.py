"""What questions about the past cost on a short log and on a long one, through HTTP.

    python -m benchmarks.history [--events 1000 100000]

Both profiles have the same scenes and the same number of lines in them; the long one has a hundred
times the messages, revisions and atom versions. No answer comes from the cache of answers.
"""

import argparse
import itertools
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.process import Installation, Server

ROUNDS = 200
WRITERS = 16
LIMIT = 3  # how many times dearer the long log may be
NEVER = 10**7
FACTS = [f"I prefer PostgreSQL replica number {n} for the billing database." for n in range(20)]


class Subject:
    """A profile whose events are half messages, 40% edits of one scene and 10% of one atom."""

    def __init__(self, server: Server, events: int) -> None:
        self._server, self._team = server, f"events-{events}"
        self.message = server.say(*FACTS, team_id=self._team)[0]
        for layer in ("l1", "l2", "l3"):
            self.call(f"{layer}/generate")
        self.path = self.call("scenario/ls")["entries"][0]["path"]
        self.atom = self.call("atomic/query")["items"][0]["id"]
        self._body = self.call("scenario/read", path=self.path)["content"]
        with ThreadPoolExecutor(WRITERS) as pool:
            list(pool.map(self._write, range(events - self.call("events/list", limit=1)["head"])))
        self.head = self.call("events/list", limit=1)["head"]
        self._turn = itertools.count()

    def call(self, route: str, /, **fields: object) -> dict:
        return self._server.call(route, team_id=self._team, **fields)

    def some_event(self) -> int:
        return 100 + next(self._turn) * 7919 % (self.head - 100)

    def _write(self, n: int) -> None:
        if n % 10 < 5:
            self._server.say(f"Message {n}", team_id=self._team, session_id=f"temp:{n % 50}")
        elif n % 10 < 9:
            self.call("scenario/write", path=self.path, content=f"{self._body}\nChecked {n} times")
        else:
            self.call("atomic/update", id=self.atom, content=f"I prefer replica {n}.")


QUESTIONS: dict[str, Callable[[Subject], object]] = {
    "history": lambda s: s.call("scenario/history", path=s.path),
    "blame": lambda s: s.call("scenario/blame", path=s.path),
    "blame as_of": lambda s: s.call("scenario/blame", path=s.path, as_of=s.some_event()),
    "read as_of": lambda s: s.call("scenario/read", path=s.path, as_of=s.some_event()),
    "diff": lambda s: s.call("scenario/diff", path=s.path, from_as_of=s.some_event()),
    "atom history": lambda s: s.call("atomic/history", id=s.atom, limit=50),
    "trace": lambda s: s.call("conversation/trace", id=s.message),
    "log of a scene": lambda s: s.call("events/list", path=s.path, newest=True, limit=50),
}


def milliseconds(question: Callable[[Subject], object], subject: Subject) -> float:
    started = time.perf_counter()
    question(subject)
    return 1000 * (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs=2, default=[1000, 100_000])
    sizes = parser.parse_args().events
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o711)
        with Installation(Path(folder, "data")) as installation:
            installation.configure(
                {"pipeline": {"l2DelayAfterL1Seconds": NEVER, "l2MaxIntervalSeconds": NEVER}}
            )
            server, ratios = installation.serve(), []
            subjects = [Subject(server, size) for size in sizes]
            print(f"{'median ms':16}", *(f"{subject.head:>9,}" for subject in subjects), "  ratio")
            for name, question in QUESTIONS.items():
                rounds = [[milliseconds(question, s) for s in subjects] for _ in range(ROUNDS)]
                short, long = map(statistics.median, zip(*rounds, strict=True))
                ratios.append(long / short)
                print(f"{name:16} {short:9.2f} {long:9.2f} {long / short:7.2f}", flush=True)
    if max(ratios) > LIMIT:
        raise SystemExit(f"a question costs over {LIMIT} times as much on the long log")


if __name__ == "__main__":
    main()
