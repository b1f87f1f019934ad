from contextlib import ExitStack

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from memory_es.reporting import logins
from tests.support.extractors import Literal


@pytest.fixture
async def memory(start):
    return await start(extractor=Literal())


@pytest.fixture
def login(database_url):
    """Make a reporting login and connect with it."""
    with ExitStack() as stack:

        def login(name="reader", instance=None, team=None):
            with logins.as_owner(database_url) as db:
                made = logins.create(db, name, instance, team)
            conninfo = make_conninfo(database_url, **made)
            return stack.enter_context(psycopg.connect(conninfo, autocommit=True))

        yield login
