-- name: atoms
SELECT given.id, a.until IS NULL
FROM json_array_elements_text(%(ids)s::json) AS given (id)
CROSS JOIN LATERAL (
    SELECT until FROM derived.atoms
    WHERE profile_id = (SELECT %(profile)s::uuid) AND id BETWEEN given.id AND given.id
      AND profile_id = %(profile)s  -- only on Citus
    ORDER BY id DESC, since DESC LIMIT 1
) a;
