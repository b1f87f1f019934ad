-- name: pending
-- When each session with unread turns is due for L1, and why. A new session's threshold doubles
-- from one turn up to the configured number.
SELECT s.*, rule.trigger,
       s.last_at + make_interval(secs => CASE rule.trigger WHEN 'idle' THEN %(idle)s ELSE 0 END) AS due
FROM derived.sessions s
CROSS JOIN LATERAL (
    SELECT CASE
        WHEN s.goal > s.cursor THEN 'backlog'
        WHEN s.turns - s.turns_read >= CASE
            WHEN %(warmup)s THEN least(%(every)s, 1 << least(s.runs, 30)::integer)
            ELSE %(every)s
        END THEN 'threshold'
        ELSE 'idle'
    END
) AS rule (trigger)
WHERE s.profile_id = ANY (%(profiles)s::uuid[]) AND s.pending;

-- name: due_times
SELECT profile_id, min(due) FROM ({pending}) p GROUP BY profile_id;

-- name: sessions
-- Users with a long backlog come last, or all who speak after them would wait for it.
SELECT user_id AS user, session_id AS session, cursor, last_message AS goal, trigger
FROM ({pending}) p
WHERE true {filters}
ORDER BY sum(turns - turns_read) OVER (PARTITION BY user_id) > %(long)s, cursor, last_message
LIMIT %(limit)s;

-- name: unread
-- Deleted and erased messages come without a size: the cursor has to pass them too. A restored
-- message has several rows, of which the newest counts, unless it was imported as read. See
-- transfer/imports/layers/messages.sql for the form of that look-up.
SELECT m.id, m.user_id AS user, m.session_id AS session, m.task_id AS task, m.role, m.said_at,
       m.recorded_at, m.utc_offset, m.audience, m.content AS text_id,
       coalesce(m.metadata, 0) AS metadata_id, '' AS content,
       coalesce(CASE WHEN m.until IS NULL THEN
           (SELECT octet_length(body) FROM log.texts WHERE profile_id = %(profile)s AND id = m.content)
       END + CASE WHEN m.metadata IS NULL THEN 0 ELSE coalesce(
           (SELECT octet_length(body) FROM log.texts WHERE profile_id = %(profile)s AND id = m.metadata), 0
       ) END, 0) AS size
FROM json_to_recordset(%(sessions)s::json) AS s ("user" text, session text, cursor bigint, goal bigint)
CROSS JOIN LATERAL (
    SELECT DISTINCT ON (content) * FROM (
        SELECT * FROM derived.messages own
        WHERE profile_id = %(profile)s AND user_id = s.user AND session_id = s.session
          AND content > 0 AND content / 128 BETWEEN s.cursor / 128 AND s.goal / 128
          AND content > s.cursor AND content <= s.goal AND extractable
          AND (SELECT extractable FROM derived.messages
               WHERE profile_id = (SELECT %(profile)s::uuid) AND id BETWEEN own.id AND own.id
                 AND profile_id = %(profile)s  -- only on Citus
               ORDER BY id, since LIMIT 1)
        ORDER BY content / 128 FETCH FIRST (%(limit)s) ROWS WITH TIES
    ) nearby
    ORDER BY content, since DESC
    LIMIT %(limit)s
) m
ORDER BY m.content;

-- name: before
-- A parked message would make its successors fail too.
SELECT m.id, m.user_id AS user, m.session_id AS session, m.task_id AS task, m.role, m.said_at,
       m.recorded_at, m.utc_offset, m.audience, m.content AS text_id, t.body AS content,
       CASE WHEN m.metadata IS NULL THEN '' ELSE coalesce(
           (SELECT body FROM log.texts WHERE profile_id = %(profile)s AND id = m.metadata), ''
       ) END AS metadata
FROM (
    SELECT * FROM derived.messages own
    WHERE profile_id = %(profile)s AND user_id = %(user)s AND session_id = %(session)s
      AND content > 0 AND content / 128 <= %(content)s::bigint / 128
      AND content < %(content)s AND until IS NULL
      AND NOT EXISTS (
          SELECT FROM derived.queue
          WHERE profile_id = %(profile)s AND layer = 'l1' AND item = own.id AND status = 'parked'
      )
    ORDER BY content / 128 DESC FETCH FIRST (%(limit)s) ROWS WITH TIES
) m
CROSS JOIN LATERAL (
    SELECT body FROM log.texts WHERE profile_id = %(profile)s AND id = m.content LIMIT 1
) t
ORDER BY m.content DESC
LIMIT %(limit)s;

-- name: read_ids
SELECT m.id, s.session_id FROM derived.sessions s
CROSS JOIN LATERAL (
    SELECT id, content, min(said_at) OVER () AS began FROM derived.messages
    WHERE profile_id = %(profile)s AND user_id = s.user_id AND session_id = s.session_id
      AND (content <= s.cursor OR NOT extractable) AND until IS NULL
) m
WHERE s.profile_id = %(profile)s
ORDER BY m.began, s.last_message, m.content;

-- name: overruled
SELECT DISTINCT b.id FROM derived.atoms b
WHERE b.profile_id = %(profile)s AND b.user_id = %(user)s AND b.version > 0 AND b.id > %(after)s
  AND b.change <> 'expired'
  AND b.content IS DISTINCT FROM (
      SELECT content FROM derived.atoms
      WHERE profile_id = %(profile)s AND id = b.id ORDER BY since LIMIT 1
  )
  AND (b.change = 'removed' AND b.successor IS NULL
       OR NOT EXISTS (SELECT FROM derived.runs WHERE profile_id = %(profile)s AND id = b.cause))
ORDER BY b.id
LIMIT %(limit)s;

-- name: wordings
SELECT DISTINCT a.messages, a.content
FROM unnest(%(ids)s::text[]) AS given (id)
CROSS JOIN LATERAL (
    SELECT messages, content FROM derived.atoms WHERE profile_id = %(profile)s AND id = given.id
    OFFSET 0
) a
WHERE a.messages IS NOT NULL;

-- name: drawn_from
SELECT id FROM derived.atoms
WHERE profile_id = %(profile)s AND until IS NULL
  AND messages && %(messages)s::text[] AND messages <@ %(messages)s::text[];
