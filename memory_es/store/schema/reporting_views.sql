-- The reporting views. To change one, edit it here: this file is applied after every upgrade, after
-- every edit, and when dropped tables are made again (see store/postgres/views.py). Each definition
-- starts a line with CREATE OR REPLACE. Add columns at the end where you can, since then whatever
-- users have built on the view stays untouched.
--
-- Every view starts from `scoping.profiles p`, which holds the profiles that the session's login
-- may see and never the system stream. Every view is a security barrier, so a reader's own
-- conditions run only on rows that it may see. Simple comparisons still reach the indexes.
--
-- Those comparisons may meet hidden rows, and EXPLAIN counts what they match. Texts are therefore
-- looked up by `readable_id`, which is null for a hidden profile in whatever order the joins run.
--
-- `JOIN LATERAL (... LIMIT 1)` is always one index probe, however large the planner thinks a
-- profile is.
--
-- Names in braces stand for the parts in reporting_parts.sql.

CREATE OR REPLACE VIEW scoping.profiles AS
SELECT s.profile_id, s.instance, s.team, s.agent, s.personal, s.number, s.at,
       CASE WHEN s.instance <> '' AND (scope.instance IS NULL OR scope.instance = s.instance)
                 AND (scope.team IS NULL OR scope.team = s.team AND NOT s.personal)
            THEN s.profile_id END AS readable_id
FROM log.streams s
JOIN (
    SELECT instance, team FROM scoping.logins WHERE role = session_user::text COLLATE "default"
    UNION ALL  -- whoever may read the log itself has nothing to learn here
    SELECT NULL, NULL WHERE has_table_privilege(session_user, 'log.texts'::regclass, 'SELECT')
    LIMIT 1
) scope ON s.instance <> '' AND (scope.instance IS NULL OR scope.instance = s.instance)
       AND (scope.team IS NULL OR scope.team = s.team AND NOT s.personal)
WHERE s.number > 0;

CREATE OR REPLACE VIEW reporting.profiles WITH (security_barrier) AS SELECT
    {profile},
    p.number AS events,
    p.at AS last_event_at
FROM scoping.profiles p;

COMMENT ON VIEW reporting.profiles IS 'One row for each profile.';
COMMENT ON COLUMN reporting.profiles.events IS 'How many events its log holds.';
COMMENT ON COLUMN reporting.profiles.last_event_at IS 'When the last one was appended.';

CREATE OR REPLACE VIEW reporting.events WITH (security_barrier) AS SELECT
    {profile},
    e.number,
    e.at,
    e.type,
    e.actor,
    e.cause,
    e.data->>'user' AS user_id,
    e.data,
    e.schema_version,
    encode(e.hash, 'hex') AS hash,
    CASE WHEN whose.id IS NULL THEN 'team' ELSE 'user' END AS audience,
    whose.id AS audience_user_id
FROM scoping.profiles p
JOIN log.events e ON e.profile_id = p.profile_id
CROSS JOIN LATERAL (
    SELECT CASE WHEN p.personal THEN p.team
                ELSE nullif(coalesce(e.data->>'user', e.data->>'audience'), '') END
) AS whose (id);

COMMENT ON VIEW reporting.events IS
    'The log: every change. It holds ids and structure, and no text.';
COMMENT ON COLUMN reporting.events.number IS '1, 2, 3 and so on within the profile.';
COMMENT ON COLUMN reporting.events.at IS 'When the event was appended.';
COMMENT ON COLUMN reporting.events.type IS 'Such as messages.added or scene.written.';
COMMENT ON COLUMN reporting.events.actor IS 'Who caused it: a key, the pipeline or an edited file.';
COMMENT ON COLUMN reporting.events.cause IS 'The id of the request or run.';
COMMENT ON COLUMN reporting.events.user_id IS 'The user that it is about, if it is about one.';
COMMENT ON COLUMN reporting.events.data IS
    'Its structure, as stored. The shape depends on the type.';
COMMENT ON COLUMN reporting.events.schema_version IS 'The version of that shape.';
COMMENT ON COLUMN reporting.events.hash IS 'Its link in the hash chain.';

CREATE OR REPLACE VIEW reporting.messages WITH (security_barrier) AS SELECT
    {profile},
    m.id AS message_id,
    m.user_id,
    m.session_id,
    nullif(m.task_id, '') AS task_id,
    m.role,
    t.body AS content,
    m.said_at,
    m.recorded_at,
    m.since AS event_number,
    'user'::text AS audience,
    m.user_id AS audience_user_id,
    {text:m.metadata}::jsonb AS metadata
FROM scoping.profiles p
JOIN derived.messages m ON m.profile_id = p.profile_id
JOIN LATERAL (
    SELECT * FROM log.texts WHERE profile_id = p.readable_id AND id = m.content LIMIT 1
) t ON true
WHERE m.until IS NULL;

COMMENT ON VIEW reporting.messages IS 'L0: the messages that are neither deleted nor erased.';
COMMENT ON COLUMN reporting.messages.message_id IS 'The id that the API shows.';
COMMENT ON COLUMN reporting.messages.user_id IS 'Whose conversation it is.';
COMMENT ON COLUMN reporting.messages.session_id IS 'The session.';
COMMENT ON COLUMN reporting.messages.task_id IS 'The task, if one was named.';
COMMENT ON COLUMN reporting.messages.role IS 'user or assistant.';
COMMENT ON COLUMN reporting.messages.content IS 'The text.';
COMMENT ON COLUMN reporting.messages.said_at IS 'When it was said, by the caller''s account.';
COMMENT ON COLUMN reporting.messages.recorded_at IS 'When it was recorded.';
COMMENT ON COLUMN reporting.messages.event_number IS 'The event that added it.';

CREATE OR REPLACE VIEW reporting.atoms WITH (security_barrier) AS SELECT
    {profile},
    a.id AS atom_id,
    a.user_id,
    a.session_id,
    nullif(a.task_id, '') AS task_id,
    a.version,
    a.type,
    a.priority::integer AS priority,
    t.body AS content,
    {text:a.background} AS background,
    cardinality(a.messages) AS source_messages,
    a.created_at,
    a.updated_at,
    a.cause,
    a.since AS event_number,
    CASE WHEN a.shared THEN 'team' ELSE 'user' END AS audience,
    CASE WHEN NOT a.shared THEN a.user_id END AS audience_user_id,
    period.start AS valid_from,
    a.valid_until,
    a.replaced_by,
    a.end_reason,
    period.start <= now() AND (a.valid_until > now()) IS NOT FALSE AS holds,
    {text:a.metadata}::jsonb AS metadata
