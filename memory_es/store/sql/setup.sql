-- name: lock
-- Two processes that start together must not both migrate, or both grant.
SELECT pg_advisory_xact_lock(hashtextextended('memory-es setup', 0));

-- name: is_owner
SELECT pg_has_role(nspowner, 'USAGE') FROM pg_namespace WHERE nspname = 'log';

-- name: login
SELECT role, password FROM private.logins
WHERE purpose = 'server' AND role IN (SELECT rolname FROM pg_roles);

-- name: keep_login
INSERT INTO private.logins VALUES ('server', %(role)s, %(password)s)
ON CONFLICT (purpose) DO UPDATE SET role = excluded.role, password = excluded.password;

-- name: grants
GRANT USAGE ON SCHEMA log, derived, work TO {role};
GRANT SELECT ON public.alembic_version TO {role};
GRANT SELECT, INSERT ON log.events TO {role};
GRANT SELECT, INSERT, DELETE ON log.texts TO {role};
GRANT SELECT, INSERT, UPDATE ON log.streams TO {role};
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA derived, work TO {role};
