-- name: upsert_streams
-- An upsert, since it also covers new profiles and works across shards. The rows come sorted, so
-- two processes cannot wait for each other.
INSERT INTO log.streams AS s
    (profile_id, instance, team, agent, personal, number, last_text, generation, at, hash)
SELECT id, instance, team, agent, personal, 0, 0, 0, 'epoch', ''
FROM json_to_recordset(%(profiles)s::json)
    AS given (id uuid, instance text, team text, agent text, personal boolean)
ON CONFLICT (profile_id) DO UPDATE SET number = s.number;

-- name: lock
-- The state is as of before the wait, and may be stale.
-- The system stream's head comes first, and is only read.
WITH locked AS ({upsert} RETURNING s.*)
SELECT s.profile_id, s.instance, s.team, s.agent, s.personal, s.number, s.generation,
       s.last_text, s.at, s.hash,
       (SELECT p.state::text FROM derived.profiles p WHERE p.profile_id = s.profile_id) AS state
FROM (SELECT * FROM log.streams WHERE profile_id = %(system)s UNION ALL SELECT * FROM locked) s;

-- name: lock_on_citus
-- The states and the system stream's head are left out, so the caller reads them next.
{upsert}
RETURNING s.profile_id, s.instance, s.team, s.agent, s.personal, s.number, s.generation,
          s.last_text, s.at, s.hash, NULL AS state;

-- name: erase_texts
-- The search segments that were made from these texts are emptied, and later built again.
WITH emptied AS (
    UPDATE work.segments SET items = NULL, terms = NULL, postings = NULL, texts = '{}', size = 0
    WHERE profile_id = %(profile)s AND texts && (
        SELECT range_agg(int8range(id, id + 1)) FROM unnest(%(ids)s::bigint[]) id
    )
)
DELETE FROM log.texts WHERE profile_id = %(profile)s AND id = ANY (%(ids)s::bigint[]);

-- name: requests
SELECT given.id, given.key, e.commit_start, e.number,
       (SELECT body FROM log.texts t WHERE t.profile_id = e.profile_id
        AND t.profile_id = ANY (%(ids)s::uuid[])  -- only on Citus
        AND t.id = e.request_text)
FROM json_to_recordset(%(requests)s::json) AS given (id uuid, key text)
CROSS JOIN LATERAL (
    SELECT profile_id, commit_start, number, request_text FROM log.events
    WHERE profile_id = given.id AND request_key = given.key
      AND profile_id = ANY (%(ids)s::uuid[])  -- only on Citus
    LIMIT 1  -- not on Citus
) e;
