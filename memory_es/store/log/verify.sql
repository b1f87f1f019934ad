-- name: profiles
-- Every profile of which there is a trace. The two large tables are skipped through by index.
WITH RECURSIVE in_events (id) AS (
    (SELECT profile_id FROM log.events ORDER BY 1 LIMIT 1)
    UNION ALL
    SELECT (SELECT profile_id FROM log.events WHERE profile_id > in_events.id ORDER BY 1 LIMIT 1)
    FROM in_events WHERE id IS NOT NULL
), in_texts (id) AS (
    (SELECT profile_id FROM log.texts ORDER BY 1 LIMIT 1)
    UNION ALL
    SELECT (SELECT profile_id FROM log.texts WHERE profile_id > in_texts.id ORDER BY 1 LIMIT 1)
    FROM in_texts WHERE id IS NOT NULL
)
SELECT id FROM (
    SELECT id FROM in_events
    UNION SELECT id FROM in_texts
    UNION SELECT profile_id FROM log.streams
    UNION SELECT profile_id FROM derived.profiles
) found
WHERE id IS NOT NULL;

-- name: profiles_on_citus
SELECT profile_id FROM (
    SELECT profile_id FROM log.events
    UNION SELECT profile_id FROM log.texts
    UNION SELECT profile_id FROM log.streams
    UNION SELECT profile_id FROM derived.profiles
) found;

-- name: head
-- A time that Python cannot hold is read as null, which matches no hash.
SELECT instance, team, agent, personal, number, last_text,
       CASE WHEN at BETWEEN '0002-01-01' AND '9999-01-01' THEN at END, hash
FROM log.streams WHERE profile_id = %(profile)s;

-- name: projected
SELECT coalesce(max(number), 0) FROM derived.profiles WHERE profile_id = %(profile)s;

-- name: events
-- A page, bounded in rows and in bytes. It overlaps the one before, so a repeated number shows.
SELECT number, commit_start, commit_end,
       CASE WHEN at BETWEEN '0002-01-01' AND '9999-01-01' THEN at END,
       last_text, schema_version, type, actor, cause, data::text, request_key, request_text,
       digests, hash
FROM (
    SELECT *, sum(pg_column_size(data) + octet_length(digests))
                  OVER (ORDER BY number ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before
    FROM (
        SELECT * FROM log.events WHERE profile_id = %(profile)s AND number >= %(start)s::bigint
        ORDER BY number OFFSET %(skip)s LIMIT 500
    ) page
) sized
WHERE coalesce(before, 0) < 500000
ORDER BY number;

-- name: texts
SELECT id, salt, body
FROM (
    SELECT *, sum(octet_length(body))
                  OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before
    FROM (
        SELECT * FROM log.texts WHERE profile_id = %(profile)s AND id >= %(start)s::bigint
        ORDER BY id OFFSET %(skip)s LIMIT 1000
    ) page
) sized
WHERE coalesce(before, 0) < 2000000
ORDER BY id;

-- name: erased
-- In the order of the texts, so that they can be walked side by side.
DECLARE erased NO SCROLL CURSOR FOR
SELECT DISTINCT id::bigint
FROM log.events,
     jsonb_path_query(data, '$.texts[*] ? (@.type() == "number" && @ >= 1 && @ < 1e18)') AS id
WHERE profile_id = %(profile)s AND type = %(type)s
ORDER BY 1;

-- name: more_erased
FETCH 2000 FROM erased;

-- name: no_more_erased
CLOSE erased;
