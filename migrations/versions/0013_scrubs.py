"""Which erasures a scrub has covered

The table starts empty, so the erasures of earlier releases are scrubbed too.
"""

from contextlib import suppress

import psycopg
import sqlalchemy as sa
from alembic import op

from memory_es.domain.errors import SetupError
from memory_es.store.postgres import citus

revision = "0013"
down_revision = "0012"

COLUMNS = (("work.vectors", "vector"), ("log.texts", "salt"))


def upgrade() -> None:
    op.create_table(
        "scrubs",
        sa.Column("profile_id", sa.Uuid(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("profile_id", name="scrubs_pkey"),
        schema="work",
    )
    # Statistics would keep samples of them past an erasure. With its salt, a text can be guessed.
    db = op.get_bind().connection.driver_connection
    for table, column in COLUMNS:
        _stop_sampling(db, table, column)
    # Giving a column its own type drops its samples. PostgreSQL refuses if a user's view reads it.
    for table, column in COLUMNS:
        with suppress(psycopg.errors.FeatureNotSupported), db.transaction():
            db.execute(f"ALTER TABLE {table} ALTER {column} TYPE bytea")


def _stop_sampling(db: psycopg.Connection, table: str, column: str) -> None:
    """Citus refuses to pass this on, so each shard is altered through a connection of its own.

    That would wait for a lock that this transaction held; no earlier step takes one on them.
    """
    alter = f"ALTER TABLE %s ALTER {column} SET STATISTICS 0"
    with citus.coordinator_only(db):
        db.execute(alter % table)
    if citus.is_distributed(db):
        failures = "SELECT result FROM run_command_on_placements(%s, %s) WHERE NOT success"
        if failure := db.execute(failures, [table, alter]).fetchone():
            raise SetupError(f"cannot alter a shard of {table}: {failure[0]}")
