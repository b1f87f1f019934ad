-- name: heads
-- The subquery hides the array's length. Otherwise the statement is planned anew for every call.
SELECT s.profile_id, s.instance, s.team, s.agent, s.personal, s.number, s.generation,
       s.last_text, s.at, s.hash,
       (SELECT p.state::text FROM derived.profiles p WHERE p.profile_id = s.profile_id
        AND p.profile_id = ANY (%(ids)s::uuid[])  -- only on Citus
       ) AS state
FROM log.streams s
WHERE s.profile_id = ANY ((SELECT %(ids)s::uuid[])::uuid[])  -- not on Citus
WHERE s.profile_id = ANY (%(ids)s::uuid[])  -- only on Citus
  AND s.number > 0;

-- name: all_heads
SELECT s.profile_id, s.instance, s.team, s.agent, s.personal, s.number, s.generation,
       s.last_text, s.at, s.hash,
       (SELECT p.state::text FROM derived.profiles p WHERE p.profile_id = s.profile_id) AS state
FROM log.streams s
WHERE s.profile_id > %(after)s AND s.number > 0 AND s.instance <> '' {filters}
ORDER BY s.profile_id
LIMIT %(limit)s;
