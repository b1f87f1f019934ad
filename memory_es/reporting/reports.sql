-- The shipped reports. They read only the reporting views; `{scope}` chooses the profiles. With
-- `only_user`, they hold nothing that this user may not see: `{visible}` is that condition.
--
-- Views are combined by UNION ALL and GROUP BY. No index serves a join of two, and the planner may
-- compare every pair of rows.

-- name: visible
(%(only_user)s::text IS NULL OR audience_user_id = %(only_user)s OR audience = 'team')

-- name: abridged
CASE WHEN sum({size}) OVER (ROWS UNBOUNDED PRECEDING) > %(max_bytes)s AND length({column}) > 200
     THEN left({column}, 200) || '…' ELSE {column} END

-- name: profiles
SELECT instance, coalesce(team_id, personal_user_id), agent_id, team_id IS NULL
FROM reporting.profiles
WHERE {scope};

-- name: views
SELECT relname AS view, obj_description(oid, 'pg_class') AS holds
FROM pg_class WHERE relnamespace = 'reporting'::regnamespace AND relkind = 'v'
ORDER BY 1;

-- name: most_changed_scenes
SELECT instance, team_id, agent_id, personal_user_id,
       (array_agg(path ORDER BY event_number DESC))[1] AS path,
       count(DISTINCT cause) AS changes,
       count(DISTINCT cause) FILTER (WHERE actor = 'pipeline') AS by_runs,
       max(at) AS last_change_at, audience_user_id, scene_id, profile_id
FROM reporting.scene_revisions
WHERE {scope} AND at >= %(since)s AND {visible}
GROUP BY instance, team_id, agent_id, personal_user_id, profile_id, audience_user_id, scene_id
ORDER BY changes DESC, last_change_at DESC, 1, 2, 3, 4, 5;

-- name: failed_runs
-- An error may quote any user's input.
SELECT instance, team_id, agent_id, personal_user_id, run_id, layer, ended_at, fault,
       CASE WHEN %(only_user)s::text IS NULL OR team_id IS NULL THEN error END AS error, profile_id
FROM reporting.runs
WHERE {scope} AND status = 'failed' AND ended_at >= %(since)s
ORDER BY ended_at DESC, last_event DESC;

-- name: l2_lag
-- An L1 run is served by the first L2 run that starts after it, does not fail, and either leaves no
-- user waiting or takes in the last of its users. The settings are the same for all profiles; a
-- join on the profile would cost the square of their number.
WITH settings AS MATERIALIZED (
    SELECT delay_seconds, min_interval_seconds FROM reporting.timers WHERE {scope} LIMIT 1
), placed AS (
    SELECT instance, team_id, agent_id, personal_user_id, profile_id, layer, status, started_at,
           ended_at, place, user_ids,
           min(started_at) FILTER (
               WHERE layer = 'l2' AND status IN ('completed', 'skipped') AND NOT left_users_waiting
           ) OVER (PARTITION BY profile_id ORDER BY place DESC) AS all_served_at,
           max(started_at) FILTER (WHERE layer = 'l2' AND status <> 'failed')
               OVER (PARTITION BY profile_id ORDER BY place) AS previous_at
    FROM reporting.runs,
         LATERAL (SELECT CASE layer WHEN 'l1' THEN last_event ELSE first_event END) AS _ (place)
    WHERE {scope} AND layer <> 'l3'
), by_user AS (
    SELECT placed.*, user_id, least(all_served_at, min(started_at) FILTER (WHERE layer = 'l2')
               OVER (PARTITION BY profile_id, user_id ORDER BY place DESC)) AS served_at
    FROM placed LEFT JOIN LATERAL unnest(user_ids) AS user_id ON true
    WHERE status = 'completed' AND (layer = 'l1' OR user_id IS NOT NULL)
), served AS (
    SELECT instance, team_id, agent_id, personal_user_id, profile_id, ended_at, previous_at,
           CASE WHEN every(served_at IS NOT NULL) THEN max(served_at) END AS served_at
    FROM by_user
    WHERE layer = 'l1' AND (%(only_user)s::text IS NULL OR user_id = %(only_user)s)
    GROUP BY instance, team_id, agent_id, personal_user_id, profile_id, place, ended_at, previous_at
), lags AS (
    SELECT *,
           date_part('epoch', coalesce(served_at, %(now)s) - ended_at) AS lag,
           greatest(delay_seconds,
                    date_part('epoch', previous_at - ended_at) + min_interval_seconds) AS allowed
    FROM served, settings
    WHERE ended_at >= %(since)s OR served_at IS NULL
)
SELECT instance, team_id, agent_id, personal_user_id,
       count(*) AS l1_runs,
       count(*) FILTER (WHERE served_at IS NULL) AS waiting,
       count(*) FILTER (WHERE lag > allowed + 10) AS late,
       round((percentile_cont(0.5) WITHIN GROUP (ORDER BY lag))::numeric, 1)::float8
           AS median_seconds,
       round(max(lag)::numeric, 1)::float8 AS longest_seconds,
       delay_seconds, min_interval_seconds, profile_id
