"""What search keeps beside the log."""

import sqlalchemy as sa

from memory_es.store.schema import memory
from memory_es.store.schema.base import Id, Number, Time, column, index, table

# Rows that began or ended after an event: a search index catches up by these, whatever the event.
# `since > 0` holds for all rows. It keeps the index from other queries: being the smallest, it
# would attract those about a profile that the statistics do not know yet.
memory.messages.append_constraint(
    index("messages_by_change", "user_id", "since", where="since > 0")
)
memory.messages.append_constraint(index("messages_by_end", "until", where="until IS NOT NULL"))
memory.atoms.append_constraint(index("atoms_by_end", "until", where="until IS NOT NULL"))

# A vector gives away its text, so it cannot outlast it.
vectors = table(
    "work.vectors",
    ("text_id", "model"),
    column("text_id", Number),
    column("model", Id),
    column("vector", sa.LargeBinary),  # a signed byte for each dimension; none if it was refused
    sa.ForeignKeyConstraint(
        ["profile_id", "text_id"],
        ["log.texts.profile_id", "log.texts.id"],
        name="vectors_text_fkey",
        ondelete="CASCADE",
    ),
)

vector_progress = table(
    "work.vector_progress",
    ("model",),
    column("model", Id),
    column("number", Number),  # what began up to this event has its vector
    column("claimed_until", Time),  # so that two processes do not pay for the same vectors
)
