"""Which profiles moved? An order over all appends, although no append waits for it.

An append leaves a note in `work.moves`. Whichever process gets the sequencer's lock moves the
committed notes to `work.feed`, numbered. Positions therefore become visible in order, and a slow
transaction only gets a later one.
"""

from typing import NamedTuple

from memory_es.store.database import Database, sql


class Move(NamedTuple):
    position: int
    profile_id: str
    first: int  # event numbers, both included
    last: int


async def advance(db: Database) -> int:
    """Sequence the waiting notes, unless another process is at it. Returns the last position."""
    ((waiting, position),) = await db.fetch(sql("feed.peek"))
    if waiting:
        async with db.transaction() as connection:
            if (await connection.fetch(sql("feed.claim")))[0][0]:
                await connection.run(sql("feed.sequence"))
            ((_, position),) = await connection.fetch(sql("feed.peek"))
    return int(position)


async def after(db: Database, position: int, limit: int) -> list[Move]:
    rows = await db.fetch(sql("feed.after"), {"position": position, "limit": limit})
    return [Move(*row) for row in rows]