FROM scoping.profiles p
JOIN derived.atoms a ON a.profile_id = p.profile_id
JOIN LATERAL (
    SELECT * FROM log.texts WHERE profile_id = p.readable_id AND id = a.content LIMIT 1
) t ON true
CROSS JOIN LATERAL (SELECT coalesce(a.valid_from, least(a.said_at, a.created_at))) AS period (start)
WHERE a.until IS NULL;

COMMENT ON VIEW reporting.atoms IS
    'L1: the newest version of each atom that is neither deleted nor erased, also if it has ended.';
COMMENT ON COLUMN reporting.atoms.atom_id IS 'The id that the API shows.';
COMMENT ON COLUMN reporting.atoms.user_id IS 'Whose fact it is.';
COMMENT ON COLUMN reporting.atoms.session_id IS 'The session that it came from.';
COMMENT ON COLUMN reporting.atoms.task_id IS 'The task, if one was named.';
COMMENT ON COLUMN reporting.atoms.version IS 'Rises with each change.';
COMMENT ON COLUMN reporting.atoms.type IS 'Such as persona, episodic or instruction.';
COMMENT ON COLUMN reporting.atoms.priority IS 'Higher is more important.';
COMMENT ON COLUMN reporting.atoms.content IS 'The fact.';
COMMENT ON COLUMN reporting.atoms.background IS 'What the conversation was about, if known.';
COMMENT ON COLUMN reporting.atoms.source_messages IS 'How many messages it cites.';
COMMENT ON COLUMN reporting.atoms.created_at IS 'When its first version was written.';
COMMENT ON COLUMN reporting.atoms.updated_at IS 'When this version was written.';
COMMENT ON COLUMN reporting.atoms.cause IS 'The id of the request or run that wrote this version.';
COMMENT ON COLUMN reporting.atoms.event_number IS 'The event that wrote this version.';
COMMENT ON COLUMN reporting.atoms.valid_from IS 'When it began to hold.';
COMMENT ON COLUMN reporting.atoms.valid_until IS 'When it stops holding, if it has an end.';
COMMENT ON COLUMN reporting.atoms.replaced_by IS 'The atom that ended it.';
COMMENT ON COLUMN reporting.atoms.end_reason IS 'replaced, lifted or period.';
COMMENT ON COLUMN reporting.atoms.holds IS 'Whether it holds now, by the database''s clock.';

CREATE OR REPLACE VIEW reporting.atom_revisions WITH (security_barrier) AS SELECT
    {profile},
    a.id AS atom_id,
    a.user_id,
    a.version,
    CASE WHEN a.successor IS NOT NULL THEN 'superseded'
         WHEN a.change = 'expired' THEN 'expired'
         WHEN a.content IS NULL THEN 'deleted'
         WHEN earlier.since IS NULL THEN 'created'
         WHEN a.valid_until IS NOT NULL AND (a.valid_until, a.replaced_by)
              IS DISTINCT FROM (earlier.valid_until, earlier.replaced_by) THEN 'ended'
         WHEN {text:a.content} <> {text:earlier.content} THEN 'edited'
         ELSE 'written' END AS change,
    {text:a.content} AS content,
    CASE WHEN earlier.shared OR NOT whose.is_team THEN {text:earlier.content} END AS previous_content,
    a.valid_until,
    a.end_reason,
    a.replaced_by,
    (
        SELECT {text:next.content} FROM derived.atoms next
        WHERE next.profile_id = p.readable_id AND next.id = a.replaced_by AND next.until IS NULL
          AND (next.shared OR next.user_id = a.user_id AND NOT whose.is_team)
    ) AS replacement,
    a.since AS event_number,
    e.at,
    e.actor,
    e.cause,
    CASE WHEN whose.is_team THEN 'team' ELSE 'user' END AS audience,
    CASE WHEN NOT whose.is_team THEN a.user_id END AS audience_user_id
FROM scoping.profiles p
JOIN derived.atoms a ON a.profile_id = p.profile_id
JOIN LATERAL (
    SELECT * FROM log.events WHERE profile_id = p.readable_id AND number = a.since LIMIT 1
) e ON true
LEFT JOIN LATERAL (
    SELECT * FROM derived.atoms
    WHERE profile_id = p.readable_id AND id = a.id AND since < a.since AND content IS NOT NULL
      AND a.version > 0
    ORDER BY since DESC LIMIT 1
) earlier ON true
CROSS JOIN LATERAL (
    SELECT coalesce(a.shared, earlier.shared, false) AND {is_shared:a.id} LIMIT 1
) AS whose (is_team);

COMMENT ON VIEW reporting.atom_revisions IS 'Every version of every atom, removals included.';
COMMENT ON COLUMN reporting.atom_revisions.atom_id IS 'The id that the API shows.';
COMMENT ON COLUMN reporting.atom_revisions.user_id IS 'Whose fact it is.';
COMMENT ON COLUMN reporting.atom_revisions.version IS 'Rises with each change.';
COMMENT ON COLUMN reporting.atom_revisions.change IS
    'created, edited (new words), ended (given an end), written (any other change), deleted, '
    'superseded (merged into another) or expired.';
COMMENT ON COLUMN reporting.atom_revisions.content IS 'The fact; null for a removal, or if erased.';
COMMENT ON COLUMN reporting.atom_revisions.previous_content IS
    'What it said before; null if that was erased, or is not for this row''s audience.';
COMMENT ON COLUMN reporting.atom_revisions.valid_until IS 'When it stops holding, if it has an end.';
COMMENT ON COLUMN reporting.atom_revisions.end_reason IS 'replaced, lifted or period.';
COMMENT ON COLUMN reporting.atom_revisions.replaced_by IS 'The atom that ended it.';
COMMENT ON COLUMN reporting.atom_revisions.replacement IS
    'What that atom says now; null if it is gone, or is not for this row''s audience.';
