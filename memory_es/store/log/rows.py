"""Rows waiting to be written, and the statement that writes them.

Live appends and replay both come through here. Each table's rows travel as one JSON parameter,
which costs Python almost nothing however many there are.
"""

import operator
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from memory_es.store.pacing import give_way
from memory_es.store.postgres.database import Reader
from memory_es.store.postgres.statements import SqlStatement, array, as_json

Row = dict[str, Any]

ROWS_PER_STATEMENT = 1000
CHARS_PER_STATEMENT = 1 << 20

_MERGES: dict[str, tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]] = {
    "sum": (operator.add, operator.add),  # in Python and in SQL
    "max": (max, sa.func.greatest),
    "given": (lambda old, new: new or old, lambda old, new: sa.func.coalesce(new, old)),
}


def binary(value: bytes) -> str:
    """A `bytea` value as JSON has to spell it."""
    return "\\x" + value.hex()


class Rows:
    def __init__(self, schema: str = "derived") -> None:
        self._schema = schema  # where projections go
        self._rows: defaultdict[sa.Table, list[Row]] = defaultdict(list)
        self._keyed: dict[tuple[Any, ...], Row] = {}
        self._closed: defaultdict[sa.Table, list[Row]] = defaultdict(list)

    def __len__(self) -> int:
        return sum(map(len, self._rows.values())) + sum(map(len, self._closed.values()))

    def insert(self, table: sa.Table, row: Row) -> None:
        self._rows[table].append(row)

    def upsert(self, table: sa.Table, row: Row) -> None:
        key_of, merges = _upsert_plan(table)
        waiting = self._keyed.setdefault((table, key_of(row)), row)
        if waiting is row:
            self._rows[table].append(row)
        else:
            waiting.update(row | {name: merge(waiting[name], row[name]) for name, merge in merges})

    def open(self, table: sa.Table, row: Row) -> None:
        """Add the row that is in force for its `id` from now on."""
        self._keyed[table, row["profile_id"], row["id"]] = row
        self._rows[table].append(row)

    def close(self, table: sa.Table, profile_id: str, item: str, number: int) -> None:
        """End the row that is in force for the id `item`."""
        if waiting := self._keyed.pop((table, profile_id, item), None):
            waiting["until"] = number
        else:
            self._closed[table].append({"profile_id": profile_id, "id": item, "until": number})

    async def flush(self, db: Reader, chars: int = 0) -> None:
        """Encoding a statement holds the event loop, so many rows or `chars` go in several."""
        most = min(ROWS_PER_STATEMENT, len(self) * CHARS_PER_STATEMENT // (chars or 1) or 1)
        while len(self) > most:
            await db.fetch(*self._split_off(most).take())
            await give_way()
        if self._rows or self._closed:
            await db.fetch(*self.take())

    def _split_off(self, count: int) -> "Rows":
        """Rows are closed first, since that must not reach the new ones."""
        part = Rows(self._schema)
        for waiting, taken in ((self._closed, part._closed), (self._rows, part._rows)):
            while waiting and count:
                table, rows = next(iter(waiting.items()))
                taken[table], rows[:count] = rows[:count], []
                count -= len(taken[table])
                if not rows:
                    del waiting[table]
        return part

    def take(self) -> tuple[SqlStatement, dict[str, Any]]:
        """The statement that writes the waiting rows, and its parameters."""
        rows, closed = self._rows, self._closed
        self._rows, self._keyed, self._closed = defaultdict(list), {}, defaultdict(list)
        params = {table.name: as_json(new) for table, new in rows.items()}
        params |= {f"{table.name}_closed": as_json(ends) for table, ends in closed.items()}
        params["closing"] = array({end["profile_id"] for ends in closed.values() for end in ends})
        return _statement(frozenset(closed), frozenset(rows), self._schema), params


@cache
def _statement(
    closed: frozenset[sa.Table], written: frozenset[sa.Table], schema: str
) -> SqlStatement:
    def joined(steps: list[str]) -> str:
        return f"WITH {', '.join(f'step{n} AS ({step})' for n, step in enumerate(steps))} SELECT 1"

    by_name = operator.attrgetter("name")
    closes = [_close(table, schema) for table in sorted(closed, key=by_name)]
    writes = [_write(table, schema) for table in sorted(written, key=by_name)]
    return SqlStatement(joined([*closes, *writes]), joined([c.on_citus for c in closes] + writes))


@cache
def _upsert_plan(
    table: sa.Table,
) -> tuple[Callable[[Row], Any], list[tuple[str, Callable[[Any, Any], Any]]]]:
    merges = [(c.name, _MERGES[c.info["merge"]][0]) for c in table.c if c.info.get("merge")]
    return operator.itemgetter(*table.primary_key.columns.keys()), merges


def _records(parameter: str, columns: list[sa.Column[Any]]) -> sa.TableValuedAlias:
    source = sa.func.json_to_recordset(sa.literal_column(f"%({parameter})s::json"))
    typed = (sa.column(column.name, column.type) for column in columns)
    return source.table_valued(*typed).render_derived("given", with_types=True)


def _compiled(statement: sa.ClauseElement, schema: str) -> str:
    dialect = postgresql.dialect(paramstyle="named")  # type: ignore[no-untyped-call]
    translate: dict[str | None, str] = {"derived": schema}
    return str(
        statement.compile(
            dialect=dialect, schema_translate_map=translate, render_schema_translate=True
        )
    )


@cache
def _write(table: sa.Table, schema: str) -> str:
    columns = [column for column in table.c if column.computed is None]
    # With a star, the usual statements stay under the 4,096 bytes that psycopg caches.
    given = sa.select(sa.text("*")).select_from(_records(table.name, columns))
    insert = postgresql.insert(table).from_select(columns, given)
    if table.info["rows"] != "upsert":
        return _compiled(insert, schema)
    updates = {}
    for column in columns:
        new, merge = insert.excluded[column.name], column.info["merge"]
        if not column.primary_key:
            updates[column.name] = _MERGES[merge][1](column, new) if merge else new
    upsert = insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=updates)
    return _compiled(upsert, schema)


@cache
def _close(table: sa.Table, schema: str) -> SqlStatement:
    """Rows that the same statement inserts are invisible to it, so they stay open.

    On Citus, where each step sees the earlier ones, that holds because it comes first.
    """
    ends = _records(f"{table.name}_closed", [table.c.profile_id, table.c.id, table.c.until])
    same = (table.c.profile_id == ends.c.profile_id, table.c.id == ends.c.id)
    update = table.update().where(*same, table.c.until.is_(None)).values(until=ends.c.until)
    text = _compiled(update, schema)
    return SqlStatement(text, f"{text} AND {table.name}.profile_id = ANY (%(closing)s::uuid[])")
