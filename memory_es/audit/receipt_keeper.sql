-- name: erasures
SELECT profile_id, cause, number FROM log.events
WHERE profile_id = ANY (%(ids)s::uuid[]) AND type = 'memory.erased' AND type <> 'messages.added'
  AND actor <> 'retention';

-- name: salt_digests
SELECT id, substr(sha256(salt), 1, 9) FROM log.{table}
WHERE profile_id = %(profile)s AND id = ANY (%(ids)s::bigint[]);

-- name: messages
SELECT DISTINCT id, user_id, session_id, role, said_at, content
FROM derived.messages
WHERE profile_id = %(profile)s AND id = ANY (%(ids)s)
ORDER BY user_id, session_id, content;