COMMENT ON COLUMN reporting.atom_revisions.event_number IS 'The event that made the change.';
COMMENT ON COLUMN reporting.atom_revisions.at IS 'When the change was appended to the log.';
COMMENT ON COLUMN reporting.atom_revisions.actor IS 'Who made the change.';
COMMENT ON COLUMN reporting.atom_revisions.cause IS 'The id of the request or run that made it.';

CREATE OR REPLACE VIEW reporting.scenes WITH (security_barrier) AS SELECT
    {profile},
    r.scene_id,
    {path} AS path,
    r.version,
    coalesce({text:r.summary}, '') AS summary,
    {content} AS content,
    r.heat,
    r.by_person,
    r.created_at,
    r.updated_at,
    r.number AS event_number,
    {audience:r.lines || r.name || r.summary},
    r.closed
FROM scoping.profiles p
JOIN derived.scenes s ON s.profile_id = p.profile_id
JOIN LATERAL (
    SELECT * FROM derived.revisions WHERE profile_id = p.readable_id AND number = s.number LIMIT 1
) r ON true
WHERE s.name <> 0 AND NOT r.removed;

COMMENT ON VIEW reporting.scenes IS 'L2: the scenes that exist now.';
COMMENT ON COLUMN reporting.scenes.scene_id IS 'Stays the same when the scene is renamed.';
COMMENT ON COLUMN reporting.scenes.path IS 'The file name.';
COMMENT ON COLUMN reporting.scenes.version IS 'Counts the changes of this path, from 1.';
COMMENT ON COLUMN reporting.scenes.summary IS 'The one-line summary.';
COMMENT ON COLUMN reporting.scenes.content IS
    'The Markdown, without the META header and without erased lines.';
COMMENT ON COLUMN reporting.scenes.heat IS 'The heat in the META header.';
COMMENT ON COLUMN reporting.scenes.by_person IS 'Whether a person made the scene, not a run.';
COMMENT ON COLUMN reporting.scenes.created_at IS 'When the scene was made.';
COMMENT ON COLUMN reporting.scenes.updated_at IS 'When this version was written.';
COMMENT ON COLUMN reporting.scenes.event_number IS 'The event that wrote this version.';

CREATE OR REPLACE VIEW reporting.scene_revisions WITH (security_barrier) AS SELECT
    {profile},
    r.scene_id,
    {path} AS path,
    r.version,
    coalesce({text:r.summary}, '') AS summary,
    {content} AS content,
    r.heat,
    r.by_person,
    r.created_at,
    r.updated_at,
    r.number AS event_number,
    e.at,
    {replaced_at} AS replaced_at,
    e.actor,
    e.cause,
    r.removed,
    {audience:r.lines || r.name || r.summary},
    r.closed,
    {line_changes}
FROM scoping.profiles p
JOIN derived.revisions r ON r.profile_id = p.profile_id
JOIN LATERAL (
    SELECT * FROM log.events WHERE profile_id = p.readable_id AND number = r.number LIMIT 1
) e ON true
WHERE r.name <> 0;

COMMENT ON VIEW reporting.scene_revisions IS 'Every version of every scene, removals included.';
COMMENT ON COLUMN reporting.scene_revisions.scene_id IS 'Stays the same when the scene is renamed.';
COMMENT ON COLUMN reporting.scene_revisions.path IS 'The file name.';
COMMENT ON COLUMN reporting.scene_revisions.version IS 'Counts the changes of this path, from 1.';
COMMENT ON COLUMN reporting.scene_revisions.summary IS 'The one-line summary.';
COMMENT ON COLUMN reporting.scene_revisions.content IS
    'The Markdown, without the META header and without erased lines.';
COMMENT ON COLUMN reporting.scene_revisions.heat IS 'The heat in the META header.';
COMMENT ON COLUMN reporting.scene_revisions.by_person IS
    'Whether a person made the scene, not a run.';
COMMENT ON COLUMN reporting.scene_revisions.created_at IS 'When the scene was made.';
COMMENT ON COLUMN reporting.scene_revisions.updated_at IS 'When this version was written.';
COMMENT ON COLUMN reporting.scene_revisions.event_number IS 'The event that wrote this version.';
COMMENT ON COLUMN reporting.scene_revisions.at IS 'When the change was appended to the log.';
COMMENT ON COLUMN reporting.scene_revisions.replaced_at IS
    'When the next version was appended; null for the newest.';
COMMENT ON COLUMN reporting.scene_revisions.actor IS 'Who made the change.';
COMMENT ON COLUMN reporting.scene_revisions.cause IS
    'The id of the request or run that made the change.';
COMMENT ON COLUMN reporting.scene_revisions.removed IS
    'Whether this change is a removal; its content is empty.';

CREATE OR REPLACE VIEW reporting.persona_revisions WITH (security_barrier) AS SELECT
    {profile},
    r.version,
    {content} AS content,
    r.number AS event_number,
    e.at,
    {replaced_at} AS replaced_at,
    e.actor,
    e.cause,
    r.removed,
    {audience:r.lines || r.name || r.summary},
    {line_changes}
FROM scoping.profiles p
JOIN derived.revisions r ON r.profile_id = p.profile_id
JOIN LATERAL (
    SELECT * FROM log.events WHERE profile_id = p.readable_id AND number = r.number LIMIT 1
) e ON true
WHERE r.name = 0;

COMMENT ON VIEW reporting.persona_revisions IS
    'L3: every version of the team''s persona and of each user''s. A present one has no replaced_at.';
COMMENT ON COLUMN reporting.persona_revisions.version IS 'Counts the changes, from 1.';
COMMENT ON COLUMN reporting.persona_revisions.content IS 'The Markdown, without erased lines.';
COMMENT ON COLUMN reporting.persona_revisions.event_number IS 'The event that wrote this version.';
COMMENT ON COLUMN reporting.persona_revisions.at IS 'When the change was appended to the log.';
COMMENT ON COLUMN reporting.persona_revisions.replaced_at IS
    'When the next version was appended; null for the newest.';
COMMENT ON COLUMN reporting.persona_revisions.actor IS 'Who made the change.';
COMMENT ON COLUMN reporting.persona_revisions.cause IS
    'The id of the request or run that made the change.';
COMMENT ON COLUMN reporting.persona_revisions.removed IS
    'Whether this change is a removal; its content is empty.';

