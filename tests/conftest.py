"""Every test that needs one gets an empty database, on a real PostgreSQL.

That is the embedded one, or the cluster of the superuser URL in TEST_DATABASE_URL. If that is a
Citus coordinator, every test's database is sharded over its workers.
"""

import gc
import os
import sys
import tempfile
from contextlib import AsyncExitStack, ExitStack, closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest
from hypothesis import HealthCheck, settings
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from pytest_postgresql import factories
from pytest_postgresql.janitor import DatabaseJanitor

from memory_es.datadir import DataDir
from memory_es.store.postgres import migrate
from memory_es.store.postgres.embedded import EmbeddedPostgres
from tests.support.citus import UNFIT, open_citus
from tests.support.databases import Databases, hash_once
from tests.support.extractors import Literal
from tests.support.memory import Clock, open_memory
from tests.support.process import Installation

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

RAM_DISK, RAM_DISK_BYTES = Path("/dev/shm"), 4 << 30


def pytest_configure():
    """Files and databases go on a RAM disk, if one has room and lets programs run from it."""
    if "TMPDIR" not in os.environ and os.access(RAM_DISK, os.W_OK):
        disk = os.statvfs(RAM_DISK)
        if disk.f_bavail * disk.f_frsize > RAM_DISK_BYTES and not disk.f_flag & os.ST_NOEXEC:
            os.environ["TMPDIR"] = tempfile.tempdir = str(RAM_DISK)


def pytest_collection():
    gc.disable()  # imports allocate a lot and leave no garbage


def pytest_collection_finish():
    """As in a server, the collector does not go through all imported modules again and again."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 50)
    gc.enable()


def _scratch(stack):
    """Outside Linux, the account that runs root's PostgreSQL has to be able to pass through."""
    parent = None if sys.platform == "linux" else "/tmp"
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory("", "memory-es-test", parent)))
    folder.chmod(0o711)
    return folder


@pytest.fixture(scope="session")
def cluster():
    with ExitStack() as stack:
        if not (url := os.environ.get("TEST_DATABASE_URL")):
            data_dir = DataDir(_scratch(stack) / "data")
            data_dir.create()
            url = stack.enter_context(EmbeddedPostgres(data_dir)).conninfo
            with psycopg.connect(url, autocommit=True) as db:
                hash_once(db, db.info.user, db.info.password)
                db.execute("ALTER SYSTEM SET autovacuum = off")  # it would spoil databases' reuse
                db.execute("SELECT pg_reload_conf()")
        login = {"port": 5432, "password": None} | conninfo_to_dict(url)
        extra = {"options": "", "maintenance_dbname": "postgres", "template_dbname": "template0"}
        yield SimpleNamespace(**login | extra)


def _migrate(host, port, user, dbname, password, **_):
    url = make_conninfo(host=host, port=port, user=user, dbname=dbname, password=password)
    server = conninfo_to_dict(migrate.prepare(url))
    with psycopg.connect(url) as db:
        hash_once(db, server["user"], server["password"])


migrated = factories.postgresql_noproc(depends_on="cluster", load=[_migrate])


@pytest.fixture(scope="session")
def citus():
    """None unless the external database is Citus."""
    with open_citus(os.environ.get("TEST_DATABASE_URL")) as citus:
        yield citus


@pytest.fixture
def cluster_of_shards(citus):
    if citus is None:
        pytest.skip("TEST_DATABASE_URL is not a Citus coordinator")
    return citus


@pytest.fixture(scope="session")
def databases(request, citus):
    if citus:
        url, copy = citus.url, partial(citus.copy_of, citus.template)
    else:
        server = request.getfixturevalue("migrated")
        login = {name: getattr(server, name) for name in ("host", "port", "user", "password")}
        url = make_conninfo(**login)

        @contextmanager
        def copy():
            with DatabaseJanitor(
                dbname=server.dbname, template_dbname=server.template_dbname, **login
            ):
                yield server.dbname

    with closing(Databases(url, copy)) as databases:
        yield databases


@pytest.fixture
def superuser(request, citus, databases):
    if citus and (reason := UNFIT.get(request.node.originalname)):
        pytest.skip(f"on Citus, {reason}")
    with databases.superuser() as connection:
        yield connection


@pytest.fixture
def database_url(superuser):
    return make_conninfo(superuser.info.dsn, password=superuser.info.password)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def warm(databases, citus):
    return None if citus else databases.warm


@pytest.fixture
async def start(databases, database_url, superuser, warm, clock, tmp_path):
    """Open a program on the test's database. A second one is like a second process."""
    async with AsyncExitStack() as patches, AsyncExitStack() as programs:

        async def start(config=None, **options):
            options = {"clock": clock, "data_dir": tmp_path / "data"} | options
            config = {"databaseUrl": database_url} | (config or {})
            is_usual = config["databaseUrl"] == database_url and warm and databases.is_unaltered()
            if not is_usual:
                databases.warm.close()
            with warm.prepared() if is_usual else nullcontext():
                return await programs.enter_async_context(open_memory(config, superuser, **options))

        if warm:
            patches.enter_context(warm.lent())
        yield start
        if warm:
            patches.enter_context(warm.kept())


@pytest.fixture
async def memory(start):
    return await start()


@pytest.fixture
def extractor():
    return Literal()


@pytest.fixture
async def literal(start, extractor):
    """A program whose runs give foreseeable results."""
    return await start(extractor=extractor)


@pytest.fixture
def installation(database_url):
    """The real command, on the test's database."""
    with ExitStack() as stack:
        yield stack.enter_context(Installation(_scratch(stack) / "data", database_url))


@pytest.fixture
def embedded():
    """The real command, with an embedded PostgreSQL of its own."""
    with ExitStack() as stack:
        yield stack.enter_context(Installation(_scratch(stack) / "data"))
