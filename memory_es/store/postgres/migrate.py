"""Bringing a database up to date, and giving the server a login that cannot rewrite the log."""

import secrets
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.sql import SQL, Identifier, Literal

from memory_es.domain.errors import TABLES_DROPPED, SetupError
from memory_es.store.postgres import citus, silence, views
from memory_es.store.postgres.statements import Statements

sql = Statements(__file__)

MIN_SERVER_VERSION = 150000

# A wheel holds the folder inside the package; a checkout, beside it.
_PACKAGE = Path(str(files("memory_es")))
MIGRATIONS = next(
    p for p in (_PACKAGE / "migrations", _PACKAGE.parent / "migrations") if p.is_dir()
)
REVISIONS = sorted(path.name.split("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))

Login = dict[str, str]  # user and password


def libpq_url(url: str) -> str:
    """Accept SQLAlchemy's spelling of a URL too."""
    return url.replace("postgresql+psycopg://", "postgresql://", 1)


def connect(conninfo: str) -> psycopg.Connection:
    try:
        return psycopg.connect(libpq_url(conninfo), connect_timeout=10, client_encoding="utf8")
    except psycopg.OperationalError as error:
        raise SetupError(
            f"cannot connect to the database: {' '.join(str(error).split())}"
        ) from None
    except psycopg.ProgrammingError:
        raise SetupError("MEMORY_ES_DATABASE_URL is not a PostgreSQL URL") from None


def check_in_use(conninfo: str) -> None:
    with connect(conninfo) as db:
        if db.execute("SELECT to_regnamespace('log')").fetchall() == [(None,)]:
            raise SetupError(
                "that database holds no memory; `memory-es migrate` or `serve` sets it up"
            )


def prepare(conninfo: str, server_role: str | None = None, *, distribute: bool = False) -> str:
    """Migrate if need be, and return how the server is to connect.

    An owner's login is exchanged for a restricted one, which is made on first use. With
    `server_role`, that existing role gets the server's rights instead. Any other login is used
    as it is.
    """
    with connect(conninfo) as db:
        if db.info.server_version < MIN_SERVER_VERSION:
            raise SetupError("the database must be PostgreSQL 15 or later")
        if db.info.parameter_status("server_encoding") != "UTF8":
            raise SetupError("the database must have the encoding UTF8")
        if _is_behind_transaction_pooler(db, conninfo):
            raise SetupError(
                "the database is behind a pooler in transaction mode, which would mix up prepared "
                "statements; use session mode, or connect directly"
            )
        try:
            db.execute(silence.tcp_settings())
            db.execute(sql("lock"))
            login = _prepare(db, conninfo, server_role, distribute)
            is_distributed = citus.is_distributed(db)
            db.commit()  # Neon refuses a role only now
        except psycopg.errors.InsufficientPrivilege as error:
            raise SetupError(
                f"the database refused: {error.diag.message_primary}. Use a login that owns the "
                "database and has CREATEROLE, or run `memory-es migrate --server-role ROLE` as "
                "the owner and give the server that role's URL"
            ) from None
        except (psycopg.errors.InvalidSchemaName, psycopg.errors.UndefinedTable):
            raise SetupError(TABLES_DROPPED) from None
        except psycopg.DatabaseError as error:
            reason = error.diag.message_primary or type(error).__name__
            raise SetupError(f"the database refused: {reason}") from None
    conninfo = make_conninfo(libpq_url(conninfo), **login)
    if is_distributed:
        with connect(conninfo) as db:
            citus.check_workers(db)
    return conninfo


def _is_behind_transaction_pooler(db: psycopg.Connection, conninfo: str) -> bool:
    """Whether a pooler gives this connection's session to others between its transactions."""

    def session(connection: psycopg.Connection) -> object:
        return connection.execute("SELECT pg_backend_pid()", prepare=False).fetchall()[0][0]

    if (first := session(db)) == db.info.backend_pid:  # a pooler announces an id of its own
        return False
    db.commit()
    with connect(conninfo) as other:
        return session(other) == first or session(db) != first


def _prepare(
    db: psycopg.Connection, conninfo: str, server_role: str | None, distribute: bool
) -> dict[str, Any]:
    revision = current_revision(db)
    if revision is not None and revision not in REVISIONS:
        raise SetupError(
            f"the database is at revision {revision}, newer than this memory-es knows "
            f"({REVISIONS[-1]}); upgrade memory-es"
        )
    if revision != REVISIONS[-1] or not views.are_current(db):
        upgrade(conninfo)
    if not is_owner(db):
        if distribute or server_role:
            option = "--distribute" if distribute else "--server-role"
            raise SetupError(f"{option} needs the URL of the database's owner")
        return {}
    if distribute:
        citus.distribute(db)
    login = admit_server(db, server_role)
    return login and for_pooler(db, login)


def admit_server(db: psycopg.Connection, server_role: str | None = None) -> Login:
    """Give the server's rights to that role, or else to one of our own, which is returned."""
    login = {} if server_role else kept_login(db, "server", partial(new_login, kind="server"))
    role = server_role or login["user"]
    for (api_role,) in db.execute(sql("api_roles")).fetchall():
        run_for(db, sql("hide_revision"), api_role)
    run_for(db, sql("grants"), role)
    for (function,) in db.execute(sql("revoked_lock_functions"), {"role": role}).fetchall():
        db.execute(
            SQL("GRANT EXECUTE ON FUNCTION {} TO {}").format(SQL(function), Identifier(role))
        )
    if citus.is_distributed(db):
        run_for(db, citus.sql("defaults"), role)
        if login:
            citus.store_password(db, login)
    return login


def is_owner(db: psycopg.Connection) -> bool:
    return db.execute(sql("is_owner")).fetchall() == [(True,)]


def current_revision(db: psycopg.Connection) -> str | None:
    if db.execute("SELECT to_regclass('public.alembic_version')").fetchall() == [(None,)]:
        return None
    row = db.execute("SELECT version_num FROM public.alembic_version").fetchone()
    return row[0] if row else None


def upgrade(conninfo: str) -> None:
    """Run the pending migrations and apply the views, in one transaction."""
    from alembic import command
    from alembic.config import Config
    from sqlalchemy.exc import DBAPIError

    config = Config(attributes={"conninfo": conninfo})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except DBAPIError as error:
        if isinstance(error.orig, psycopg.errors.InsufficientPrivilege):
            raise error.orig from None
        if isinstance(error.orig, psycopg.errors.InvalidSchemaName | psycopg.errors.UndefinedTable):
            raise SetupError(
                f"cannot migrate the database: {error.orig.diag.message_primary}. If tables were "
                "dropped, run `memory-es replay` with the earlier release first"
            ) from None
        raise SetupError(f"cannot migrate the database: {error.orig}") from None


def kept_login(
    db: psycopg.Connection, purpose: str, make: Callable[[psycopg.Connection], Login]
) -> Login:
    """The stored login for that purpose, or a new one.

    Roles belong to a cluster, not a database, so a restored dump gets a new one too.
    """
    if found := db.execute(sql("login"), {"purpose": purpose}).fetchone():
        return {"user": found[0], "password": found[1]}
    login = make(db)
    db.execute(sql("keep_login"), login | {"purpose": purpose})
    return login


def new_login(db: psycopg.Connection, kind: str) -> Login:
    """Every role can read the names of all others, so a name says nothing of whose it is."""
    role, password = f"memory_es_{kind}_{secrets.token_hex(4)}", secrets.token_urlsafe(32)
    sent = password.encode()
    if not db.execute(sql("is_neon")).fetchone():  # hashed here, it is in no statement log
        sent = db.pgconn.encrypt_password(sent, role.encode(), b"scram-sha-256")
    create = SQL("CREATE ROLE {} LOGIN PASSWORD {}")
    db.execute(create.format(Identifier(role), Literal(sent.decode())))
    return {"user": role, "password": password}


def for_pooler(db: psycopg.Connection, login: Login) -> Login:
    """How that role logs in by the way that `db` came.

    Supabase's pooler routes by a suffix, `role.project`, which PostgreSQL never sees.
    """
    ((own_role,),) = db.execute("SELECT session_user")
    suffix = db.info.user.removeprefix(own_role) if db.info.user.startswith(own_role) else ""
    return login | {"user": login["user"] + suffix}


def run_for(db: psycopg.Connection, statement: str, role: str) -> None:
    """Run statements in which `{role}` and `{database}` stand for names."""
    template = SQL(statement)
    ((database,),) = db.execute("SELECT current_database()")  # a pooler may know it by another name
    db.execute(template.format(role=Identifier(role), database=Identifier(database)))