CREATE OR REPLACE VIEW reporting.provenance WITH (security_barrier) AS SELECT
    {profile},
    CASE r.name WHEN 0 THEN 'persona' ELSE 'scene' END AS kind,
    CASE WHEN r.name <> 0 THEN r.scene_id END AS scene_id,
    CASE WHEN r.name <> 0 THEN {path} END AS path,
    l.row_number::integer AS line_number,
    l.body AS line,
    b.by_person,
    b.number AS event_number,
    (SELECT at FROM log.events WHERE profile_id = p.profile_id AND number = b.number) AS written_at,
    (SELECT actor FROM log.events WHERE profile_id = p.profile_id AND number = b.number) AS actor,
    (SELECT cause FROM log.events WHERE profile_id = p.profile_id AND number = b.number) AS cause,
    cited.id AS atom_id,
    CASE WHEN a.until IS NULL THEN {text:a.content} END AS atom,
    a.user_id,
    source.id AS message_id,
    {text:m.content} AS message,
    {audience:ARRAY[l.id]}
FROM scoping.profiles p
JOIN derived.scenes s ON s.profile_id = p.profile_id
JOIN LATERAL (
    SELECT * FROM derived.revisions WHERE profile_id = p.readable_id AND number = s.number LIMIT 1
) r ON true
CROSS JOIN LATERAL (
    SELECT line.*, t.body, row_number() OVER (ORDER BY place) FROM {lines}
) l
JOIN LATERAL (
    SELECT * FROM derived.blocks WHERE profile_id = p.readable_id AND text_id = l.id LIMIT 1
) b ON true
LEFT JOIN LATERAL unnest(b.atoms) AS cited (id) ON true
LEFT JOIN LATERAL (
    SELECT * FROM derived.atoms
    WHERE profile_id = p.profile_id AND id = cited.id AND content IS NOT NULL
    ORDER BY since DESC LIMIT 1
) a ON true
LEFT JOIN LATERAL unnest(a.messages) AS source (id) ON true
LEFT JOIN LATERAL (
    SELECT * FROM derived.messages
    WHERE profile_id = p.readable_id AND id = source.id AND until IS NULL LIMIT 1
) m ON true;

COMMENT ON VIEW reporting.provenance IS
    'One row for each present line of a scene or persona, atom that it cites, and message that '
    'the atom cites. A line that cites nothing has one row.';
COMMENT ON COLUMN reporting.provenance.kind IS 'scene or persona.';
COMMENT ON COLUMN reporting.provenance.scene_id IS 'Null for the persona.';
COMMENT ON COLUMN reporting.provenance.path IS 'Null for the persona.';
COMMENT ON COLUMN reporting.provenance.line_number IS 'From 1. Empty lines count but have no row.';
COMMENT ON COLUMN reporting.provenance.line IS 'The text of the line.';
COMMENT ON COLUMN reporting.provenance.by_person IS 'Whether a person wrote the line, not a run.';
COMMENT ON COLUMN reporting.provenance.event_number IS
    'The event in which this wording first appeared.';
COMMENT ON COLUMN reporting.provenance.written_at IS 'When that event was appended.';
COMMENT ON COLUMN reporting.provenance.actor IS 'Who caused that event.';
COMMENT ON COLUMN reporting.provenance.cause IS 'The id of that event''s request or run.';
COMMENT ON COLUMN reporting.provenance.atom_id IS 'An atom that the line cites.';
COMMENT ON COLUMN reporting.provenance.atom IS
    'Its text; null if it was deleted, merged into another or erased.';
COMMENT ON COLUMN reporting.provenance.user_id IS 'Whose atom it is.';
COMMENT ON COLUMN reporting.provenance.message_id IS
    'A message that the atom''s newest version cites.';
COMMENT ON COLUMN reporting.provenance.message IS 'Its text; null if it was deleted or erased.';

CREATE OR REPLACE VIEW reporting.injections WITH (security_barrier) AS SELECT
    {profile},
    i.id AS pin,
    i.at,
    i.door,
    i.actor,
    i.request_id,
    i.user_id,
    nullif(i.session_id, '') AS session_id,
    (SELECT body FROM log.injection_queries WHERE profile_id = p.readable_id AND id = i.id) AS query,
    i.block = '' AS empty,
    coalesce(i.matched, CASE WHEN i.door <> 'proxy' THEN i.block <> '' END) AS matched,
    'user'::text AS audience,
    i.user_id AS audience_user_id
FROM scoping.profiles p
JOIN log.injections i ON i.profile_id = p.profile_id;

COMMENT ON VIEW reporting.injections IS 'The record of the blocks that were given out.';
COMMENT ON COLUMN reporting.injections.pin IS 'The record''s id, as in injections/list.';
COMMENT ON COLUMN reporting.injections.at IS 'When the block was given out.';
COMMENT ON COLUMN reporting.injections.door IS 'How it was asked for: recall, search, mcp or proxy.';
COMMENT ON COLUMN reporting.injections.actor IS 'The key that asked.';
COMMENT ON COLUMN reporting.injections.request_id IS 'The id of the request.';
COMMENT ON COLUMN reporting.injections.user_id IS 'For whom it was.';
COMMENT ON COLUMN reporting.injections.session_id IS 'The session, if one was named.';
COMMENT ON COLUMN reporting.injections.query IS 'Null if it was erased, or not kept.';
COMMENT ON COLUMN reporting.injections.empty IS 'Whether the block showed nothing at all.';
COMMENT ON COLUMN reporting.injections.matched IS
    'Whether any memory bore on the query; rules and traits are shown even if none did. Null if '
    'nothing was looked up, as for the block that opens a conversation.';

-- Records are grouped by text, so that each text is looked up once. A heading or a name cites atoms
-- without showing them.
CREATE OR REPLACE VIEW reporting.shown_atoms WITH (security_barrier) AS SELECT
    {profile},
    shown.atom_id,
    shown.pin,
    shown.at,
    shown.user_id,
    'user'::text AS audience,
    shown.user_id AS audience_user_id
