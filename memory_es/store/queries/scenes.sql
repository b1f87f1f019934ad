-- name: last_rejection
SELECT number, data -> 'lines' AS lines FROM log.events
WHERE profile_id = %(profile)s AND type = 'persona.rejected' AND number <= %(number)s
  AND coalesce(data ->> 'audience', '') = %(audience)s
ORDER BY number DESC
LIMIT 1;

-- name: rewritten
SELECT id FROM derived.atoms
WHERE profile_id = %(profile)s AND id = ANY (%(ids)s) AND since > %(after)s AND change = 'written';

-- name: revisions
-- `chosen` yields the event numbers of the wanted revisions.
SELECT r.scene_id, r.version, r.number, r.created_at, r.updated_at, r.heat, r.by_person, r.cites,
       r.removed, r.audience, r.closed,
       (SELECT body FROM log.texts t WHERE t.profile_id = %(profile)s AND t.id = r.heading) AS heading,
       r.name, r.summary
FROM ({chosen}) AS chosen (number)
CROSS JOIN LATERAL (
    SELECT * FROM derived.revisions WHERE profile_id = %(profile)s AND number = chosen.number LIMIT 1
) r
ORDER BY r.number;

-- name: changed_since
SELECT number FROM derived.scenes
WHERE profile_id = %(profile)s AND number > %(number)s {audience};

-- name: as_of
SELECT (SELECT max(r.number) FROM derived.revisions r
        WHERE r.profile_id = %(profile)s AND r.name = s.name AND r.audience = s.audience
          AND r.number <= %(number)s)
FROM derived.scenes s
WHERE s.profile_id = %(profile)s {audience};

-- name: by_version
SELECT (SELECT r.number FROM derived.revisions r
        WHERE r.profile_id = %(profile)s AND r.name = given.name AND r.version = given.version
          AND r.audience = coalesce(given.audience, ''))
FROM json_to_recordset(%(revisions)s::json) AS given (name bigint, version integer, audience text);

-- name: by_number
SELECT unnest(%(numbers)s::bigint[]);

-- name: lines
SELECT number, lines FROM derived.revisions
WHERE profile_id = %(profile)s AND number = ANY (%(numbers)s::bigint[]);

-- name: sizes
SELECT r.number, cardinality(r.lines) AS lines, (
    SELECT coalesce(sum((
        SELECT octet_length(body) FROM log.texts WHERE profile_id = %(profile)s AND id = line
    )), 0)
    FROM unnest(r.lines) AS line
) AS bytes
FROM derived.revisions r
WHERE r.profile_id = %(profile)s AND r.number = ANY (%(numbers)s::bigint[]);

-- name: blocks
SELECT (SELECT body FROM log.texts t WHERE t.profile_id = %(profile)s AND t.id = b.text_id) AS text,
       b.*
FROM derived.blocks b
WHERE b.profile_id = %(profile)s AND b.text_id = ANY (%(ids)s::bigint[]);

-- name: next_backups
SELECT given.audience, coalesce((
    SELECT max(index) + 1 FROM derived.backups
    WHERE profile_id = %(profile)s AND audience = given.audience AND kind = %(kind)s
), 0)
FROM unnest(%(audiences)s::text[]) AS given (audience);

-- name: backups
SELECT * FROM derived.backups
WHERE profile_id = %(profile)s {audience} AND kind = %(kind)s AND index <= %(newest)s
  AND (number < %(before)s::bigint) IS NOT FALSE
ORDER BY {order} DESC
LIMIT %(limit)s;
