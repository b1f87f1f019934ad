import json
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest

from memory_es.cli import times

NOW = datetime(2027, 1, 7, 12, tzinfo=UTC)  # a Thursday


@pytest.fixture
def one_hour_east(monkeypatch):
    monkeypatch.setenv("TZ", "CET-1")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2027-01-05", "01-04T23:00:00", "01-05T22:59:59"),
        ("2027/1/5", "01-04T23:00:00", "01-05T22:59:59"),
        (" Last  Tuesday", "01-04T23:00:00", "01-05T22:59:59"),
        ("yesterday", "01-05T23:00:00", "01-06T22:59:59"),
        ("yesterday 9:30", "01-06T08:30:00", None),
        ("2027-01-05 14:30", "01-05T13:30:00", None),
        ("2027-01-05t14:30:10.5z", "01-05T14:30:10", None),
        ("2027-01-05 14:30 UTC", "01-05T14:30:00", None),
        ("2027-01-05T14:30+08:00", "01-05T06:30:00", None),
        ("2h ago", "01-07T10:00:00", None),
        ("1h30m", "01-07T10:30:00", None),
        ("3 days ago", "01-04T12:00:00", None),
        ("an hour ago", "01-07T11:00:00", None),
        ("now", "01-07T12:00:00", None),
    ],
)
def test_times_as_people_type_them(one_hour_east, text, start, end):
    for end_of_day, wanted in ((False, start), (True, end or start)):
        found = times.parse(text, NOW, end_of_day=end_of_day)
        assert found.astimezone(UTC).isoformat()[5:19] == wanted


@pytest.mark.parametrize("text", ["", "soon", "01/05/2027", "2027-13-01", "2 lots ago", "999999y"])
def test_an_unclear_time_is_refused(text):
    with pytest.raises(ValueError, match="is not a time"):
        times.parse(text, NOW, end_of_day=False)


def test_erase_asks_first_covers_every_profile_and_the_log_shows_it_live(installation):
    installation.configure({"extraction": {"enabled": False}})
    server = installation.serve()
    places = [{}, {"team_id": "a"}, {"team_id": "b", "agent_id": "x"}]
    for place in places:
        server.say("My quokka \x1b[2J", user_id="ann", session_id="s1", **place)
    server.say("Hello", user_id="bob", team_id="a")

    def left():
        return [server.call("conversation/count", user_id="ann", **p)["total"] for p in places]

    command = [sys.executable, "-m", "memory_es", "log", "-f", "--json", "--team", "a"]
    with subprocess.Popen(command, env=installation.env, stdout=subprocess.PIPE) as follower:
        try:
            seen = [json.loads(follower.stdout.readline()) for _ in range(2)]
            declined = installation.run("erase", "--user", "ann", "--whole-user", check=False)
            assert (declined.returncode, left()) == (1, [1, 1, 1])
            assert declined.stdout.count("would erase 1 message") == 3
            assert "My quokka \\x1b[2J" in declined.stdout

            done = installation.run("erase", "--user", "ann", "--whole-user", input="y\n")
            assert left() == [0, 0, 0]
            assert "remain in the log, without text: user ann; session s1" in done.stdout
            seen += [json.loads(follower.stdout.readline()) for _ in range(3)]
        finally:
            follower.terminate()
    assert [event["number"] for event in seen] == [1, 2, 3, 4, 5]
    assert seen[3]["type"] == "memory.erased"