FROM scoping.profiles p
CROSS JOIN LATERAL (
    SELECT DISTINCT atom.id AS atom_id, given.pin, given.at, given.user_id
    FROM (
        SELECT (key - log.text_key(p.readable_id, 0)::bigint) & 4294967295 AS id,
               array_agg(i.id) AS pins, array_agg(i.at) AS times, array_agg(i.user_id) AS users
        FROM log.injections i, unnest(i.text_keys) AS key
        WHERE i.profile_id = p.readable_id
        GROUP BY key
    ) used
    CROSS JOIN LATERAL (
        SELECT id FROM derived.atoms
        WHERE profile_id = p.readable_id AND content = used.id AND content > 0
        UNION
        SELECT unnest(b.atoms) COLLATE "C" FROM derived.blocks b
        WHERE b.profile_id = p.readable_id AND b.text_id = used.id
          AND {text:b.text_id} !~ '^ {0,3}#{1,6}[ \t]'
          AND b.text_id <> (
              SELECT name FROM derived.revisions WHERE profile_id = p.readable_id AND number = b.number
          )
    ) atom
    CROSS JOIN LATERAL unnest(used.pins, used.times, used.users) AS given (pin, at, user_id)
) shown;

COMMENT ON VIEW reporting.shown_atoms IS
    'One row for each block on record and atom that it quoted, or that one of its lines cites.';
COMMENT ON COLUMN reporting.shown_atoms.atom_id IS 'The id that the API shows.';
COMMENT ON COLUMN reporting.shown_atoms.pin IS 'The block''s row in injections.';
COMMENT ON COLUMN reporting.shown_atoms.at IS 'When the block was given out.';
COMMENT ON COLUMN reporting.shown_atoms.user_id IS 'For whom it was.';

-- What audit/impact.py finds, but for echoes. Each source is joined to its event in two ways, so
-- that a condition on either reaches an index.
CREATE OR REPLACE VIEW reporting.impact WITH (security_barrier) AS SELECT
    {profile},
    s.actor AS source_actor,
    s.user_id AS source_user_id,
    s.session_id AS source_session_id,
    s.at AS source_at,
    s.message_id AS source_message_id,
    s.atom_id AS source_atom_id,
    s.line_id AS source_line_id,
    item.kind,
    item.atom_id,
    CASE WHEN item.kind = 'line' THEN item.text_id END AS line_id,
    {text:item.text_id} AS content,
    i.id AS pin,
    i.at AS shown_at,
    i.user_id,
    nullif(i.session_id, '') AS session_id
FROM scoping.profiles p
CROSS JOIN LATERAL (
    SELECT e.actor, e.at, m.user_id, m.session_id, m.content AS text_id,
           m.id AS message_id, NULL::text COLLATE "C" AS atom_id, NULL::bigint AS line_id,
           m.since, m.role = 'user' AND e.data ? 'urgent' AS may_ask
    FROM derived.messages m JOIN log.events e ON e.number = m.since
     AND m.id = ANY (ARRAY(SELECT jsonb_array_elements(e.data->'messages')->>'id'))
    JOIN derived.sessions known USING (user_id, session_id)  -- finds a session without its user
    WHERE m.profile_id = p.readable_id AND e.profile_id = p.readable_id
      AND known.profile_id = p.readable_id AND e.type = 'messages.added'
    UNION ALL
    -- A version without a new wording has no text.
    SELECT e.actor, e.at, {requester}, CASE WHEN a.since = (
               SELECT min(since) FROM derived.atoms
               WHERE profile_id = p.readable_id AND content = a.content AND content > 0
           ) THEN a.content END, NULL::text COLLATE "C", a.id, NULL::bigint, a.since, false
    FROM derived.atoms a JOIN log.events e ON e.number = a.since
     AND a.id = ANY (ARRAY(SELECT jsonb_array_elements(e.data->'atoms')->>'id'))
    WHERE a.profile_id = p.readable_id AND e.profile_id = p.readable_id
    UNION ALL
    SELECT e.actor, e.at, {requester}, b.text_id, NULL::text COLLATE "C", NULL::text COLLATE "C",
           b.text_id, b.number, false
    FROM derived.blocks b JOIN log.events e ON e.number = b.number
     AND b.text_id = ANY (ARRAY(SELECT (jsonb_array_elements(e.data->'blocks')->>'text')::bigint))
    WHERE b.profile_id = p.readable_id AND e.profile_id = p.readable_id
) s
CROSS JOIN LATERAL (
    WITH RECURSIVE heirs (id) AS (
        SELECT s.atom_id WHERE s.atom_id IS NOT NULL AND s.text_id IS NOT NULL
        UNION
        SELECT id FROM derived.atoms
        WHERE messages && ARRAY[s.message_id COLLATE "default"] AND profile_id = p.readable_id
          AND s.message_id IS NOT NULL
        UNION
        SELECT a.successor FROM heirs CROSS JOIN LATERAL (
            SELECT successor FROM derived.atoms
            WHERE profile_id = p.readable_id AND id = heirs.id ORDER BY since DESC LIMIT 1
        ) a WHERE a.successor IS NOT NULL
    ), changed AS (
        SELECT s.atom_id AS atom WHERE s.text_id IS NULL
        UNION
        SELECT a.id FROM heirs CROSS JOIN LATERAL (
            SELECT id FROM derived.atoms
            WHERE profile_id = p.readable_id AND replaced_by = heirs.id OFFSET 0
        ) a
        UNION
        -- What a run removed on reading a request to forget: a plain one, or one that a model
        -- heard, which is an atom that its own run removes.
        SELECT a.id FROM derived.atoms a
        WHERE (s.may_ask OR s.message_id IS NOT NULL AND (
            SELECT true FROM heirs WHERE (
                SELECT count(*) = 2 AND count(DISTINCT cause) = 1 AND count(successor) = 0
                FROM derived.atoms WHERE profile_id = p.readable_id AND id = heirs.id
            ) LIMIT 1
        ))
          AND a.profile_id = p.readable_id AND a.user_id = s.user_id AND a.since > s.since
          AND a.version > 0 AND a.change = 'removed' AND a.successor IS NULL AND (
            SELECT data->'inputs' ? s.message_id FROM log.events
            WHERE profile_id = p.readable_id AND number = (
                SELECT ended FROM derived.runs WHERE profile_id = p.readable_id AND id = a.cause
            )
        )
    ), wordings AS (
        SELECT text_id, number, audience, by_person FROM derived.blocks
        WHERE profile_id = p.readable_id AND text_id = s.line_id
        UNION ALL
        SELECT text_id, number, audience, by_person FROM derived.blocks
        WHERE profile_id = p.readable_id AND id <> text_id AND text_id > s.line_id AND id = (
            SELECT id FROM derived.blocks WHERE profile_id = p.readable_id AND text_id = s.line_id
        )
    )
    SELECT 'message' AS kind, NULL AS atom_id, s.text_id WHERE s.message_id IS NOT NULL
    UNION
    SELECT 'atom', heirs.id, a.content FROM heirs CROSS JOIN LATERAL (
        SELECT content FROM derived.atoms WHERE profile_id = p.readable_id AND id = heirs.id OFFSET 0
    ) a WHERE a.content >= s.text_id OR s.message_id IS NOT NULL AND a.content > 0
    UNION
    SELECT 'line', NULL, b.text_id FROM heirs CROSS JOIN LATERAL (
        SELECT text_id FROM derived.blocks
        WHERE atoms && ARRAY[heirs.id COLLATE "default"] AND profile_id = p.readable_id OFFSET 0
    ) b WHERE b.text_id > s.text_id
    UNION
    SELECT 'changed', atom, (
        SELECT max(content) FROM derived.atoms WHERE profile_id = p.readable_id AND id = changed.atom
    ) FROM changed
    UNION
    SELECT 'line', NULL, text_id FROM wordings
    UNION
    -- The rule of audit/quotations.py.
    SELECT 'line', NULL, trait.text_id FROM wordings typed CROSS JOIN LATERAL (
        SELECT b.text_id, ARRAY({words:b.text_id}) AS words, ARRAY({words:typed.text_id}) AS wanted
        FROM derived.blocks b
        WHERE b.profile_id = p.readable_id AND b.atoms IS NULL AND b.number > typed.number
          AND b.audience = typed.audience AND NOT b.by_person AND {in_persona:b.number}
          AND starts_with({text:b.text_id}, '- ')
          AND typed.by_person AND NOT {in_persona:typed.number}
        OFFSET 0
    ) trait
    WHERE (SELECT nullif(count(*), 0) FROM unnest(trait.words) word WHERE word = ANY (trait.wanted))
        >= 0.6 * least(cardinality(trait.words), cardinality(trait.wanted))
) item
LEFT JOIN LATERAL (
    SELECT id, at, user_id, session_id FROM log.injections
    WHERE text_keys && ARRAY[log.text_key(p.readable_id, item.text_id)] AND profile_id = p.readable_id
      AND item.kind <> 'changed'
    UNION ALL
    SELECT pin.number, pin.at, pin.user_id, pin.session_id FROM derived.pins pin
    WHERE item.kind = 'line' AND pin.profile_id = p.readable_id AND pin.number > s.since AND (
        SELECT true FROM log.events e
        CROSS JOIN jsonb_to_recordset(e.data->'documents') AS d (name bigint, version int, lines int[])
        JOIN derived.revisions r ON r.name = d.name AND r.audience = '' AND r.version = d.version
        WHERE e.profile_id = p.readable_id AND e.number = pin.number AND r.profile_id = p.readable_id
          AND item.text_id = ANY (r.name || CASE WHEN d.lines IS NULL THEN r.lines
                                  ELSE ARRAY(SELECT r.lines[n + 1] FROM unnest(d.lines) n) END)
        LIMIT 1
    )
    OFFSET 0
) i ON true;

