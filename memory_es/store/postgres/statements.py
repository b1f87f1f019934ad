"""Named SQL statements. Each module keeps its own in a `.sql` file of the same name."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Self, TypeVar

import msgspec

CHUNK = 1000  # ids in one look-up

T = TypeVar("T")


class SqlStatement(str):
    """SQL, with the wording that a connection to Citus sends instead.

    Citus runs a statement on one shard only if it sees the profile's id beside every table, and
    does not accept all SQL across shards.
    """

    on_citus: str

    def __new__(cls, text: str, on_citus: str) -> Self:
        statement = super().__new__(cls, text)
        statement.on_citus = on_citus
        return statement


class Statements:
    """`sql = Statements(__file__)`; then `sql("a")` is the statement after `-- name: a`.

    `{name}` in a statement stands for that keyword argument, if given. A line may end in
    `-- only on Citus` or `-- not on Citus`. If the file has an `a_on_citus`, Citus gets that one.
    """

    def __init__(self, module_file: str) -> None:
        self._file = Path(module_file).with_suffix(".sql")

    @cache  # noqa: B019 (an instance lives as long as its module)
    def __call__(self, name: str, /, **parts: str) -> SqlStatement:
        pieces = re.split(r"(?m)^-- name: (\w+)\n", self._file.read_text(encoding="utf-8"))
        texts = dict(zip(pieces[1::2], pieces[2::2], strict=True))

        def worded(text: str, dropped: str) -> str:
            lines = (line for line in text.splitlines() if not line.endswith(dropped))
            text = "\n".join(lines).strip().removesuffix(";")
            return re.sub(r"\{(\w+)\}", lambda found: parts.get(found[1], found[0]), text)

        return SqlStatement(
            worded(texts[name], dropped="-- only on Citus"),
            worded(texts.get(f"{name}_on_citus", texts[name]), dropped="-- not on Citus"),
        )


def conditions(known: Mapping[str, str], values: Mapping[str, object]) -> str:
    """The SQL conditions of those filters that have a value."""
    return "".join(f" AND {known[name]}" for name in known if values.get(name) is not None)


def chunks(ids: Iterable[T], size: int = 0) -> list[list[T]]:
    items, size = list(ids), size or CHUNK
    return [items[start : start + size] for start in range(0, len(items), size)]


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def array(items: Iterable[int | str]) -> str:
    """An array literal of numbers or profile ids; psycopg would adapt a list item by item."""
    return "{" + ",".join(map(str, items)) + "}"
