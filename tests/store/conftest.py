import pytest


@pytest.fixture
def warm():
    """These tests are about connections, so they make their own."""


@pytest.fixture
def xid(superuser, citus):
    """The column of events and texts that tells which transaction wrote them.

    Each Citus worker numbers its own transactions, but a default is computed on the coordinator.
    """
    if not citus:
        return "xmin::text"
    for table in ("log.events", "log.texts"):
        superuser.execute(f"ALTER TABLE {table} ADD xid text DEFAULT pg_current_xact_id()")
    return "xid"
