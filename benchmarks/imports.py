"""How fast `memory-es import` loads, and how much memory it takes, at two sizes.

    python -m benchmarks.imports [--messages 50000 500000] [--kinds lines reference]

Each figure is of the whole command, from its start to its exit, on a running PostgreSQL with fsync
on. The memory is the peak resident size of the command alone. Messages have 170 characters on
average. It exits with status 1 if a rate is below the bound, or if memory grows with the size.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.rig import installed, print_table, scratch
from tests.support.process import Installation
from tests.transfer.imports.samples import Reference, at, ms

LEAST_RATE = 10_000  # messages a second
MOST_GROWTH = 1.25  # of the peak, from the smallest size to the largest
PER_SESSION = 20
USERS = 50
AGENTS, SESSIONS = 300, 3000  # that a mixed log has going at once


def turns(count: int) -> Iterator[tuple[int, str, str]]:
    chance = random.Random(7)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(5000)]
    for n in range(count):
        yield (
            n,
            ("user", "assistant")[n % 2],
            " ".join(chance.choices(words, k=chance.randint(3, 50))),
        )


def write_lines(file: Path, records: Iterator[object]) -> Path:
    with file.open("w") as output:
        output.writelines(f"{json.dumps(record)}\n" for record in records)
    return file


def lines(folder: Path, count: int) -> Path:
    records = ({"role": role, "content": text} for _, role, text in turns(count))
    return write_lines(folder / "log.jsonl", records)


def dated(folder: Path, count: int) -> Path:
    records = (
        {"role": role, "content": text, "timestamp": at(n), "session_id": f"s{n // PER_SESSION}"}
        for n, role, text in turns(count)
    )
    return write_lines(folder / "log.jsonl", records)


def mixed(folder: Path, count: int) -> Path:
    """Neighbouring lines share no session, so nearly every message is an event of its own."""
    records = (
        {"role": role, "content": text, "timestamp": at(n)}
        | {"agent_id": f"a{n % SESSIONS % AGENTS}", "session_id": f"s{n % SESSIONS}"}
        for n, role, text in turns(count)
    )
    return write_lines(folder / "log.jsonl", records)


def chatgpt(folder: Path, count: int) -> Path:
    with (file := folder / "conversations.json").open("w") as output:
        mapping: dict[str, object] = {}
        for n, role, text in turns(count):
            content = {"content_type": "text", "parts": [text]}
            message = {"author": {"role": role}, "content": content, "create_time": ms(n) / 1000}
            mapping[f"n{n}"] = {"message": message, "parent": f"n{n - 1}" if mapping else None}
            if len(mapping) == PER_SESSION or n == count - 1:
                output.write("[" if n < PER_SESSION else ",")
                output.write(
                    json.dumps({"id": f"c{n}", "current_node": f"n{n}", "mapping": mapping})
                )
                mapping = {}
        output.write("]")
    return file


def reference(folder: Path, count: int) -> Path:
    """With an atom for every tenth message, which the rate does not count."""
    source = Reference(folder)
    with closing(source.connect()) as db:
        db.execute("BEGIN")
        for n, role, text in turns(count):
            id, session, user = (
                f"msg-{n * 2654435761 % 2**48:012x}",
                f"s{n // PER_SESSION}",
                f"u{n // PER_SESSION % USERS}",
            )
            owner = ("acme", "", user, "builder")
            row = (id, session, session, role, text, at(n), ms(n), *owner)
            db.execute(f"INSERT INTO l0_conversations VALUES ({','.join('?' * len(row))})", row)
            line = {"id": id, "sessionKey": session, "teamId": "acme", "userId": user}
            source.line("conversations", **line, role=role, content=text, timestamp=ms(n))
            if not n % 10:
                row = (
                    f"m_{n}",
                    text,
                    "episodic",
                    50,
                    "Work",
                    session,
                    session,
                    at(n),
                    at(n),
                    *owner,
                    0,
                )
                db.execute(f"INSERT INTO l1_records VALUES ({','.join('?' * len(row))})", row)
                source.line("records", id=f"m_{n}", content=text, source_message_ids=[id])
        db.execute("COMMIT")
    return folder


KINDS: dict[str, tuple[str, Callable[[Path, int], Path]]] = {
    "lines": ("JSON Lines", lines),
    "dated": ("JSON Lines with times and sessions", dated),
    "mixed": ("JSON Lines that mix agents and sessions", mixed),
    "chatgpt": ("ChatGPT", chatgpt),
    "reference": ("The reference", reference),
}


def measure(installation: Installation, path: Path, fate: str, count: int) -> tuple[int, int]:
    """Messages a second, and megabytes at the peak."""
    command = [sys.executable, "-m", "memory_es", "import", str(path), "--json"]
    started = time.perf_counter()
    with subprocess.Popen(command, env=installation.env, stdout=subprocess.PIPE) as process:
        assert process.stdout
        summary = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    seconds = time.perf_counter() - started
    assert (summary[fate]["messages"], summary["left_out"]) == (count, 0), summary
    return round(count / seconds), usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, nargs="+", default=[50_000, 500_000])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    arguments, misses = parser.parse_args(), []

    def rows() -> Iterator[list[object]]:
        for label, make in map(KINDS.__getitem__, arguments.kinds):
            peaks = []
            for count in sorted(arguments.messages):
                with scratch() as folder, installed() as installation:
                    path = make(folder, count)
                    installation.serve().stop()  # makes the database
                    with installation.postgres:
                        rate, peak = measure(installation, path, "added", count)
                        again, _ = measure(installation, path, "present", count)
                peaks.append(peak)
                if rate < LEAST_RATE or peak > MOST_GROWTH * peaks[0]:
                    misses.append(f"{label} at {count:,}")
                yield [label, count, rate, again, peak]

    print_table(["Input", "Messages", "A second", "A second, again", "Peak MB"], rows())
    sys.exit(f"Beyond a bound: {'; '.join(misses)}" if misses else 0)


if __name__ == "__main__":
    main()
