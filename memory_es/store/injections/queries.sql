-- name: insert
WITH new AS (
    INSERT INTO log.injections
    SELECT * FROM json_populate_recordset(NULL::log.injections, %(rows)s::json)
    ON CONFLICT DO NOTHING
    RETURNING profile_id, id
), asked AS (
    INSERT INTO log.injection_queries
    SELECT q.* FROM json_populate_recordset(NULL::log.injection_queries, %(rows)s::json) q
    JOIN new USING (profile_id, id)
    WHERE q.body IS NOT NULL
)
SELECT profile_id, id FROM new;

-- name: restore
WITH new AS (
    INSERT INTO log.injections
    SELECT * FROM json_populate_recordset(NULL::log.injections, %(rows)s::json)
    WHERE id >= %(kept_from)s
    ON CONFLICT DO NOTHING
), asked AS (
    INSERT INTO log.injection_queries
    SELECT * FROM json_populate_recordset(NULL::log.injection_queries, %(rows)s::json)
    WHERE id >= %(kept_from)s AND body IS NOT NULL
    ON CONFLICT DO NOTHING
)
SELECT 1;

-- name: last_id
SELECT max(id) FROM log.injections WHERE profile_id = %(profile)s;

-- name: find
SELECT * FROM log.injections i
WHERE i.profile_id = %(profile)s AND i.id > %(after)s {filters}
ORDER BY i.id {order}
LIMIT %(limit)s;

-- name: find_by_text
-- The fences keep the planner from walking all of the profile's records in the order of their ids.
SELECT * FROM (
    SELECT * FROM log.injections i
    WHERE i.text_keys && %(keys)s::int[] AND (i.profile_id = %(profile)s) IS TRUE
      AND i.profile_id = %(profile)s  -- only on Citus
    OFFSET 0
) i
WHERE i.id > %(after)s {filters}
ORDER BY i.id {order}
LIMIT %(limit)s;

-- name: carrying
SELECT {columns}
FROM unnest(%(probes)s::text[]) AS probe CROSS JOIN LATERAL (
    SELECT id, user_id, session_id, at FROM log.injections
    WHERE text_keys && probe::int[] AND (profile_id = %(profile)s) IS TRUE
      AND profile_id = %(profile)s  -- only on Citus
    OFFSET 0
) i
WHERE (i.user_id = %(user)s) IS NOT FALSE {grouping};

-- name: of_conversation
SELECT found.* FROM unnest(%(histories)s::text[]) AS given (history)
CROSS JOIN LATERAL (
    SELECT * FROM log.injections
    WHERE profile_id = %(profile)s AND history = given.history COLLATE "C"
    ORDER BY id DESC
    LIMIT 2
) found
UNION ALL (
    SELECT * FROM log.injections
    WHERE profile_id = %(profile)s AND session_id = %(session)s AND session_id <> ''
      AND user_id = %(user)s AND place IS NOT NULL
    ORDER BY id DESC
    LIMIT 1
)
ORDER BY id DESC;

-- name: chain
WITH RECURSIVE chain AS (
    SELECT *, 1 AS depth FROM log.injections WHERE profile_id = %(profile)s AND id = %(id)s
    UNION ALL
    SELECT i.*, depth + 1 FROM chain CROSS JOIN LATERAL (
        SELECT * FROM log.injections WHERE profile_id = %(profile)s AND id = chain.parent LIMIT 1
    ) i
    WHERE depth < %(depth)s
)
SELECT * FROM chain ORDER BY depth DESC;

-- name: opened_by
SELECT id FROM log.injections
WHERE profile_id = %(profile)s AND session_id = %(session)s AND session_id <> ''
  AND user_id = %(user)s AND id > %(id)s AND opening = %(id)s;

-- name: queries
SELECT id, salt, body FROM log.injection_queries
WHERE profile_id = %(profile)s AND id = ANY (%(ids)s::bigint[]);

-- name: query_page
SELECT i.id, q.body FROM log.injections i
CROSS JOIN LATERAL (
    SELECT body FROM log.injection_queries WHERE profile_id = %(profile)s AND id = i.id LIMIT 1
) q
WHERE i.profile_id = %(profile)s AND i.id > %(after)s {filters}
ORDER BY i.id
LIMIT %(limit)s;

-- name: erase_queries
WITH erased AS (DELETE FROM log.injection_queries WHERE profile_id = %(profile)s {chosen})
SELECT 1;

-- name: kept_from
SELECT kept_from FROM log.injection_expiries WHERE profile_id = %(profile)s;

-- name: expiring
SELECT DISTINCT profile_id FROM log.injections WHERE id < %(before)s;

-- name: expire
SELECT log.expire_injections(%(profile)s, %(before)s, %(limit)s);

-- name: atoms_worded
SELECT DISTINCT content, id FROM derived.atoms
WHERE profile_id = %(profile)s AND content = ANY (%(ids)s::bigint[]) AND content > 0;
