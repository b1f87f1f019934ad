"""The shipped reports, over the profiles that a key covers."""

from datetime import datetime
from itertools import starmap
from typing import Annotated, Any

import psycopg
from pydantic import Field
from typing_extensions import TypedDict

from memory_es.audit.answer_size import MAX_ANSWER_BYTES, MAX_ITEMS_ON_LOOP
from memory_es.domain.errors import Invalid
from memory_es.domain.keys import bound
from memory_es.domain.profile import Profile
from memory_es.domain.times import stamp
from memory_es.operations.framework.call import Call
from memory_es.operations.framework.fields import ID_FIELDS, STRICT, Id, Request
from memory_es.operations.framework.table import operation
from memory_es.reporting import reports
from memory_es.reporting.reports import ReportScope
from memory_es.store.postgres.database import Reader
from memory_es.store.tasks import in_thread_if

SECONDS = 30
# A plan kept for all parameters would not know how small one profile is.
SETTINGS = {"statement_timeout": f"{SECONDS}s", "plan_cache_mode": "force_custom_plan"}

Price = Annotated[float, Field(ge=0, le=1e9, description="For a million tokens.")]


class ListReports(Request):
    model_config = STRICT


class ReportItem(TypedDict):
    name: str
    description: str
    columns: list[str]


class ReportList(TypedDict):
    reports: list[ReportItem]


def _item(report: reports.ReportDefinition) -> ReportItem:
    return {"name": report.name, "description": report.description, "columns": report.columns}


@operation("reports/list", "audit")
async def list_reports(call: Call, request: ListReports) -> ReportList:
    """List the reports that `reports/run` offers."""
    return {"reports": [_item(report) for report in reports.REPORTS]}


class RunReport(Request):
    model_config = STRICT
    absent_if_empty = ID_FIELDS

    name: Id = Field(description=", ".join(report.name for report in reports.REPORTS))
    all_instances: bool = Field(False, description="Every instance that the key covers.")
    team_id: Id | None = Field(None, description="Only this team.")
    agent_id: Id | None = Field(None, description="Only this agent.")
    user_id: Id | None = Field(
        None, description="Only what this user may see; without team_id, their own profiles."
    )
    days: float = Field(30, ge=0, le=reports.MAX_DAYS, description="How far to look back.")
    limit: Annotated[int, Field(ge=1, le=10_000)] = 100
    input_price: Price | None = None
    output_price: Price | None = None


class ReportResult(ReportItem):
    rows: list[dict[str, Any]]
    has_more: bool


@operation("reports/run", "audit")
async def run_report(call: Call, request: RunReport) -> ReportResult:
    """Run a shipped report over the profiles that the key covers."""
    report = reports.find(request.name)
    await call.services.receipts.honour_all()
    try:
        async with call.services.heavy_read(), call.db.transaction("READ ONLY", **SETTINGS) as db:
            query = reports.statement(
                report,
                await _scope(db, call, request),
                call.store.clock(),
                days=request.days,
                limit=request.limit + 1,
                input_price=request.input_price,
                output_price=request.output_price,
                only_user=call.key.user or request.user_id,
                max_bytes=MAX_ANSWER_BYTES,
            )
            rows = await db.fetch(*query)
    except psycopg.errors.QueryCanceled:
        raise Invalid(f"the report took over {SECONDS} seconds; ask for less") from None
    except psycopg.OperationalError as error:
        raise call.services.store.db.unavailable(error) from None
    named = (dict(zip(report.columns, map(_plain, r), strict=True)) for r in rows[: request.limit])
    shown = await in_thread_if(len(rows) > MAX_ITEMS_ON_LOOP, lambda: list(named))
    return {**_item(report), "rows": shown, "has_more": len(rows) > request.limit}


async def _scope(db: Reader, call: Call, request: RunReport) -> ReportScope:
    key = call.key
    team = bound("team_id", key.team, request.team_id)
    agent = bound("agent_id", key.agent, request.agent_id)
    bound("user_id", key.user, request.user_id)
    instance = None if request.all_instances else call.instance
    condition, params = ReportScope.of(instance, team, agent, request.user_id).condition()
    rows = await db.fetch(reports.sql("profiles", scope=condition), params)
    ids = (profile.id for profile in starmap(Profile, rows) if key.covers(profile))
    covered = await in_thread_if(len(rows) > MAX_ITEMS_ON_LOOP, lambda: list(ids))
    return ReportScope(profile_ids=covered)


def _plain(value: object) -> object:
    return stamp(value) if isinstance(value, datetime) else value
