-- name: said
-- All messages of these sessions, each with a digest of its words unless they are erased.
SELECT DISTINCT m.*, (
    SELECT encode(sha256(convert_to(body, 'UTF8')), 'hex') FROM log.texts
    WHERE profile_id = %(profile)s AND id = m.content
) AS words
FROM json_to_recordset(%(sessions)s::json) AS given ("user" text, session text)
CROSS JOIN LATERAL (
    SELECT user_id, session_id, id, role, content, recorded_at FROM derived.messages
    WHERE profile_id = %(profile)s AND user_id = given.user AND session_id = given.session OFFSET 0
) m
ORDER BY m.user_id, m.session_id, m.content;

-- name: asked
SELECT x.question, x.at, coalesce((
    SELECT data->'marks' FROM log.events WHERE profile_id = %(profile)s AND number = x.number
), '[]') AS marks
FROM json_to_recordset(%(sessions)s::json) AS given ("user" text, session text)
CROSS JOIN LATERAL (
    SELECT number, at, question FROM derived.exchanges
    WHERE profile_id = %(profile)s AND user_id = given.user AND session_id = given.session
      AND turn = number
    ORDER BY number
) x;