COMMENT ON VIEW reporting.impact IS
    'One row for each source, text that came of it, and prompt that carried that text. '
    'A source is a message, a version of an atom or a wording of a line. Give a condition on it.';
COMMENT ON COLUMN reporting.impact.source_actor IS 'The key that sent it, or pipeline.';
COMMENT ON COLUMN reporting.impact.source_user_id IS 'The user that its request named.';
COMMENT ON COLUMN reporting.impact.source_session_id IS 'The session that its request named.';
COMMENT ON COLUMN reporting.impact.source_at IS 'When it was appended to the log.';
COMMENT ON COLUMN reporting.impact.source_message_id IS 'If the source is a message.';
COMMENT ON COLUMN reporting.impact.source_atom_id IS 'If the source is an atom.';
COMMENT ON COLUMN reporting.impact.source_line_id IS 'If the source is a line: as blame gives it.';
COMMENT ON COLUMN reporting.impact.kind IS
    'message, atom or line, of which the source is one; or changed: an atom that it ended or removed.';
COMMENT ON COLUMN reporting.impact.atom_id IS 'If the text is an atom''s.';
COMMENT ON COLUMN reporting.impact.line_id IS 'If the text is a line, summary or name.';
COMMENT ON COLUMN reporting.impact.content IS 'The text; null if it was erased.';
COMMENT ON COLUMN reporting.impact.pin IS 'The prompt''s record; null if none carried the text.';
COMMENT ON COLUMN reporting.impact.shown_at IS 'When the prompt was given out.';
COMMENT ON COLUMN reporting.impact.user_id IS 'For whom the prompt was.';
COMMENT ON COLUMN reporting.impact.session_id IS 'The prompt''s session, if one was named.';

CREATE OR REPLACE VIEW reporting.runs WITH (security_barrier) AS SELECT
    {profile},
    r.id AS run_id,
    r.layer,
    r.status,
    r.trigger,
    r.extractor,
    r.started_at,
    r.ended_at,
    date_part('epoch', r.ended_at - r.started_at) AS seconds,
    r.fault,
    {text:r.error} AS error,
    r.started AS first_event,
    r.ended AS last_event,
    ARRAY(
        SELECT DISTINCT user_id FROM log.events e, jsonb_array_elements_text(
            jsonb_path_query_array(e.data, '$.sessions[*].user') ||
            jsonb_path_query_array(e.data, '$.served[*] ? (@.cursor > 0 && @.audience != "").audience')
        ) AS user_id
        WHERE e.profile_id = p.profile_id AND e.number = r.ended
    ) AS user_ids,
    coalesce((
        SELECT (data->>'round_goes_on')::boolean FROM log.events
        WHERE profile_id = p.profile_id AND number = r.ended
    ), false) AS left_users_waiting
FROM scoping.profiles p
JOIN derived.runs r ON r.profile_id = p.profile_id;

