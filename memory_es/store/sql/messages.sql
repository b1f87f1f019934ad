-- name: select
-- An erased message has no text, and is in no answer.
SELECT m.id, m.user_id, m.session_id, m.task_id, m.role, t.body, m.said_at, m.recorded_at, m.content
FROM derived.messages m
CROSS JOIN LATERAL (
    SELECT body FROM log.texts WHERE profile_id = %(profile)s AND id = m.content LIMIT 1
) t
WHERE m.profile_id = %(profile)s
  AND m.since <= %(number)s AND (m.until IS NULL OR m.until > %(number)s) {filters}
{order};

-- name: count
SELECT count(*) FROM derived.messages m
WHERE m.profile_id = %(profile)s
  AND m.since <= %(number)s AND (m.until IS NULL OR m.until > %(number)s) {filters};

-- name: counted
-- The kept totals are good only while the profile is still at the event asked for.
SELECT (SELECT number FROM derived.profiles WHERE profile_id = %(profile)s) = %(number)s,
       coalesce(sum(m.messages), 0)::bigint
FROM derived.sessions m
WHERE m.profile_id = %(profile)s {filters};

-- name: ids
SELECT m.session_id, m.id FROM derived.messages m
WHERE m.profile_id = %(profile)s AND m.until IS NULL {filters}
ORDER BY m.content;
