"""The shipped reports, for the command and the operation alike. Their SQL is in `reports.sql`."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from memory_es.domain.errors import Invalid, NotFound
from memory_es.domain.profile import Profile
from memory_es.store.postgres.statements import Statements, array

sql = Statements(__file__)

MAX_DAYS = 36_500
TEXTS = ("content", "before", "after", "query", "error")  # the columns that may be long
_PROFILE = "instance team_id agent_id personal_user_id"


class ReportDefinition(NamedTuple):
    name: str
    description: str
    headings: str

    @property
    def columns(self) -> list[str]:
        return [*self.headings.split(), "profile_id"]


REPORTS = (
    ReportDefinition(
        "most-changed-scenes",
        "The scenes that the most runs and requests changed.",
        f"{_PROFILE} path changes by_runs last_change_at audience_user_id scene_id",
    ),
    ReportDefinition(
        "failed-runs",
        "Failed runs and their errors, newest first.",
        f"{_PROFILE} run_id layer ended_at fault error",
    ),
    ReportDefinition(
        "l2-lag",
        "How long L1 runs waited for L2, against the configured timers.",
        f"{_PROFILE} l1_runs waiting late median_seconds longest_seconds delay_seconds "
        "min_interval_seconds",
    ),
    ReportDefinition(
        "token-cost",
        "Tokens for each profile and model, and their cost if prices are given.",
        "instance team_id personal_user_id model calls uncounted_calls input_tokens "
        "output_tokens cost agent_id",
    ),
    ReportDefinition(
        "stale-scenes",
        "The scenes that have not changed within the period, oldest first.",
        f"{_PROFILE} path updated_at days_unchanged heat audience_user_id scene_id",
    ),
    ReportDefinition(
        "changes-by-actor",
        "How many events of each actor changed each profile.",
        "actor changes to_messages to_atoms to_scenes to_personas erasures profiles last_change_at "
        + _PROFILE,
    ),
    ReportDefinition(
        "biggest-runs",
        "The runs that changed the most atoms and lines.",
        f"{_PROFILE} run_id layer ended_at changes atoms_added atoms_changed atoms_ended "
        "atoms_removed scenes personas lines_added lines_removed",
    ),
    ReportDefinition(
        "most-shown-facts",
        "The facts that were in the most blocks.",
        f"{_PROFILE} atom_id user_id content times_shown users last_shown_at audience_user_id",
    ),
    ReportDefinition(
        "never-shown-facts",
        "The facts that hold, but were in no block within the period, oldest first.",
        f"{_PROFILE} atom_id user_id content created_at audience_user_id",
    ),
    ReportDefinition(
        "changed-facts",
        "The facts that were edited, replaced or ended, newest first.",
        f"{_PROFILE} atom_id user_id at change before after valid_until actor cause "
        "audience_user_id",
    ),
    ReportDefinition(
        "unanswered-recalls",
        "The queries on which no memory bore, the most frequent first.",
        f"{_PROFILE} user_id query times last_asked_at last_pin",
    ),
)


def find(name: str) -> ReportDefinition:
    for report in REPORTS:
        if report.name == name.lower().replace("_", "-"):
            return report
    raise NotFound(f"there is no such report; choose from {', '.join(r.name for r in REPORTS)}")


class ReportScope(NamedTuple):
    """Which profiles a report covers. A field that is None matches all."""

    instance: str | None = None
    team_id: str | None = None
    agent_id: str | None = None
    personal_user_id: str | None = None
    profile_ids: Sequence[str] | None = None

    @classmethod
    def of(
        cls, instance: str | None, team: str | None, agent: str | None, user: str | None
    ) -> "ReportScope":
        """As in a request, a user without a team means the personal profile."""
        if team is None and user is None:
            return cls(instance, None, agent)
        named = Profile.of(instance or "", team, agent or "", user or "")
        if instance and agent:
            return cls(profile_ids=[named.id])
        team, user = (None, named.team) if named.personal else (named.team, None)
        return cls(instance, team, agent, user)

    def condition(self) -> tuple[str, dict[str, Any]]:
        if self.profile_ids is None:
            named = {name: id for name, id in self._asdict().items() if id is not None}
            return " AND ".join(f"{name} = %({name})s" for name in named) or "true", named
        if len(self.profile_ids) == 1:  # unlike ANY, an equality reaches every joined table
            return "profile_id = %(id)s::uuid", {"id": self.profile_ids[0]}
        return "profile_id = ANY (%(ids)s::uuid[])", {"ids": array(self.profile_ids)}


def statement(
    report: ReportDefinition,
    scope: ReportScope,
    now: datetime,
    *,
    days: float,
    limit: int | None,
    input_price: float | None = None,
    output_price: float | None = None,
    only_user: str | None = None,
    max_bytes: int | None = None,
) -> tuple[str, dict[str, Any]]:
    """The query and its parameters. With `only_user`, it leaves out what is other users'.

    Texts are whole until they come to `max_bytes`, and then cut.
    """
    if (input_price is None) != (output_price is None):
        raise Invalid("give both the input price and the output price, or neither")
    if not 0 <= days <= MAX_DAYS:
        raise Invalid(f"days must be between 0 and {MAX_DAYS}")
    condition, params = scope.condition()
    parts = {"scope": condition, "visible": sql("visible")}
    parts["atoms_and_showings"] = sql("atoms_and_showings", **parts)
    query = f"{sql(report.name.replace('-', '_'), **parts)} LIMIT %(limit)s"
    return (_abridged(query, report.columns) if max_bytes else query), params | {
        "max_bytes": max_bytes,
        "now": now,
        "since": now - timedelta(days=days),
        "limit": limit,
        "input_price": input_price,
        "output_price": output_price,
        "only_user": only_user,
    }


def _abridged(query: str, columns: list[str]) -> str:
    if not (sizes := [f"coalesce(octet_length({name}), 0)" for name in columns if name in TEXTS]):
        return query
    size = " + ".join(sizes)
    shown = (sql("abridged", column=name, size=size) if name in TEXTS else name for name in columns)
    return f"SELECT {', '.join(shown)} FROM ({query}) AS report ({', '.join(columns)})"
