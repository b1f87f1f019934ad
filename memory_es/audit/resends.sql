-- name: said
-- All messages of these sessions, each with a digest of its words unless they are erased.
SELECT m.*, (
    SELECT encode(sha256(convert_to(body, 'UTF8')), 'hex') FROM log.texts
    WHERE profile_id = %(profile)s AND id = m.content
) AS words
FROM json_array_elements(%(sessions)s::json) AS given (pair)
CROSS JOIN LATERAL (
    SELECT DISTINCT user_id, session_id, id, role, content FROM derived.messages
    WHERE profile_id = %(profile)s AND user_id = pair->>0 AND session_id = pair->>1
) m
ORDER BY m.user_id, m.session_id, m.content;

-- name: asked
SELECT x.question, coalesce((
    SELECT data->'marks' FROM log.events WHERE profile_id = %(profile)s AND number = x.number
), '[]') AS marks
FROM json_array_elements(%(sessions)s::json) AS given (pair)
CROSS JOIN LATERAL (
    SELECT number, question FROM derived.exchanges
    WHERE profile_id = %(profile)s AND user_id = pair->>0 AND session_id = pair->>1
      AND turn = number
    ORDER BY number
) x;
