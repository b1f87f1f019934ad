"""Runs."""

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from memory_es.store.schema.base import Id, Number, Time, column, index, table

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

model_calls = table(
    "derived.model_calls",
    ("number",),
    column("number", Number),
    column("at", Time),
    column("run_id", Id),
    column("layer", Id),
    column("purpose", Id),
    column("model", Id),
    column("answer", Number),
    column("milliseconds", sa.Integer),
    column("input_tokens", sa.Integer, null=True),
    column("output_tokens", sa.Integer, null=True),
    column("messages", ARRAY(sa.Text)),
    column("atoms", ARRAY(sa.Text)),
    column("blocks", ARRAY(Number)),
)

leases = table(
    "work.leases",
    ("layer",),
    column("layer", Id),
    column("run_id", Id),
    column("started", Number),
    column("until", Time),
)
