-- name: is_installed
SELECT true FROM pg_extension WHERE extname = 'citus';

-- name: distributed
SELECT logicalrelid::regclass::text FROM pg_dist_partition WHERE partmethod = 'h';

-- name: sequential
-- One connection for each worker, from the start of a transaction that may shard a table.
SET LOCAL citus.multi_shard_modify_mode = 'sequential';

-- name: distribute
SELECT create_distributed_table(%(table)s, 'profile_id', colocate_with => %(colocate_with)s);

-- name: replica_identity
-- A shard is moved by logical replication, which needs this for a table without a key.
ALTER TABLE work.moves REPLICA IDENTITY FULL;

-- name: drop_local_rows
-- Citus leaves them on the coordinator, where no erasure would reach them.
SELECT truncate_local_data_after_distributing_table(%(table)s);

-- name: plain_views
SELECT c.relname, pg_get_viewdef(c.oid), (
    SELECT json_agg(json_build_array(attname, format_type(atttypid, atttypmod), collname) ORDER BY attnum)
    FROM pg_attribute LEFT JOIN pg_collation ON pg_collation.oid = attcollation
    WHERE attrelid = c.oid AND attnum > 0
)
FROM pg_class c
WHERE c.relnamespace = 'reporting'::regnamespace AND c.relkind = 'v'
  AND pg_get_viewdef(c.oid) ~ 'scoping\.profiles p\M';

-- name: visible_profiles
-- `scoping.profiles`, with the login looked up here: on a worker the session is the owner's.
CREATE OR REPLACE FUNCTION scoping.visible_profiles() RETURNS TABLE (
    profile_id uuid, instance text, team text, agent text, personal boolean
) LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    scope record;
BEGIN
    SELECT l.instance, l.team INTO scope FROM scoping.logins l
    WHERE l.role = session_user::text COLLATE "default";
    IF FOUND OR has_table_privilege(session_user, 'log.texts', 'SELECT') THEN
        RETURN QUERY EXECUTE '
            SELECT profile_id, instance, team, agent, personal FROM log.streams
            WHERE number > 0 AND instance <> '''' AND ($1 IS NULL OR instance = $1)
              AND ($2 IS NULL OR team = $2 AND NOT personal)
        ' USING scope.instance, scope.team;
    END IF;
END $$;

-- name: rows_of_profile
DROP FUNCTION IF EXISTS scoping.{function};
CREATE FUNCTION scoping.{function}(uuid) RETURNS TABLE ({columns})
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS {body};

-- name: view
-- The mention of a local table stops Citus from copying this view to the workers along with a
-- user's own view. Such a copy would not follow upgrades.
CREATE OR REPLACE VIEW reporting.{view} WITH (security_barrier) AS
SELECT {columns} FROM scoping.visible_profiles() p, scoping.{function}(p.profile_id) own
WHERE 'scoping.logins'::regclass IS NOT NULL;

-- name: copied_views
-- Release 0.1 let Citus copy our views, and users' views on them. A new worker would refuse them now.
WITH RECURSIVE local (oid) AS (
    SELECT 'scoping.logins'::regclass::oid
    UNION
    SELECT r.ev_class FROM local
    JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = local.oid
    JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
)
SELECT classid, objid FROM pg_dist_object JOIN pg_class c ON c.oid = objid
WHERE classid = 'pg_class'::regclass AND c.relkind = 'v' AND objid IN (TABLE local);

-- name: stop_copying
SELECT citus_unmark_object_distributed(%s, %s, 0, checkobjectexistence => false);

-- name: may_keep_passwords
SELECT true WHERE has_table_privilege('pg_dist_authinfo', 'INSERT');

-- name: keep_password
INSERT INTO pg_dist_authinfo VALUES (0, %(user)s, 'password=' || %(password)s)
ON CONFLICT (rolename, nodeid) DO UPDATE SET authinfo = excluded.authinfo
WHERE pg_dist_authinfo.authinfo <> excluded.authinfo;

-- name: defaults
-- What a session sets stays on the coordinator, so the workers get it from the role.
ALTER ROLE {role} SET jit = off;
ALTER ROLE {role} SET enable_seqscan = off;
ALTER ROLE {role} SET TimeZone = 'UTC';
