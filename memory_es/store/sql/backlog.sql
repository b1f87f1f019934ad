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
SELECT user_id, session_id, cursor, last_message, trigger FROM ({pending}) p
WHERE true {filters}
ORDER BY cursor, last_message
LIMIT %(limit)s;

-- name: unread
-- Deleted and erased messages come without text: the cursor has to pass them too. A restored
-- message has several rows, of which the newest counts.
SELECT m.id, m.user_id, m.session_id, m.task_id, m.role,
       CASE WHEN m.until IS NULL THEN
           (SELECT body FROM log.texts WHERE profile_id = %(profile)s AND id = m.content)
       END,
       m.said_at, m.recorded_at, m.content
FROM json_to_recordset(%(sessions)s::json) AS s ("user" text, session text, cursor bigint, goal bigint)
CROSS JOIN LATERAL (
    SELECT DISTINCT ON (content) * FROM derived.messages
    WHERE profile_id = %(profile)s AND user_id = s.user AND session_id = s.session
      AND content > s.cursor AND content <= s.goal AND extractable
    ORDER BY content, since DESC
    LIMIT %(limit)s
) m
ORDER BY m.content;
