"""Indexes for the generation log, which is read across profiles."""

import sqlalchemy as sa

from memory_es.store.schema.log import streams
from memory_es.store.schema.memory import atoms
from memory_es.store.schema.pipeline import runs

_DID_WORK = sa.text("status = 'completed' OR status = 'failed'")

sa.Index("streams_by_team", streams.c.instance, streams.c.team)
sa.Index("runs_by_end", runs.c.ended_at, runs.c.id, postgresql_where=_DID_WORK)
sa.Index(
    "runs_by_profile_end", runs.c.profile_id, runs.c.ended_at, runs.c.id, postgresql_where=_DID_WORK
)
sa.Index("atoms_by_first_version", atoms.c.id, postgresql_where=sa.text("version = 0"))
