"""A process that is paused or cut off must not keep its locks.

- Between statements, PostgreSQL's timeout for idle transactions ends its session.
- If its machine is gone, TCP does. That also frees advisory locks, which need no transaction.
- While a statement is half sent or its result half read, neither helps, and `statement_timeout`
  waits for the client too. So whoever fails to get a lock ends such sessions.
"""

from memory_es.store.postgres.statements import Statements

sql = Statements(__file__)

SECONDS = 20


def tcp_settings() -> str:
    return sql("tcp")


def timeout_setting() -> str:
    return f"SET idle_in_transaction_session_timeout = '{SECONDS}s'"


def ending_silent_sessions() -> tuple[str, dict[str, float]]:
    return sql("end_silent"), {"seconds": SECONDS}
