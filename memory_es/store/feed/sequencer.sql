-- name: waiting
SELECT true FROM work.moves LIMIT 1;

-- name: end
SELECT position, fingerprint FROM work.feed ORDER BY position DESC LIMIT 1;

-- name: sequence
-- Sent as one message, which is one transaction, so a stopped process never holds the lock. The
-- last statement takes its snapshot after the wait, and sees what the previous holder numbered.
SELECT set_config('lock_timeout', '5s', true);
SELECT pg_advisory_xact_lock(hashtextextended('memory-es sequencer', 0));
WITH taken AS (DELETE FROM work.moves RETURNING profile_id, first, last),
moved AS MATERIALIZED (
    SELECT profile_id, min(first) AS first, max(last) AS last FROM taken GROUP BY profile_id
)
INSERT INTO work.feed (position, profile_id, first, last, fingerprint)
SELECT (SELECT coalesce(max(position), 0) FROM work.feed) + row_number() OVER (),
       profile_id, first, last, substr(sha256(uuid_send(gen_random_uuid())), 1, 8)
FROM moved;

-- name: after
SELECT position, profile_id, first, last FROM work.feed
WHERE position > %(position)s
ORDER BY position
LIMIT %(limit)s;

-- name: profiles
SELECT profile_id, instance, team, agent, personal FROM log.streams
WHERE profile_id = ANY (%(ids)s::uuid[]) AND instance <> '';

-- name: fingerprints
SELECT position, fingerprint FROM work.feed WHERE position = ANY (%(positions)s::bigint[]);

-- name: event_hashes
WITH f AS MATERIALIZED (SELECT * FROM work.feed WHERE position = ANY (%(positions)s::bigint[]))
SELECT position, substr(e.hash, 1, 8)
FROM f CROSS JOIN LATERAL (
    SELECT hash FROM log.events WHERE profile_id = f.profile_id AND number = f.last
    LIMIT 1  -- not on Citus
) e;
