-- name: last_pin
SELECT pin, at FROM derived.exchanges
WHERE profile_id = %(profile)s AND user_id = %(user)s AND session_id = %(session)s
ORDER BY number DESC
LIMIT 1;

-- name: find
SELECT p.number, p.user_id, p.session_id, p.at FROM derived.pins p
WHERE p.profile_id = %(profile)s AND p.number > %(after)s {filters} {shows}
ORDER BY p.number {order}
LIMIT %(limit)s;

-- name: shows
AND (p.number = ANY (%(numbers)s::bigint[]) OR EXISTS (
    SELECT FROM log.events e
    CROSS JOIN jsonb_to_recordset(e.data->'documents') AS d (name bigint, version int, lines int[])
    JOIN derived.revisions r ON r.name = d.name AND r.audience = '' AND r.version = d.version
    WHERE e.profile_id = %(profile)s AND e.number = p.number AND r.profile_id = %(profile)s
      AND %(texts)s::bigint[] && (r.name || CASE WHEN d.lines IS NULL THEN r.lines
                                  ELSE ARRAY(SELECT r.lines[n + 1] FROM unnest(d.lines) n) END)
));

-- name: of_message
-- A message is added by the event before its exchange.
SELECT m.user_id, m.content, coalesce((
    SELECT x.pin FROM derived.exchanges x
    WHERE x.profile_id = %(profile)s AND x.user_id = m.user_id AND x.session_id = m.session_id
      AND x.number = m.since + 1
      AND EXISTS (SELECT FROM log.events e WHERE e.profile_id = %(profile)s
                  AND e.number = x.number AND e.commit_start <= m.since)
), 0)
FROM derived.messages m
WHERE m.profile_id = %(profile)s AND m.id = %(id)s
ORDER BY m.since
LIMIT 1;

-- name: uses
SELECT count(*), max(x.at), coalesce(array_agg(x.number - 1) FILTER (
    WHERE x.answered OR x.turn = x.number
), '{}')
FROM derived.exchanges x
WHERE x.profile_id = %(profile)s AND x.user_id = %(user)s AND x.session_id = %(session)s
  AND x.number > %(after)s AND x.pin = ANY (%(pins)s::bigint[]);

-- name: added_by
SELECT id FROM derived.messages
WHERE profile_id = %(profile)s AND user_id = %(user)s AND session_id = %(session)s
  AND since = ANY (%(numbers)s::bigint[])
ORDER BY content;

-- name: intervened
SELECT 1 FROM log.events e
WHERE e.profile_id = %(profile)s AND e.number > %(after)s AND e.number <= %(through)s
  AND e.type <> ALL (%(harmless)s)
  AND (e.type <> 'atoms.written' OR e.data @? '$.atoms[*] ? (@.version > 0)')
  AND (SELECT r.id FROM derived.runs r WHERE r.profile_id = %(profile)s AND r.id = e.cause) IS NULL
LIMIT 1;

-- name: said_elsewhere
SELECT 1 FROM derived.messages
WHERE profile_id = %(profile)s AND user_id = %(user)s AND since > %(after)s AND since > 0
  AND session_id <> %(session)s
LIMIT 1;

-- name: of_response
SELECT profile_id = %(profile)s AND user_id = %(user)s AS is_own, session_id, pin
FROM derived.exchanges
WHERE response = %(id)s
ORDER BY is_own DESC, number DESC
LIMIT 1;

-- name: of_conversation
SELECT profile_id = %(profile)s AND user_id = %(user)s, session_id, pin
FROM derived.exchanges
WHERE conversation = %(id)s
ORDER BY pin > 0 DESC, number DESC
LIMIT 1;

-- name: edits
SELECT shown.number AS shown, later.number, later.lines, later.lines_before, later.newest
FROM derived.revisions shown
CROSS JOIN LATERAL (
    SELECT number, lines, lag(lines) OVER (ORDER BY number) AS lines_before,
           max(number) OVER () AS newest
    FROM derived.revisions
    WHERE profile_id = %(profile)s AND scene_id = shown.scene_id AND number >= shown.number
) later
WHERE shown.profile_id = %(profile)s AND shown.number = ANY (%(numbers)s::bigint[])
  AND later.number > shown.number AND (
    SELECT r.id FROM derived.runs r WHERE r.profile_id = %(profile)s AND r.id = (
        SELECT cause FROM log.events WHERE profile_id = %(profile)s AND number = later.number
    )
  ) IS NULL
ORDER BY later.number;

-- name: turns
-- The session's recent turns that may be the one asked about, newest first. An erased one may.
WITH recent AS MATERIALIZED (
    SELECT number, at, turn, position, history, question, answered FROM derived.exchanges
    WHERE profile_id = %(profile)s AND user_id = %(user)s AND session_id = %(session)s
    ORDER BY number DESC
    LIMIT %(depth)s
), opening AS (
    SELECT number, at, position, history, question FROM derived.exchanges
    WHERE profile_id = %(profile)s AND user_id = %(user)s AND session_id = %(session)s
      AND number = ANY (ARRAY(SELECT DISTINCT turn FROM recent))
)
SELECT o.number, o.position, o.history, o.question,
       ARRAY(SELECT body FROM log.texts t
             WHERE t.profile_id = %(profile)s AND t.id = ANY (o.question) ORDER BY t.id),
       (SELECT bool_or(answered) FROM recent WHERE turn = o.number),
       o.at, (SELECT max(at) FROM recent WHERE turn = o.number),
       EXISTS (SELECT FROM opening later
               WHERE later.number > o.number AND later.position <= o.position),
       coalesce((
           SELECT data->>'asked' FROM log.events
           WHERE profile_id = %(profile)s AND number = o.number AND cardinality(o.question) > (
               SELECT count(*) FROM log.texts WHERE profile_id = %(profile)s AND id = ANY (o.question)
           )
       ), '')
FROM opening o
WHERE %(start)s = '' OR (
    SELECT starts_with(%(start)s, body) FROM log.texts t
    WHERE t.profile_id = %(profile)s AND t.id = o.question[1]
) IS NOT FALSE
ORDER BY o.number DESC
LIMIT 8;
