-- name: by_runs
-- The events in which runs removed or narrowed these users' atoms, since an event of each.
SELECT given.user_id, changed.*, run.inputs
FROM json_each_text(%(firsts)s::json) AS given (user_id, first)
CROSS JOIN LATERAL (
    SELECT since, change = 'removed' AS forgets, array_agg(id) AS atoms FROM derived.atoms a
    WHERE profile_id = %(profile)s AND user_id = given.user_id AND since > given.first::bigint
      AND version > 0 AND (change = 'removed' AND successor IS NULL OR requested = 'user' AND (
        SELECT requested IS NULL FROM derived.atoms
        WHERE profile_id = %(profile)s AND id = a.id AND since < a.since ORDER BY since DESC LIMIT 1
      ))
    GROUP BY 1, 2
) changed
CROSS JOIN LATERAL (
    SELECT data->'inputs' AS inputs FROM log.events
    WHERE profile_id = %(profile)s AND type = 'run.completed' AND number = (
        SELECT commit_end FROM log.events WHERE profile_id = %(profile)s AND number = changed.since
    )
    LIMIT 1
) run
WHERE run.inputs IS NOT NULL
ORDER BY changed.since;
