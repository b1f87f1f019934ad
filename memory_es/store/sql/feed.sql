-- name: peek
SELECT EXISTS (SELECT FROM work.moves), (SELECT coalesce(max(position), 0) FROM work.feed);

-- name: claim
SELECT pg_try_advisory_xact_lock(hashtextextended('memory-es sequencer', 0));

-- name: sequence
WITH taken AS (DELETE FROM work.moves RETURNING profile_id, first, last)
INSERT INTO work.feed (position, profile_id, first, last)
SELECT (SELECT coalesce(max(position), 0) FROM work.feed) + row_number() OVER (),
       profile_id, min(first), max(last)
FROM taken
GROUP BY profile_id;

-- name: after
SELECT position, profile_id, first, last FROM work.feed
WHERE position > %(position)s
ORDER BY position
LIMIT %(limit)s;
