"""The declared schema. The migrations are tested against it.

    log      the truth: append-only, except that an erasure deletes texts
    derived  projections; replay rebuilds them. They hold text ids, never text.
    work     what processes tell each other; losing it loses no memory
    private  what only the database's owner may read

A versioned row is in force for events `since` <= n < `until`. In `Column.info`, "merge" says how
a value joins the stored one when its row exists; the default is to replace it.
"""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

metadata = sa.MetaData(
    naming_convention={"pk": "%(table_name)s_pkey", "uq": "%(table_name)s_%(column_0_name)s_key"}
)
SCHEMAS = ("log", "derived", "work", "private")

Id = sa.Text(collation="C")
Number = sa.BigInteger()
Time = sa.DateTime(timezone=True)


def column(name: str, kind: Any, *, null: bool = False, merge: str = "") -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=null, autoincrement=False, info={"merge": merge})


def table(full_name: str, key: tuple[str, ...], *items: Any, rows: str = "insert") -> sa.Table:
    """A table of profile data. `rows` is how it is written: insert, upsert or versioned."""
    schema, name = full_name.split(".")
    primary_key = sa.PrimaryKeyConstraint("profile_id", *key)
    profile = column("profile_id", sa.Uuid(as_uuid=False))
    return sa.Table(
        name, metadata, profile, *items, primary_key, schema=schema, info={"rows": rows}
    )


def index(name: str, *columns: str, where: str = "", unique: bool = False) -> sa.Index:
    condition = sa.text(where) if where else None
    return sa.Index(name, "profile_id", *columns, postgresql_where=condition, unique=unique)


streams = table(
    "log.streams",
    (),
    column("number", Number),
    column("last_text", Number),
    column("generation", Number),  # rises when cached reads become void: at erasure and replay
    column("at", Time),
    column("personal", sa.Boolean),
    column("instance", Id),
    column("team", Id),
    column("agent", Id),
    column("hash", sa.LargeBinary),
    rows="upsert",
)

events = table(
    "log.events",
    ("number",),
    column("number", Number),
    column("commit_start", Number),  # the first and last event of the same command
    column("commit_end", Number),
    column("at", Time),
    column("last_text", Number),  # the id of the last text that `digests` covers
    column("schema_version", sa.SmallInteger),
    column("type", Id),
    column("actor", Id),
    column("cause", Id),
    column("data", JSONB),
    column("digests", sa.LargeBinary),  # 32 bytes for each text that the event brings
    column("hash", sa.LargeBinary),
    column("request_key", Id, null=True),  # on the last event of a command
    column("request_text", Number, null=True),  # a text, so that it can be erased
    index("events_by_time", "at"),
    index("events_by_request", "request_key", where="request_key IS NOT NULL", unique=True),
)

texts = table(
    "log.texts",
    ("id",),
    column("id", Number),
    column("salt", sa.LargeBinary),
    column("body", sa.Text),
)

profiles = table(
    "derived.profiles",
    (),
    column("number", Number),
    column("state", JSONB),
    rows="upsert",
)

sessions = table(
    "derived.sessions",
    ("user_id", "session_id"),
    column("user_id", Id),
    column("session_id", Id),
    column("messages", Number, merge="sum"),  # not counting deleted ones
    column("last_message", Number, merge="max"),
    column("last_at", Time, merge="max"),
    column("turns", Number, merge="sum"),  # the user's messages that are to be extracted
    column("turns_read", Number, merge="sum"),
    column("cursor", Number, merge="max"),
    column("goal", Number, merge="max"),
    column("runs", Number, merge="sum"),
    sa.Column(
        "pending", sa.Boolean, sa.Computed("turns > turns_read OR goal > cursor", persisted=True)
    ),
    index("sessions_pending", where="pending"),
    rows="upsert",
)

messages = table(
    "derived.messages",
    ("user_id", "session_id", "content", "since"),
    column("content", Number),
    column("since", Number),
    column("until", Number, null=True),
    column("said_at", Time),
    column("recorded_at", Time),
    column("extractable", sa.Boolean),
    column("id", Id),
    column("user_id", Id),
    column("session_id", Id),
    column("task_id", Id),
    column("role", Id),
    index("messages_by_id", "id"),
    index("messages_by_time", "user_id", "said_at"),
    index("messages_by_session_time", "user_id", "session_id", "said_at"),
    rows="versioned",
)

