"""Sharding by profile, with Citus.

- All rows of a profile are on one worker, `work.moves` included: a commit reaches the nodes one
  after the other, and a move must not be seen before its events. The rest stays on the coordinator.
- Citus reads shards with the rights of whoever asks, not with those of a view's owner. So each
  reporting view is made to call a function, with the owner's rights, for every profile that the
  login may see and the query wants. The function holds the view's own query, for that one profile.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg.sql import SQL, Composable, Identifier, Literal

from memory_es.domain.errors import SetupError
from memory_es.domain.profile import SYSTEM
from memory_es.store.postgres.statements import Statements

sql = Statements(__file__)

ANCHOR_TABLE = "log.streams"  # the others are colocated with it
# Conditions on these choose the profiles, before any function is called.
_PROFILE_COLUMNS = {
    "instance": "p.instance",
    "team_id": "CASE WHEN NOT p.personal THEN p.team END",
    "agent_id": "p.agent",
    "personal_user_id": "CASE WHEN p.personal THEN p.team END",
    "profile_id": "p.profile_id",
}


def is_distributed(db: psycopg.Connection) -> bool:
    return ANCHOR_TABLE in _distributed(db)


def _distributed(db: psycopg.Connection) -> set[str]:
    if not db.execute(sql("is_installed")).fetchone():
        return set()
    return {name for (name,) in db.execute(sql("distributed"))}


@contextmanager
def coordinator_only(db: psycopg.Connection) -> Iterator[None]:
    """Keep DDL from the workers, inside a transaction. Without Citus this has no effect.

    Citus would copy a view there, and from then on refuse to let it use a local table.
    """
    db.execute("SET LOCAL citus.enable_ddl_propagation = off")
    yield
    db.execute("SET LOCAL citus.enable_ddl_propagation = on")


def distribute(db: psycopg.Connection) -> None:
    """Shard whatever is not yet sharded, with its rows, in the caller's transaction."""
    from memory_es.store import schema

    if not db.execute(sql("is_installed")).fetchone():
        raise SetupError("--distribute needs the extension citus in this database, and its workers")
    db.execute(sql("sequential"))
    db.execute("SET LOCAL search_path = pg_catalog")  # so that names are printed in full
    wanted = [t.fullname for t in schema.metadata.sorted_tables if "profile_id" in t.c]
    wanted.remove(schema.feed.fullname)
    done = _distributed(db)
    new = [
        name for name in sorted(wanted, key=lambda name: name != ANCHOR_TABLE) if name not in done
    ]
    views = db.execute(sql("plain_views")).fetchall()
    with coordinator_only(db):
        db.execute(sql("visible_profiles"))
        for view in views:
            _query_per_profile(db, *view)
    for copied in db.execute(sql("copied_views")).fetchall():
        db.execute(sql("stop_copying"), copied)
    db.execute(sql("replica_identity"))
    for name in new:
        colocate_with = "none" if name == ANCHOR_TABLE else ANCHOR_TABLE
        db.execute(sql("distribute"), {"table": name, "colocate_with": colocate_with})
    for name in new:
        db.execute(sql("drop_local_rows"), {"table": name})


def _query_per_profile(
    db: psycopg.Connection, view: str, query: str, columns: list[list[str]]
) -> None:
    # Citus sends a query to one shard only if every table in it is compared with the one id.
    query = re.sub(r"\bp\.(profile|readable)_id\b", "$1", query)
    query = query.replace(
        "scoping.profiles p", f"(SELECT * FROM {ANCHOR_TABLE} WHERE profile_id = $1) p"
    )
    body = SQL("BEGIN RETURN QUERY EXECUTE {} USING $1; END").format(Literal(query))
    declared, selected = list[Composable](), list[Composable]()
    for name, kind, collation in columns:
        declared.append(SQL("{} {}").format(Identifier(name), SQL(kind)))
        value = SQL(_PROFILE_COLUMNS[name]) if name in _PROFILE_COLUMNS else Identifier("own", name)
        collate = SQL(" COLLATE ") + Identifier(collation) if collation else SQL("")
        selected.append(SQL("({}){} AS {}").format(value, collate, Identifier(name)))

    def run(statement: str, **parts: Composable) -> None:
        parts["function"] = Identifier(f"{view}_of")
        db.execute(sql(statement, **{name: part.as_string(db) for name, part in parts.items()}))

    run("rows_of_profile", columns=SQL(", ").join(declared), body=Literal(body.as_string(db)))
    run("view", view=Identifier(view), columns=SQL(", ").join(selected))


def store_password(db: psycopg.Connection, login: dict[str, str]) -> None:
    """The coordinator logs in to the workers as the server's role, so it needs that password."""
    if db.execute(sql("may_keep_passwords")).fetchone():
        db.execute(sql("keep_password"), login)


def check_workers(db: psycopg.Connection) -> None:
    """Later, a login that the workers refuse would only look like an outage."""
    try:
        db.execute(f"SELECT FROM {ANCHOR_TABLE} WHERE profile_id = %s", [SYSTEM.id])
    except psycopg.OperationalError as error:
        reason = " ".join(str(error.diag.message_primary).split())
        raise SetupError(
            f"Citus cannot reach a worker: {reason}. If it wants a password, add that of "
            f"{db.info.user} to pg_dist_authinfo"
        ) from None
