"""What a database's schema is, in a form that can be compared."""

OURS = "('log', 'derived', 'work', 'private', 'scoping', 'reporting')"
RELATIONS = f"SELECT oid FROM pg_class WHERE relnamespace::regnamespace::text IN {OURS}"

# A migration adds a column at the end of its table, so only in views does the position count.
# Options that start with `pg_` are PostgreSQL's own: 15.20 keeps a version of each column there.
QUERIES = {
    "relations": f"""
        SELECT oid::regclass::text, relkind, reloptions, relreplident, obj_description(oid),
               pg_get_indexdef(oid), pg_get_viewdef(oid)
        FROM pg_class WHERE oid IN ({RELATIONS})
    """,
    "columns": f"""
        SELECT attrelid::regclass::text, attname, format_type(atttypid, atttypmod), attnotnull,
               attcollation::regcollation::text, attstattarget, attstorage, attcompression,
               attgenerated, pg_get_expr(adbin, adrelid), col_description(attrelid, attnum),
               ARRAY(SELECT o FROM unnest(attoptions) o WHERE NOT starts_with(o, 'pg_'))
        FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid IN ({RELATIONS}) AND attnum > 0 AND NOT attisdropped
    """,
    "constraints": f"""
        SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid)
        FROM pg_constraint WHERE conrelid IN ({RELATIONS}) AND contype <> 'n'
    """,
    "functions": f"""
        SELECT pg_get_functiondef(oid) FROM pg_proc
        WHERE pronamespace::regnamespace::text IN {OURS}
    """,
}
GRANTS = f"""
    SELECT oid::regclass::text, grantee::regrole::text, privilege_type
    FROM pg_class, aclexplode(relacl) WHERE oid IN ({RELATIONS}) AND grantee <> relowner
"""


def catalog(db):
    return {name: set(map(str, db.execute(query))) for name, query in QUERIES.items()}


def grants(db):
    return set(db.execute(GRANTS))
