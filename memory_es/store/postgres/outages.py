"""Why the database fails, in fixed words.

Any caller can read them, also on `/health`, so they never quote the error: it names hosts and
roles, and may hold memory. A failed connection has no SQLSTATE, only its text.
"""

import re
import shutil
from contextlib import suppress
from pathlib import Path

import psycopg

DISK_FULL = "its disk is full"
READ_ONLY = "it is read-only"
NO_ANSWER = "it does not answer in time"
BUSY = "all of this process's connections are in use"

MIN_FREE_BYTES = 16 << 20  # one WAL segment

_TOO_MANY = "it has too many connections"
_RESTARTING = "it is starting or stopping"
_BY_SQLSTATE = {
    "25006": READ_ONLY,
    "53100": DISK_FULL,
    "53200": "it is out of memory",
    "53300": _TOO_MANY,
    "57P01": _RESTARTING,
    "57P02": _RESTARTING,
}
# The words of PostgreSQL, libpq, psycopg, PgBouncer and Supavisor. The first match counts.
_BY_TEXT = {
    r"no space left on device|disk quota exceeded|wrote only \d+ of": DISK_FULL,
    r"too many (clients|connections)|connection slots|max.?client|no more connections": _TOO_MANY,
    r"authentication failed|pg_hba\.conf|not permitted to log in|no password supplied"
    r"|permission denied for database|role .* does not exist|no such user"
    r"|tenant.*user.* not found": "it refuses the login of the server's role",
    r"database .* does not exist|no such database": "it has no database of that name",
    r"failed to resolve host|could not translate host name": "its host name is unknown",
    r"the database system is": _RESTARTING,
    r"certificate|does not support SSL": "TLS cannot be set up",
    r"connection refused|no such file": "nothing listens at its address",
    r"unreachable|no route to host": "its host cannot be reached",
    r"timeout expired|timed out": NO_ANSWER,
    r"closed|connection is lost|eof detected|reset by peer": "the connection was lost",
}


def cause_of(error: psycopg.Error) -> str | None:
    # Citus passes on a worker's failed insert as an internal error, with only its text.
    if error.sqlstate not in (None, psycopg.errors.InternalError_.sqlstate):
        return _BY_SQLSTATE.get(error.sqlstate)
    found = (cause for words, cause in _BY_TEXT.items() if re.search(words, str(error), re.I))
    return next(found, None)


def is_worker_lost(error: psycopg.Error) -> bool:
    """Citus has no SQLSTATE for this, which an insert meets after a worker has restarted."""
    return str(error).startswith("failure on connection marked as essential")


def is_full(folder: Path) -> bool:
    """PostgreSQL stops if it cannot write its WAL, and then cannot tell us why."""
    with suppress(OSError):
        return shutil.disk_usage(folder).free < MIN_FREE_BYTES
    return False
