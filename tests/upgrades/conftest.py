"""Today's program on what a release stored. Elsewhere, import these fixtures by name."""

from dataclasses import dataclass
from datetime import timedelta

import pytest

from memory_es.store.postgres import migrate
from memory_es.store.postgres.database import Database
from memory_es.transfer.archive.loading import load_archive
from tests.support.citus import shard_as_released
from tests.support.memory import Memory
from tests.transfer.exports.copies import opened
from tests.upgrades.frozen import NAMES, FrozenRelease


@dataclass(frozen=True)
class Upgraded:
    release: FrozenRelease
    memory: Memory  # with the server's admin key, in the profile `sample.TEAM`

    def caller(self, key, **ids):
        """With the release's key `admin`, `audit`, `bob` or `revoked`, and only these ids."""
        return self.memory.but(self.release.keys[key], **dict.fromkeys(self.memory.ids) | ids)


@pytest.fixture
def warm():
    """These tests are about what a start does to the database."""


@pytest.fixture(params=NAMES)
def release(request):
    return FrozenRelease(request.param)


@pytest.fixture
def released_data_dir(release, database_url, citus, tmp_path):
    """The data directory, and the test's database, as the release left them."""
    release.restore_database(database_url)
    if citus:
        shard_as_released(database_url)
    release.restore_data_dir(tmp_path / "data")
    return tmp_path / "data"


@pytest.fixture
def start_upgraded(release, start, clock):
    """With the release's settings and any others, a second after it stopped."""
    clock.now = release.frozen_at + timedelta(seconds=1)

    async def start_upgraded(config=None, **options):
        memory = await start(release.config | (config or {}), **options)
        return Upgraded(release, memory.but(team_id="acme", agent_id="support"))

    return start_upgraded


@pytest.fixture
async def upgraded(released_data_dir, start_upgraded):
    """The release's database and files, upgraded. No run has happened since."""
    return await start_upgraded()


@pytest.fixture(params=["database", "archive"])
async def stored(request, release, database_url):
    """Either the release's database and files, or its archive loaded into a new database."""
    if request.param == "database":
        request.getfixturevalue("released_data_dir")
        return
    db = Database(migrate.prepare(database_url))
    await db.open()
    try:
        await load_archive(db, opened(release.read("archive.jsonl").encode()))
    finally:
        await db.close()
