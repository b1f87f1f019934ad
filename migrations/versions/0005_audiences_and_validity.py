"""Audiences and validity

All that is there was written without audiences: atoms are their users' alone, documents are the
team's, and their lines are marked as mixed. The rows come out as a replay would make them.
"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ID = sa.Text(collation="C")
TIME = sa.DateTime(timezone=True)
PROGRESS = (
    "atoms_changed",
    "l2_cursor",
    "l2_served",
    "scenes_changed",
    "new_facts",
    "persona_wanted",
    "l3_cursor",
)

USERS = """
    INSERT INTO derived.audiences
    SELECT profile_id, user_id,
           coalesce(max(since) FILTER (WHERE change IN ('written', 'removed')), 0), 0, 0, 0, 0, 0, 0
    FROM derived.atoms
    GROUP BY profile_id, user_id
"""
TEAMS = """
    INSERT INTO derived.audiences
    SELECT profile_id, '', 0, 0, 0, max(scenes_changed), 0, 0, max(l3_cursor)
    FROM (
        SELECT profile_id, number AS scenes_changed, 0 AS l3_cursor FROM derived.revisions
        WHERE name <> 0 OR 0 = ALL (lines)
        UNION ALL
        SELECT profile_id, 0, (state->'l3'->>'cursor')::bigint FROM derived.profiles
        WHERE state->'l3'->>'cursor' IS NOT NULL
    ) known
    GROUP BY profile_id
"""
# Citus refuses `jsonb_build_object` of a column in SET itself.
STATES = """
    UPDATE derived.profiles p
    SET state = p.state - 'scenes' - 'new_facts' || added.state
    FROM (
        SELECT profile_id, jsonb_strip_nulls(jsonb_build_object(
            'atoms', max(a.since), 'revised', max(a.since) FILTER (WHERE a.version > 0)
        )) AS state
        FROM derived.profiles LEFT JOIN derived.atoms a USING (profile_id)
        GROUP BY profile_id
    ) added
    WHERE added.profile_id = p.profile_id
"""


def _add(table: str, name: str, kind: sa.types.TypeEngine, value: str | None = None) -> None:
    """With `value`, existing rows get it and the column is required."""
    default = value and sa.text(value)
    column = sa.Column(name, kind, nullable=value is None, server_default=default)
    op.add_column(table, column, schema="derived")
    if value:
        op.alter_column(table, name, server_default=None, schema="derived")


def _index(table: str, name: str, *columns: str, where: str = "") -> None:
    condition = sa.text(where) if where else None
    op.create_index(
        name, table, ["profile_id", *columns], schema="derived", postgresql_where=condition
    )


def _primary_key(table: str, *columns: str) -> None:
    op.drop_constraint(f"{table}_pkey", table, schema="derived")
    op.create_primary_key(f"{table}_pkey", table, ["profile_id", *columns], schema="derived")


def upgrade() -> None:
    _add("messages", "utc_offset", sa.SmallInteger())
    _add("messages", "audience", ID)

    _add("atoms", "utc_offset", sa.SmallInteger())
    _add("atoms", "shared", sa.Boolean(), "false")
    op.alter_column("atoms", "shared", nullable=True, schema="derived")
    _add("atoms", "requested", ID)
    _add("atoms", "valid_from", TIME)
    _add("atoms", "valid_until", TIME)
    _add("atoms", "replaced_by", ID)
    _add("atoms", "end_reason", ID)
    op.execute("UPDATE derived.atoms SET shared = NULL WHERE content IS NULL")
    revised = "version > 0 OR valid_from IS NOT NULL OR valid_until IS NOT NULL"
    _index("atoms", "atoms_by_user_change", "user_id", "since", where="since > 0")
    _index("atoms", "atoms_shared", "updated_at", where="shared")
    _index("atoms", "atoms_revised", "user_id", "since", where=revised)
    for name, column in (("atoms_by_start", "valid_from"), ("atoms_by_expiry", "valid_until")):
        _index("atoms", name, column, where=f"{column} IS NOT NULL AND until IS NULL")
    _index("atoms", "atoms_by_replacement", "replaced_by", where="replaced_by IS NOT NULL")

    for table in ("blocks", "revisions", "scenes", "backups"):
        _add(table, "audience", ID, "''")
    _add("blocks", "mixed", sa.Boolean(), "true")
    for name, column in (("revisions_by_name", "number"), ("revisions_by_version", "version")):
        op.drop_index(name, schema="derived")
        _index("revisions", name, "name", "audience", column)
    _primary_key("scenes", "audience", "name")
    _primary_key("backups", "audience", "kind", "index")

    op.create_table(
        "audiences",
        sa.Column("profile_id", sa.Uuid(), nullable=False),
        sa.Column("audience", ID, nullable=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in PROGRESS),
        sa.Column("persona_until", TIME),
        sa.PrimaryKeyConstraint("profile_id", "audience"),
        schema="derived",
    )
    _index("audiences", "audiences_for_l2", "l2_served", where="atoms_changed > l2_cursor")
    _index("audiences", "audiences_for_l3", "persona_wanted", where="persona_wanted > l3_cursor")
    op.execute("ALTER TABLE derived.audiences ALTER profile_id SET STATISTICS 0")
    for statement in (USERS, TEAMS, STATES):
        op.execute(statement)
