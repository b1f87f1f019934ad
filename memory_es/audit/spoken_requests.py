"""What messages had forgotten, or kept from the team. That cites nothing, but its run read them."""

from collections.abc import Collection
from typing import NamedTuple

from memory_es.domain.forgetting import asks_to_forget
from memory_es.domain.profile import Profile
from memory_es.store.postgres.database import Reader
from memory_es.store.postgres.statements import Statements, as_json
from memory_es.store.queries import messages
from memory_es.store.queries.provenance import MessageRow

sql = Statements(__file__)


class SpokenRequest(NamedTuple):
    number: int  # the event that carried it out
    atoms: list[str]
    asking: set[str]  # the messages that may have asked for it


async def spoken_requests(
    db: Reader, profile: Profile, said: Collection[MessageRow]
) -> list[SpokenRequest]:
    """Those that any of these messages may have made. A plain one rules out the run's others."""
    ids, firsts, found = set[str](), dict[str, int](), []
    for message in said:
        ids.add(message.id)
        firsts[message.user] = min(message.added, firsts.get(message.user, message.added))
    for row in await db.fetch(sql("by_runs"), {"profile": profile.id, "firsts": as_json(firsts)}):
        if not ids.isdisjoint(row.inputs):
            inputs = await messages.ever_among(db, profile, row.inputs)
            read = [message for message, _ in inputs if message.user == row.user_id]
            plain = [
                m for m in read if row.forgets and m.role == "user" and asks_to_forget(m.content)
            ]
            if not ids.isdisjoint(asking := {message.id for message in plain or read}):
                found.append(SpokenRequest(row.since, row.atoms, asking))
    return found