COMMENT ON VIEW reporting.runs IS 'Every L1, L2 and L3 run.';
COMMENT ON COLUMN reporting.runs.run_id IS 'The cause of every event that the run appended.';
COMMENT ON COLUMN reporting.runs.layer IS 'l1, l2 or l3.';
COMMENT ON COLUMN reporting.runs.status IS 'running, completed, skipped or failed.';
COMMENT ON COLUMN reporting.runs.trigger IS 'Why it started.';
COMMENT ON COLUMN reporting.runs.extractor IS 'What did the work.';
COMMENT ON COLUMN reporting.runs.started_at IS 'When it started.';
COMMENT ON COLUMN reporting.runs.ended_at IS 'When it ended; null while it is running.';
COMMENT ON COLUMN reporting.runs.seconds IS 'How long it took.';
COMMENT ON COLUMN reporting.runs.fault IS 'For a failed run: endpoint, input or interrupted.';
COMMENT ON COLUMN reporting.runs.error IS 'For a failed run: the message, unless it was erased.';
COMMENT ON COLUMN reporting.runs.first_event IS 'The number of the event that started it.';
COMMENT ON COLUMN reporting.runs.last_event IS 'The number of the event that ended it.';
COMMENT ON COLUMN reporting.runs.user_ids IS 'The users whose input a completed run took in.';
COMMENT ON COLUMN reporting.runs.left_users_waiting IS
    'For L2: whether other users were left to the next run, which follows without a wait.';

CREATE OR REPLACE VIEW reporting.backups WITH (security_barrier) AS SELECT
    {profile},
    b.kind,
    b.index,
    b.at,
    b.size AS files,
    b.cause,
    b.number AS event_number,
    CASE WHEN p.personal OR b.audience <> '' THEN 'user' ELSE 'team' END AS audience,
    CASE WHEN p.personal THEN p.team ELSE nullif(b.audience, '') END AS audience_user_id
FROM scoping.profiles p
JOIN derived.backups b ON b.profile_id = p.profile_id;

COMMENT ON VIEW reporting.backups IS
    'Every backup in the log, also those that the files no longer hold.';
COMMENT ON COLUMN reporting.backups.kind IS 'scene_blocks or persona.';
COMMENT ON COLUMN reporting.backups.index IS 'From 0, for each profile, audience and kind.';
COMMENT ON COLUMN reporting.backups.at IS 'When it was taken.';
COMMENT ON COLUMN reporting.backups.files IS 'How many files it holds.';
COMMENT ON COLUMN reporting.backups.cause IS 'The id of the run or request that it preceded.';
COMMENT ON COLUMN reporting.backups.event_number IS 'The event that took it.';

-- The rule of domain/schedule.py. Of two equal times, the reasons' alphabetical order decides.
CREATE OR REPLACE VIEW reporting.timers WITH (security_barrier) AS SELECT
    {profile},
    due.at IS NOT NULL AS armed,
    due.at AS next_fire_at,
    CASE WHEN due.at = c.retry THEN 'retry'
         WHEN due.at = c.after_l1 AND due.at IS DISTINCT FROM c.gap
              AND due.at = greatest(c.after_l1, c.gap) THEN 'after_l1'
         WHEN due.at = c.heartbeat THEN 'heartbeat'
         WHEN due.at = c.gap THEN 'min_interval' END AS reason,
    d.state->'l2'->'running' IS NOT NULL AS running,
    timer.unserved AS waiting_since,
    timer.stopped_at,
    rules.delay AS delay_seconds,
    rules.shortest AS min_interval_seconds,
    rules.longest AS max_interval_seconds
FROM scoping.profiles p
JOIN derived.profiles d ON d.profile_id = p.profile_id
CROSS JOIN (
    SELECT (data->'rules'->>'extraction')::boolean AS extraction,
           (data->'rules'->>'l2_delay')::float8 AS delay,
           (data->'rules'->>'l2_min_interval')::float8 AS shortest,
           (data->'rules'->>'l2_max_interval')::float8 AS longest
    FROM log.events
    WHERE profile_id = '692588e2-08e8-ba9f-8569-3dfccfaaa078'  -- the system stream
      AND type = 'rules.changed'
    ORDER BY number DESC LIMIT 1
) rules
CROSS JOIN LATERAL jsonb_to_record(coalesce(d.state->'timer', '{}')) AS timer (
    unserved timestamptz, last_start timestamptz, last_end timestamptz, stopped_at timestamptz
)
CROSS JOIN LATERAL (
    SELECT timer.unserved + make_interval(secs => rules.delay) AS after_l1,
           CASE WHEN timer.unserved IS NOT NULL
                THEN timer.last_start + make_interval(secs => rules.shortest) END AS gap,
           timer.last_end + make_interval(secs => rules.longest) AS heartbeat,
           (d.state->'l2'->>'retry_at')::timestamptz AS retry
) c
CROSS JOIN LATERAL (SELECT least(greatest(c.after_l1, c.gap), c.heartbeat) AS at) regular
CROSS JOIN LATERAL (
    SELECT CASE WHEN rules.extraction AND regular.at IS NOT NULL
                THEN greatest(regular.at, c.retry) END AS at
) due;

COMMENT ON VIEW reporting.timers IS
    'The L2 timer of each profile, derived from its log and the logged settings.';
COMMENT ON COLUMN reporting.timers.armed IS 'Whether the timer will fire.';
COMMENT ON COLUMN reporting.timers.next_fire_at IS 'When it fires; in the past if it is overdue.';
COMMENT ON COLUMN reporting.timers.reason IS
    'after_l1, min_interval, heartbeat or retry; null if not armed.';
COMMENT ON COLUMN reporting.timers.running IS 'Whether an L2 run is under way.';
COMMENT ON COLUMN reporting.timers.waiting_since IS
    'Since when input has waited for L2, if any has.';
COMMENT ON COLUMN reporting.timers.stopped_at IS 'When the timer stopped, if the profile is idle.';
COMMENT ON COLUMN reporting.timers.delay_seconds IS 'pipeline.l2DelayAfterL1Seconds.';
COMMENT ON COLUMN reporting.timers.min_interval_seconds IS 'pipeline.l2MinIntervalSeconds.';
COMMENT ON COLUMN reporting.timers.max_interval_seconds IS 'pipeline.l2MaxIntervalSeconds.';

CREATE OR REPLACE VIEW reporting.model_usage WITH (security_barrier) AS SELECT
    {profile},
    c.at,
    c.run_id,
    c.layer,
    c.purpose,
    c.model,
    c.input_tokens,
    c.output_tokens,
    c.milliseconds,
    c.number AS event_number
