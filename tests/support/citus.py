"""Sharded databases on a Citus cluster. One is a database of the same name on every node."""

import secrets
from contextlib import ExitStack, contextmanager

import psycopg
from psycopg.conninfo import make_conninfo

from memory_es.store.postgres import migrate, views

SHARDS = 4  # of each table; the default of 32 only makes every test slower
UNFIT = {
    "test_stock_postgresql_is_enough_and_keys_lead_with_the_profile": "there is an extension",
    "test_a_write_does_not_read_its_head_before_it_locks_it": "it takes more statements",
    "test_a_commit_of_unknown_outcome_is_reported_and_not_repeated": "tables take no triggers",
    "test_a_users_turn_reads_no_rows_of_the_others": "generic plans cannot be forced",
}

SHARDED_TABLES = """
    SELECT c.oid::regclass::text FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
    WHERE relkind = 'r' AND attname = 'profile_id' AND c.oid <> 'work.feed'::regclass
    ORDER BY 1
"""


class Citus:
    def __init__(self, url, nodes):
        self.url, self.nodes = url, nodes  # the coordinator first
        self.template = None

    def connect(self, node=None, **options):
        host, port = node or self.nodes[0]
        return psycopg.connect(self.url, host=host, port=port, autocommit=True, **options)

    def everywhere(self, *statements, **options):
        for node in self.nodes:
            with self.connect(node, **options) as db:
                for statement in statements:
                    db.execute(statement)

    def shut(self, name):
        """`DROP … FORCE` would lock out the maintenance daemon's logins, and then wait for it."""
        sessions = f"FROM pg_stat_activity WHERE datname = '{name}'"
        self.everywhere(
            f"ALTER DATABASE {name} ALLOW_CONNECTIONS false",
            f"SELECT pg_terminate_backend(pid) {sessions}",
        )
        self.everywhere(f"SELECT pg_terminate_backend(pid, 30000) {sessions}")  # this one waits

    @contextmanager
    def copy_of(self, template):
        name = f"memory_es_test_{secrets.token_hex(4)}"
        self.everywhere(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield name
        finally:
            self.shut(name)
            self.everywhere(f"DROP DATABASE {name}")

    @contextmanager
    def turn(self):
        """Adding a node alters the superuser's role there, and all databases share that role.

        Two test processes that did so at once would get "tuple concurrently updated".
        """
        with self.connect() as db:
            db.execute("SELECT pg_advisory_lock(hashtext('adding nodes'))")
            yield

    @contextmanager
    def empty(self):
        """The name of a database that has the extension and the workers, and no tables."""
        with self.copy_of("template0") as name, self.connect(dbname=name) as db:
            login = f"0, '{db.info.user}', 'password={db.info.password}'"
            steps = ("CREATE EXTENSION citus", f"INSERT INTO pg_dist_authinfo VALUES ({login})")
            self.everywhere(*steps, dbname=name)
            db.execute(f"ALTER DATABASE {name} SET citus.shard_count = {SHARDS}")
            with self.turn():
                db.execute("SELECT citus_set_coordinator_host(%s, %s::int)", self.nodes[0])
                for node in self.nodes[1:]:
                    db.execute("SELECT citus_add_node(%s, %s::int)", node)
            db.close()
            yield name


def shard_as_released(url):
    """Like 0.1's `migrate --distribute`, which also copied the reporting views to the workers."""
    with psycopg.connect(url, autocommit=True) as db:
        db.execute(f"SET citus.shard_count = {SHARDS}")
        db.execute("SET citus.multi_shard_modify_mode = 'sequential'")
        names = db.execute(
            "SELECT 'reporting.' || viewname FROM pg_views WHERE schemaname = 'reporting'"
        )
        views._run_generated(db, "placeholders", views=[name for (name,) in names])
        tables = db.execute(SHARDED_TABLES).fetchall()
        db.cursor().executemany("SELECT create_distributed_table(%s, 'profile_id')", tables)


@contextmanager
def open_citus(url):
    nodes = []
    if url:
        with psycopg.connect(url) as db:
            if db.execute("SELECT to_regclass('pg_dist_node')").fetchone()[0]:
                query = "SELECT nodename, nodeport FROM pg_dist_node ORDER BY groupid"
                nodes = db.execute(query).fetchall()
    if not nodes:
        yield None
        return
    with ExitStack() as stack:
        citus = Citus(url, nodes)
        name = citus.template = stack.enter_context(citus.empty())
        migrate.prepare(make_conninfo(url, dbname=name), distribute=True)
        citus.shut(name)
        yield citus