atoms = table(
    "derived.atoms",
    ("id", "since"),
    column("id", Id),
    column("since", Number),
    column("until", Number, null=True),  # a removal is a row with `until` = `since`
    column("version", sa.Integer),
    column("user_id", Id),
    column("cause", Id),
    column("successor", Id, null=True),
    column("content", Number, null=True),
    column("background", Number, null=True),
    column("type", Id, null=True),
    column("priority", sa.SmallInteger, null=True),
    column("messages", ARRAY(sa.Text), null=True),
    column("session_id", Id, null=True),
    column("task_id", Id, null=True),
    column("said_at", Time, null=True),
    column("created_at", Time, null=True),
    column("updated_at", Time, null=True),
    index("atoms_by_change", "since"),
    index("atoms_by_time", "user_id", "updated_at"),
    sa.Index("atoms_by_message", "messages", postgresql_using="gin"),
    rows="versioned",
)

blocks = table(
    "derived.blocks",
    ("text_id",),
    column("text_id", Number),
    column("id", Number),
    column("number", Number),  # the event in which this wording first appeared
    column("by_person", sa.Boolean),
    column("atoms", ARRAY(sa.Text), null=True),
    sa.Index(
        "blocks_by_atom",
        "atoms",
        postgresql_using="gin",
        postgresql_where=sa.text("atoms IS NOT NULL"),
    ),
)

revisions = table(
    "derived.revisions",
    ("number",),
    column("number", Number),
    column("scene_id", Number),
    column("name", Number),  # 0 for the persona
    column("summary", Number),
    column("heading", Number),
    column("created_at", Time),
    column("updated_at", Time),
    column("version", sa.Integer),
    column("heat", sa.Integer),
    column("by_person", sa.Boolean),
    column("cites", sa.Boolean),
    column("removed", sa.Boolean),
    column("successor", Number, null=True),
    column("lines", ARRAY(Number)),
    index("revisions_by_name", "name", "number"),
    index("revisions_by_version", "name", "version"),
    index("revisions_by_scene", "scene_id", "number"),
)

scenes = table(
    "derived.scenes",
    ("name",),
    column("name", Number),
    column("number", Number),  # the newest revision under this name
    rows="upsert",
)

backups = table(
    "derived.backups",
    ("kind", "index"),
    column("kind", Id),
    column("index", sa.Integer),
    column("number", Number),
    column("at", Time),
    column("cause", Id),
    column("size", sa.Integer),
)

runs = table(
    "derived.runs",
    ("id",),
    column("id", Id),
    column("layer", Id),
    column("status", Id),
    column("trigger", Id),
    column("extractor", Id),
    column("started", Number),
    column("started_at", Time),
    column("ended", Number, null=True),
    column("ended_at", Time, null=True),
    column("fault", Id, null=True),
    column("error", Number, null=True),
    index("runs_in_order", "started"),
    index("runs_by_layer", "layer", "started"),
    rows="upsert",
)

leases = table(
    "work.leases",
    ("layer",),
    column("layer", Id),
    column("run_id", Id),
    column("started", Number),
    column("until", Time),
)

# Appends note here which events they added; the sequencer moves the notes to the feed.
moves = sa.Table(
    "moves",
    metadata,
    column("profile_id", sa.Uuid(as_uuid=False)),
    column("first", Number),
    column("last", Number),
    schema="work",
    info={"rows": "insert"},
)

feed = sa.Table(
    "feed",
    metadata,
    sa.Column("position", Number, primary_key=True, autoincrement=False),
    column("profile_id", sa.Uuid(as_uuid=False)),
    column("first", Number),
    column("last", Number),
    schema="work",
)

logins = sa.Table(
    "logins",
    metadata,
    sa.Column("purpose", sa.Text, primary_key=True),
    column("role", sa.Text),
    column("password", sa.Text),
    schema="private",
)

DERIVED = tuple(t for t in metadata.tables.values() if t.schema == "derived")