FROM scoping.profiles p
JOIN derived.model_calls c ON c.profile_id = p.profile_id;

COMMENT ON VIEW reporting.model_usage IS 'One row for each answer of a language model.';
COMMENT ON COLUMN reporting.model_usage.at IS 'When it was recorded, at the end of its run.';
COMMENT ON COLUMN reporting.model_usage.run_id IS 'The run that asked.';
COMMENT ON COLUMN reporting.model_usage.layer IS 'l1, l2 or l3.';
COMMENT ON COLUMN reporting.model_usage.purpose IS 'Which step of the run asked.';
COMMENT ON COLUMN reporting.model_usage.model IS 'The model''s name.';
COMMENT ON COLUMN reporting.model_usage.input_tokens IS
    'As the endpoint counted; null if it did not say.';
COMMENT ON COLUMN reporting.model_usage.output_tokens IS
    'As the endpoint counted; null if it did not say.';
COMMENT ON COLUMN reporting.model_usage.milliseconds IS 'How long the answer took.';
COMMENT ON COLUMN reporting.model_usage.event_number IS 'The event that recorded it.';

CREATE OR REPLACE VIEW reporting.daily_activity WITH (security_barrier) AS SELECT
    {profile},
    (e.at AT TIME ZONE 'UTC')::date AS day,
    count(*) AS events,
    coalesce(sum(jsonb_array_length(e.data->'messages'))
             FILTER (WHERE e.type IN ('messages.added')), 0)::bigint AS messages_added,
    coalesce(sum(jsonb_array_length(e.data->'ids'))
             FILTER (WHERE e.type IN ('messages.deleted')), 0)::bigint AS messages_deleted,
    coalesce(sum(jsonb_array_length(e.data->'atoms'))
             FILTER (WHERE e.type IN ('atoms.written')), 0)::bigint AS atoms_written,
    coalesce(sum(jsonb_array_length(e.data->'atoms'))
             FILTER (WHERE e.type IN ('atoms.removed', 'atoms.expired')), 0)::bigint
        AS atoms_removed,
    coalesce(sum(1)
             FILTER (WHERE e.type IN ('scene.written', 'scene.removed')), 0)::bigint
        AS scene_changes,
    coalesce(sum(1) FILTER (WHERE e.type IN ('persona.written')), 0)::bigint AS persona_changes,
    coalesce(sum(1) FILTER (WHERE e.type IN ('run.started')), 0)::bigint AS runs,
    coalesce(sum(1) FILTER (WHERE e.type IN ('run.failed')), 0)::bigint AS failed_runs,
    coalesce(sum(1) FILTER (WHERE e.type IN ('memory.erased')), 0)::bigint AS erasures
FROM scoping.profiles p
JOIN log.events e ON e.profile_id = p.profile_id
GROUP BY 1, 2, 3, 4, 5, 6;

COMMENT ON VIEW reporting.daily_activity IS
    'What was appended, for each profile and day that has events.';
COMMENT ON COLUMN reporting.daily_activity.day IS 'The day, in UTC.';
COMMENT ON COLUMN reporting.daily_activity.events IS 'Events of every type.';
COMMENT ON COLUMN reporting.daily_activity.messages_added IS
    'Messages added, also if they were deleted later.';
COMMENT ON COLUMN reporting.daily_activity.messages_deleted IS 'Messages deleted.';
COMMENT ON COLUMN reporting.daily_activity.atoms_written IS 'Atom versions written.';
COMMENT ON COLUMN reporting.daily_activity.atoms_removed IS
    'Atoms deleted, expired or merged into others.';
COMMENT ON COLUMN reporting.daily_activity.scene_changes IS 'Scene versions written, and removals.';
COMMENT ON COLUMN reporting.daily_activity.persona_changes IS 'Persona versions written.';
COMMENT ON COLUMN reporting.daily_activity.runs IS 'Runs started.';
COMMENT ON COLUMN reporting.daily_activity.failed_runs IS 'Runs that failed.';
COMMENT ON COLUMN reporting.daily_activity.erasures IS 'Erasures, on request or by age.';

-- One SELECT with the caller's rights, so that it is inlined and conditions reach the indexes.
-- As in the API, a time in whole milliseconds covers that millisecond.
CREATE OR REPLACE FUNCTION reporting.scenes_as_of(moment timestamptz)
RETURNS SETOF reporting.scenes LANGUAGE sql STABLE AS $$
    SELECT instance, team_id, agent_id, personal_user_id, profile_id, scene_id, path, version,
           summary, content, heat, by_person, created_at, updated_at, event_number, audience,
           audience_user_id, closed
    FROM reporting.scene_revisions,
         LATERAL (
             SELECT CASE WHEN date_trunc('milliseconds', moment) = moment
                         THEN moment + interval '999 microseconds' ELSE moment END
         ) AS given (through)
    WHERE at <= through AND (replaced_at IS NULL OR replaced_at > through) AND NOT removed
$$;

COMMENT ON FUNCTION reporting.scenes_as_of IS 'The scenes as they were at a time.';

-- The five columns that every view starts with, and those that many share.
DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('COMMENT ON COLUMN %s.%I IS %L', attrelid::regclass, attname, about)
        FROM pg_attribute JOIN (VALUES
            ('instance', 'The service id.'),
            ('team_id', 'The team; null if personal.'),
            ('agent_id', 'The agent.'),
            ('personal_user_id', 'Whose personal profile this is; null for a team''s.'),
            ('profile_id', 'Stands for the four columns before it. Join views on it.'),
            ('audience', 'user, team, or mixed: the team''s, with text that not every user may see.'),
            ('closed', 'Whether the scene is closed to runs.'),
            ('lines_added', 'Lines that the version before did not have. A reworded one counts.'),
            ('lines_removed', 'Lines of the version before that are gone, or reworded.'),
            ('metadata', 'The caller''s labels; null if there are none.'),
            ('audience_user_id', 'The user, if the audience is user.')
        ) AS shared (name, about) ON attname = name
        WHERE attrelid IN (
            SELECT ev_class FROM pg_depend JOIN pg_rewrite r ON r.oid = objid
            WHERE refobjid = 'scoping.profiles'::regclass AND ev_class <> refobjid
        )
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;
