-- name: claims
-- A typed line was said in no session, and is as if its audience had said it.
SELECT given.id, t.body, c.*, e.at, coalesce(c.spoken_at, e.at) AS said_at
FROM unnest(%(ids)s::bigint[]) AS given (id)
CROSS JOIN LATERAL (
    SELECT min(since) AS number, min(user_id) AS user_id, min(session_id) AS session_id,
           bool_or(shared) AS shared, min(said_at) AS spoken_at
    FROM derived.atoms
    WHERE profile_id = %(profile)s AND content = given.id AND content > 0
    HAVING count(*) > 0
    UNION ALL
    SELECT number, audience, '', audience = '', NULL FROM derived.blocks
    WHERE profile_id = %(profile)s AND text_id = given.id AND by_person
) c
CROSS JOIN LATERAL (
    SELECT at FROM log.events WHERE profile_id = %(profile)s AND number = c.number LIMIT 1
) e
CROSS JOIN LATERAL (
    SELECT body FROM log.texts WHERE profile_id = %(profile)s AND id = given.id LIMIT 1
) t;

-- name: in_sessions
-- With other conditions inside, a plan may go through all of the user's sessions.
SELECT m.id FROM json_to_recordset(%(given)s::json) AS given ("user" text, session text, first timestamptz)
CROSS JOIN LATERAL (
    SELECT id, role, said_at FROM derived.messages
    WHERE profile_id = %(profile)s AND user_id = given.user AND session_id = given.session OFFSET 0
) m
WHERE m.role = 'assistant' AND m.said_at >= given.first;

-- name: soon_after
SELECT DISTINCT m.id FROM json_array_elements(%(given)s::json) AS given (item)
CROSS JOIN LATERAL (
    SELECT id FROM derived.messages
    WHERE profile_id = %(profile)s AND user_id = item->>0 AND role = 'assistant'
      AND said_at BETWEEN (item->>2)::timestamptz AND (item->>3)::timestamptz + %(window)s
    OFFSET 0
) m;

-- name: cited_since
SELECT cited.id FROM (
    SELECT DISTINCT unnest(messages) AS id FROM derived.atoms
    WHERE profile_id = %(profile)s AND since >= %(first)s AND version = 0
) cited
WHERE (
    SELECT role FROM derived.messages
    WHERE profile_id = %(profile)s AND id = cited.id COLLATE "C" LIMIT 1
) = 'assistant';
