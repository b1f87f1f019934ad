-- name: select
SELECT a.id, a.user_id, a.version, a.type, a.priority, t.body,
       coalesce((SELECT body FROM log.texts WHERE profile_id = %(profile)s AND id = a.background), ''),
       a.messages, a.session_id, a.task_id, a.said_at, a.created_at, a.updated_at
FROM derived.atoms a
CROSS JOIN LATERAL (
    SELECT body FROM log.texts WHERE profile_id = %(profile)s AND id = a.content LIMIT 1
) t
WHERE a.profile_id = %(profile)s
  AND a.since <= %(number)s AND (a.until IS NULL OR a.until > %(number)s) {filters}
ORDER BY a.updated_at DESC, a.content DESC
LIMIT %(limit)s OFFSET %(offset)s;

-- name: count
SELECT count(*) FROM derived.atoms a
WHERE a.profile_id = %(profile)s
  AND a.since <= %(number)s AND (a.until IS NULL OR a.until > %(number)s) {filters};

-- name: changes
-- WITH TIES, so that a cursor never stops inside an event.
SELECT a.since, a.id FROM derived.atoms a
WHERE a.profile_id = %(profile)s AND a.since > %(after)s AND a.since <= %(number)s {filters}
ORDER BY a.since
FETCH FIRST (%(limit)s) ROWS WITH TIES;
