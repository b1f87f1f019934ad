-- name: of_living
-- The first bytes of the texts' digests, as in the hash chain.
SELECT t.id, substr(sha256(t.salt || convert_to(t.body, 'UTF8')), 1, 8)
FROM unnest(%(ids)s::bigint[]) AS given (id)
CROSS JOIN LATERAL (
    SELECT id, salt, body FROM log.texts WHERE profile_id = %(profile)s AND id = given.id LIMIT 1
) t;

-- name: of_erased
-- The same, from the events that stored them.
SELECT id, substr(e.digests, (length(e.digests) - 32 * (e.last_text - id) - 31)::integer, 8)
FROM log.events e, generate_series(e.last_text - length(e.digests) / 32 + 1, e.last_text) AS id
WHERE e.profile_id = %(profile)s AND e.type <> 'messages.added'
  AND id IN (SELECT unnest(%(ids)s::bigint[]));