FROM lags
GROUP BY instance, team_id, agent_id, personal_user_id, profile_id, delay_seconds, min_interval_seconds
ORDER BY late DESC, longest_seconds DESC, 1, 2, 3, 4;

-- name: token_cost
SELECT instance, team_id, personal_user_id, model, calls, uncounted_calls, input_tokens,
       output_tokens,
       round(((input_tokens * %(input_price)s::float8
               + output_tokens * %(output_price)s::float8) / 1e6)::numeric, 6)::float8 AS cost,
       agent_id, profile_id
FROM (
    SELECT instance, team_id, agent_id, personal_user_id, profile_id, model, count(*) AS calls,
           count(*) FILTER (WHERE input_tokens IS NULL OR output_tokens IS NULL) AS uncounted_calls,
           coalesce(sum(input_tokens), 0) AS input_tokens,
           coalesce(sum(output_tokens), 0) AS output_tokens
    FROM reporting.model_usage
    WHERE {scope} AND at >= %(since)s
    GROUP BY instance, team_id, agent_id, personal_user_id, profile_id, model
) usage
ORDER BY cost DESC, input_tokens + output_tokens DESC, 1, 2, 3, 4, agent_id;

-- name: stale_scenes
SELECT instance, team_id, agent_id, personal_user_id, path, updated_at,
       date_part('day', %(now)s - updated_at)::integer AS days_unchanged, heat, audience_user_id,
       scene_id, profile_id
FROM reporting.scenes
WHERE {scope} AND updated_at < %(since)s AND {visible}
ORDER BY updated_at, 1, 2, 3, 4, 5;

-- name: changes_by_actor
SELECT actor, count(*) AS changes,
       count(*) FILTER (WHERE starts_with(type, 'messages.')) AS to_messages,
       count(*) FILTER (WHERE starts_with(type, 'atoms.')) AS to_atoms,
       count(*) FILTER (WHERE starts_with(type, 'scene.')) AS to_scenes,
       count(*) FILTER (WHERE starts_with(type, 'persona.')) AS to_personas,
       count(*) FILTER (WHERE type = 'memory.erased') AS erasures,
       count(*) OVER (PARTITION BY actor) AS profiles,
       max(at) AS last_change_at, instance, team_id, agent_id, personal_user_id, profile_id
FROM reporting.events
WHERE {scope} AND at >= %(since)s
  AND split_part(type, '.', 1) IN ('messages', 'atoms', 'scene', 'persona', 'memory') AND {visible}
GROUP BY actor, instance, team_id, agent_id, personal_user_id, profile_id
ORDER BY changes DESC, actor, instance, team_id, agent_id, personal_user_id;

