-- name: changes
-- Rows that began or ended, in the order of the log. WITH TIES, so that a page ends with its event.
SELECT {n}, c.number, c.since, c.id, c.content,
       (SELECT body FROM log.texts
        WHERE profile_id = %(profile)s AND id = c.content AND c.number = c.since),
       c.metadata,
       CASE WHEN c.metadata > 0 AND c.number = c.since THEN
           (SELECT body FROM log.texts WHERE profile_id = %(profile)s AND id = c.metadata)
       END,
       {labels}
FROM (
    (SELECT since AS number, * FROM derived.{table}
     WHERE profile_id = %(profile)s {whose}
       AND since > 0 AND since > %(after{n})s AND since <= %(through)s
     ORDER BY since FETCH FIRST {page} ROWS WITH TIES)
    UNION ALL
    (SELECT until, * FROM derived.{table}
     WHERE profile_id = %(profile)s {whose}
       AND until > %(after{n})s AND until <= %(through)s AND until > since
     ORDER BY until FETCH FIRST {page} ROWS WITH TIES)
    ORDER BY number FETCH FIRST {page} ROWS WITH TIES
) c
UNION ALL
SELECT {n}, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
       NULL, NULL, NULL
WHERE %(seen{n})s::bigint > 0 AND NOT EXISTS (
    SELECT FROM log.events
    WHERE profile_id = %(profile)s AND number = %(seen{n})s AND hash = %(hash{n})s
);

-- name: message_labels
(extract(epoch FROM c.said_at) * 1000000)::bigint, c.session_id, c.task_id, c.role, '',
0::bigint, 0::bigint, 0::bigint, c.recorded_at, c.utc_offset, c.audience;

-- name: atom_labels
(extract(epoch FROM c.updated_at) * 1000000)::bigint, c.type, c.task_id,
coalesce((SELECT body FROM log.texts WHERE profile_id = %(profile)s AND id = c.background), '')
    COLLATE "C",
c.user_id, coalesce(c.background, 0),
(extract(epoch FROM coalesce(c.valid_from, least(c.said_at, c.created_at))) * 1000000)::bigint,
coalesce(extract(epoch FROM c.valid_until) * 1000000, 1e18)::bigint,
NULL::timestamptz, c.utc_offset, NULL;
