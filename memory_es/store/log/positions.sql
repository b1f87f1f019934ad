-- name: hashes
SELECT given.id, e.hash
FROM json_to_recordset(%(given)s::json) AS given (id uuid, number bigint)
CROSS JOIN LATERAL (
    SELECT hash FROM log.events WHERE profile_id = given.id AND number = given.number
      AND profile_id = ANY (%(ids)s::uuid[])  -- only on Citus
    LIMIT 1  -- not on Citus
) e;