-- name: biggest_runs
WITH changed AS (
    SELECT instance, team_id, agent_id, personal_user_id, profile_id, cause, at, 'atom' AS kind,
           atom_id AS id, change, 0 AS lines_added, 0 AS lines_removed
    FROM reporting.atom_revisions
    WHERE {scope} AND at >= %(since)s AND actor = 'pipeline' AND {visible}
    UNION ALL
    SELECT instance, team_id, agent_id, personal_user_id, profile_id, cause, at, 'scene',
           scene_id::text, NULL, lines_added, lines_removed
    FROM reporting.scene_revisions
    WHERE {scope} AND at >= %(since)s AND actor = 'pipeline' AND {visible}
    UNION ALL
    SELECT instance, team_id, agent_id, personal_user_id, profile_id, cause, at, 'persona',
           event_number::text, NULL, lines_added, lines_removed
    FROM reporting.persona_revisions
    WHERE {scope} AND at >= %(since)s AND actor = 'pipeline' AND {visible}
    UNION ALL
    SELECT instance, team_id, agent_id, personal_user_id, profile_id, run_id, NULL, 'run', layer,
           NULL, 0, 0
    FROM reporting.runs
    WHERE {scope} AND ended_at >= %(since)s AND status = 'completed'
)
SELECT instance, team_id, agent_id, personal_user_id, cause AS run_id,
       max(id) FILTER (WHERE kind = 'run') AS layer, max(at) AS ended_at,
       count(change) + sum(lines_added + lines_removed)::bigint AS changes,
       count(*) FILTER (WHERE change = 'created') AS atoms_added,
       count(*) FILTER (WHERE change IN ('edited', 'written')) AS atoms_changed,
       count(*) FILTER (WHERE change = 'ended') AS atoms_ended,
       count(*) FILTER (WHERE change IN ('deleted', 'superseded', 'expired')) AS atoms_removed,
       count(DISTINCT id) FILTER (WHERE kind = 'scene') AS scenes,
       count(*) FILTER (WHERE kind = 'persona') AS personas,
       sum(lines_added)::bigint AS lines_added, sum(lines_removed)::bigint AS lines_removed,
       profile_id
FROM changed
GROUP BY instance, team_id, agent_id, personal_user_id, profile_id, cause
HAVING count(at) > 0
ORDER BY changes DESC, ended_at DESC, 1, 2, 3, 4, 5;

-- name: atoms_and_showings
-- Each present atom, with how often it was shown within the period.
SELECT * FROM (
    SELECT *, sum(blocks) OVER atom AS times_shown, sum(askers) OVER atom AS users,
           max(last_at) OVER atom AS last_shown_at
    FROM (
        SELECT instance, team_id, agent_id, personal_user_id, profile_id, atom_id, user_id, content,
               created_at, valid_from, valid_until, audience_user_id,
               0 AS blocks, 0 AS askers, NULL AS last_at
        FROM reporting.atoms
        WHERE {scope} AND {visible}
        UNION ALL
        SELECT NULL, NULL, NULL, NULL, profile_id, atom_id, NULL, NULL, NULL, NULL, NULL, NULL,
               count(*)::integer, count(DISTINCT user_id)::integer, max(at)
        FROM reporting.shown_atoms
        WHERE {scope} AND at >= %(since)s AND {visible}
        GROUP BY profile_id, atom_id
    ) both_kinds
    WINDOW atom AS (PARTITION BY profile_id, atom_id)
) counted
WHERE content IS NOT NULL;

-- name: most_shown_facts
SELECT instance, team_id, agent_id, personal_user_id, atom_id, user_id, content, times_shown, users,
       last_shown_at, audience_user_id, profile_id
FROM ({atoms_and_showings}) atoms
WHERE times_shown > 0
ORDER BY times_shown DESC, last_shown_at DESC, 1, 2, 3, 4, 5;

-- name: never_shown_facts
SELECT instance, team_id, agent_id, personal_user_id, atom_id, user_id, content, created_at,
       audience_user_id, profile_id
FROM ({atoms_and_showings}) atoms
WHERE times_shown = 0 AND valid_from <= %(now)s AND (valid_until > %(now)s) IS NOT FALSE
ORDER BY created_at, 1, 2, 3, 4, 5;

-- name: changed_facts
SELECT instance, team_id, agent_id, personal_user_id, atom_id, user_id, at,
       CASE change WHEN 'ended' THEN coalesce(end_reason, 'period') ELSE change END AS change,
       previous_content AS before, CASE change WHEN 'ended' THEN replacement ELSE content END AS after,
       valid_until, actor, cause, audience_user_id, profile_id
FROM reporting.atom_revisions
WHERE {scope} AND at >= %(since)s AND version > 0 AND change IN ('edited', 'ended')
  AND content IS NOT NULL AND {visible}
ORDER BY at DESC, event_number DESC, 1, 2, 3, 4, 5;

-- name: unanswered_recalls
SELECT instance, team_id, agent_id, personal_user_id, user_id, query, count(*) AS times,
       max(at) AS last_asked_at, max(pin) AS last_pin, profile_id
FROM reporting.injections
WHERE {scope} AND at >= %(since)s AND NOT matched AND {visible}
GROUP BY instance, team_id, agent_id, personal_user_id, profile_id, user_id, query
ORDER BY times DESC, last_asked_at DESC, last_pin DESC;
