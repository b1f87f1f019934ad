import csv
import io
import json
from decimal import Decimal

import pytest

from memory_es.cli import rows
from memory_es.domain.errors import Invalid
from memory_es.reporting import logins, query

HOSTILE = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "  =1", "\x1b]0;title\x07", "\x9b2J", "a\u202eb"]


@pytest.fixture
def ask(database_url):
    conninfo = logins.for_queries(database_url)

    def ask(text, seconds=30):
        with query.run(conninfo, text, seconds) as result:
            return result.columns, [row for page in result.pages for row in page]

    return ask


def test_a_query_only_reads_and_not_as_the_owner(ask, superuser):
    _, [(user, read_only)] = ask("SELECT session_user, current_setting('transaction_read_only');")
    assert user.startswith("memory_es_reader_") and read_only == "on"
    assert ask("SELECT 1 AS a, '100%' AS a -- both") == (["a", "a_2"], [(1, "100%")])
    assert len(ask("SELECT generate_series(1, 2000)")[1]) == 2000
    for text, reason in [
        ("DELETE FROM messages", "only reads"),
        ("SELECT 1; SELECT 2", "only reads"),
        ("", "only reads"),
        ("DO $$ BEGIN END $$", "only reads"),
        ("SELECT * FROM log.texts", "permission denied"),
        ("SELECT * FROM mesages", "lists the views"),
        ("SELECT set_config('transaction_read_only', 'off', true)", "read-write"),
        (f"SELECT set_config('role', '{superuser.info.user}', true)", "permission denied"),
    ]:
        with pytest.raises(Invalid, match=reason):
            ask(text)


def test_a_query_cannot_lift_its_time_limit(ask):
    for rows_first in (0, query.PAGE):
        text = f"""SELECT set_config('statement_timeout', '0', false),
                          pg_sleep(CASE WHEN n > {rows_first} THEN 3600 END)
                   FROM generate_series(1, 2000) n"""
        with pytest.raises(Invalid, match=r"over 0\.1 seconds"):
            ask(text, 0.1)


def test_text_stays_text_in_every_format(capsys):
    columns, page = ["=[red]\x1b", "n"], [(text, -5) for text in HOSTILE]
    printed = {}
    for show in (rows.as_table, rows.as_csv, rows.as_json):
        show(columns, [page[:2], page[2:]])
        printed[show] = capsys.readouterr().out
        assert not set(printed[show]) & set("\x1b\x07\x9b\u202e")
    assert "=[red]" in printed[rows.as_table]
    heading, *cells = csv.reader(io.StringIO(printed[rows.as_csv]))
    assert heading[0].startswith("'=")
    assert cells[:6] == [[f"'{text}", "-5"] for text in HOSTILE[:6]]
    assert json.loads(printed[rows.as_json]) == [dict(zip(columns, r, strict=True)) for r in page]

    rows.as_json(["a"], [[([Decimal("1.50"), Decimal("NaN"), float("inf"), None],)]])
    assert json.loads(capsys.readouterr().out) == [{"a": [1.5, "NaN", "inf", None]}]
    rows.as_json(["a"], [])
    rows.as_csv(["a"], [])
    assert capsys.readouterr().out == '[]\n"a"\n'


async def test_the_commands_print_rows(memory, installation):
    await memory.say("Tea")
    await memory.but(team_id="rival").say("Coffee")
    text = "\ufeffSELECT content, said_at FROM messages WHERE team_id = 'acme';\r\n"
    assert installation.json("sql", "-", input=text) == [
        {"content": "Tea", "said_at": "2030-01-01T00:00:00Z"}
    ]
    options = ("--team", "acme", "--days", "36500", "--csv")
    (row,) = csv.DictReader(
        io.StringIO(installation.run("report", "changes-by-actor", *options).stdout)
    )
    assert (row["actor"], row["changes"]) == ("key:admin", "1")
