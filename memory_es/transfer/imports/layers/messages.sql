-- An import makes the tables large under a plan made while they were small. Every index that leads
-- with the profile then looks equally good, and a wrong one makes the import quadratic. So the
-- look-ups by id hide the profile from the planner, and ask for an order that only one index has.

-- name: messages
-- Deleted and erased messages keep their rows, so they are known for good.
SELECT m.profile_id, given.id, m.until IS NULL,
       (SELECT body FROM log.texts t WHERE t.profile_id = m.profile_id
        AND t.profile_id = ANY (%(profiles)s::uuid[])  -- only on Citus
        AND t.id = m.content)
FROM json_to_recordset(%(wanted)s::json) AS given (profile integer, id text)
CROSS JOIN LATERAL (
    SELECT profile_id, until, content FROM derived.messages
    WHERE profile_id = (%(profiles)s::uuid[])[given.profile]
      AND id BETWEEN given.id AND given.id ORDER BY id DESC, since DESC LIMIT 1  -- not on Citus
      AND id = given.id AND profile_id = ANY (%(profiles)s::uuid[])  -- only on Citus
) m;
