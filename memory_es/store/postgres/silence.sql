-- name: tcp
-- Each comes to 20 seconds. They are ignored on a Unix socket.
SET tcp_keepalives_idle = 5;
SET tcp_keepalives_interval = 5;
SET tcp_keepalives_count = 3;
SET tcp_user_timeout = 20000;

-- name: end_silent
-- Only our own, and only those that have written or locked a row. Any role may end its own sessions.
-- The locks on tables tell which: a Citus coordinator writes without a transaction id of its own.
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND usename = current_user AND application_name = 'memory-es'
  AND state = 'active' AND wait_event IN ('ClientRead', 'ClientWrite')
  AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'relation' AND mode <> 'AccessShareLock')
  AND query_start < now() - make_interval(secs => %(seconds)s);
