-- name: latest
-- Only times that callers gave count: the server's clock says nothing of what they have sent.
-- Deleted and erased messages count too, or sending a history again would bring them back.
SELECT max(said_at) FILTER (WHERE said_at <= recorded_at + %(lead)s),
       array_agg(said_at) FILTER (WHERE said_at > recorded_at + %(lead)s)
FROM derived.messages
WHERE profile_id = %(profile)s AND user_id = %(user)s AND session_id = %(session)s
  AND said_at >= %(oldest)s AND (said_at <> recorded_at OR said_at = ANY (%(times)s));

-- name: is_erased
-- Those that are known, and whether each is both recent and erased.
SELECT given.id, m.recorded_at >= %(since)s AND
       (SELECT true FROM log.texts WHERE profile_id = %(profile)s AND id = m.content) IS NULL
FROM json_array_elements_text(%(ids)s::json) AS given (id)
CROSS JOIN LATERAL (
    SELECT content, recorded_at FROM derived.messages
    WHERE profile_id = %(profile)s AND id = given.id ORDER BY since LIMIT 1
) m;

-- name: first
SELECT m.role,
       (SELECT sha256(convert_to(body, 'UTF8')) FROM log.texts
        WHERE profile_id = %(profile)s AND id = m.content) AS digest
FROM (
    SELECT content, role FROM derived.messages
    WHERE profile_id = %(profile)s AND user_id = %(user)s AND session_id = %(session)s
    GROUP BY content, role ORDER BY content LIMIT %(limit)s
) m
ORDER BY m.content;
