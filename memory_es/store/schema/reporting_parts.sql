-- What several reporting views share. There, `{name}` stands for a part, and `{name:x}` for the part
-- with x in place of its `{of}`. All use the view's profile `p`, and some its revision `r`.
--
-- They are neither views nor functions, since Citus runs a query on one shard only if it sees the
-- profile's id beside every table.

-- name: profile
p.instance, CASE WHEN NOT p.personal THEN p.team END AS team_id, p.agent AS agent_id,
CASE WHEN p.personal THEN p.team END AS personal_user_id, p.profile_id

-- name: text
(SELECT body FROM log.texts WHERE profile_id = p.readable_id AND id = {of})

-- name: path
coalesce({text:r.name}, 'erased-' || r.name || '.md')

-- name: lines
-- A FROM clause, which leaves out erased lines.
unnest(r.lines) WITH ORDINALITY AS line (id, place)
CROSS JOIN LATERAL (
    SELECT body FROM log.texts WHERE profile_id = p.readable_id AND id = line.id
    UNION ALL SELECT '' WHERE line.id = 0
    LIMIT 1
) t

-- name: content
(SELECT coalesce(string_agg(t.body, E'\n' ORDER BY line.place), '') FROM {lines})

-- name: replaced_at
(
    SELECT at FROM log.events WHERE profile_id = p.profile_id AND number = (
        SELECT min(number) FROM derived.revisions
        WHERE profile_id = p.profile_id AND name = r.name AND audience = r.audience
          AND number > r.number
    )
)

-- name: previous_lines
-- A rename also removes the old path. That row changes no line, and is no revision's previous one.
CASE WHEN r.successor = r.scene_id THEN r.lines ELSE (
    SELECT lines FROM derived.revisions
    WHERE profile_id = p.readable_id AND scene_id = r.scene_id AND number < r.number
      AND successor IS DISTINCT FROM scene_id
    ORDER BY number DESC LIMIT 1
) END

-- name: added
SELECT {text:line.id}
FROM (SELECT unnest(r.lines) EXCEPT SELECT unnest({previous_lines})) AS line (id) WHERE line.id > 0

-- name: removed
SELECT {text:line.id}
FROM (SELECT unnest({previous_lines}) EXCEPT SELECT unnest(r.lines)) AS line (id) WHERE line.id > 0

-- name: line_changes
-- A line that only got other citations is stored anew, so the texts are compared too.
(SELECT count(*) FROM ({added} EXCEPT ALL {removed}) changed) AS lines_added,
(SELECT count(*) FROM ({removed} EXCEPT ALL {added}) changed) AS lines_removed

-- name: is_shared
-- Whether the atom with this id is the team's as things stand, even if it has been deleted.
(
    SELECT newest.shared AND (newest.user_id = 'default' OR newest.requested = 'team'
        OR newest.since > (
            SELECT coalesce((state->>'narrowed')::bigint, 0) FROM derived.profiles
            WHERE profile_id = p.readable_id
        ))
    FROM derived.atoms newest
    WHERE newest.profile_id = p.readable_id AND newest.id = {of} AND newest.content IS NOT NULL
    ORDER BY newest.since DESC LIMIT 1
) IS TRUE

-- name: audience
-- Of these texts of a document: the rule of domain/visibility.py.
CASE WHEN p.personal OR r.audience <> '' THEN 'user' WHEN EXISTS (
    SELECT FROM derived.blocks block
    WHERE block.profile_id = p.readable_id AND block.text_id = ANY ({of}) AND (
        block.atoms IS NULL AND block.mixed AND NOT block.by_person
        OR EXISTS (SELECT FROM unnest(block.atoms) AS atom (id) WHERE NOT {is_shared:atom.id})
    )
) THEN 'mixed' ELSE 'team' END AS audience,
CASE WHEN p.personal THEN p.team ELSE nullif(r.audience, '') END AS audience_user_id

-- name: requester
-- The user and the session that the request of the event `e` named.
(e.data->'requester'->>'user') COLLATE "C", (e.data->'requester'->>'session') COLLATE "C"

-- name: words
SELECT DISTINCT word FROM regexp_split_to_table(
    (SELECT lower(body) FROM log.texts WHERE profile_id = p.readable_id AND id = {of}), '[^[:alnum:]]+'
) AS word WHERE word <> ''

-- name: in_persona
(SELECT name = 0 FROM derived.revisions WHERE profile_id = p.readable_id AND number = {of} LIMIT 1)
