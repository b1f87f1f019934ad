"""What a statement costs, by the database's own account."""

from memory_es.store.postgres.statements import SqlStatement

EXPLAIN = "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) "


async def explain(db, query, params):
    """Every object in the statement's plan. On Citus, the workers' plans are among them."""
    query = SqlStatement(EXPLAIN + query, EXPLAIN + getattr(query, "on_citus", query))
    ((plans,),) = await db.fetch(query, params)
    return list(_objects_in(plans))


def _objects_in(json):
    if isinstance(json, dict):
        yield json
        json = list(json.values())
    if isinstance(json, list):
        for value in json:
            yield from _objects_in(value)
