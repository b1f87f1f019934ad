"""What a request's path asks for."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from memory_es.domain.errors import Invalid, NotFound

_PLAIN = re.compile(r"[\w\-.~:@+,=%]+", re.ASCII)
_CLIMBS = re.compile(r"(?:^|/)\.+(?:/|$)|[^\w\-.~:@+,=/]")


class Address(NamedTuple):
    team: str
    agent: str
    path: str  # below the provider's /v1, still percent-encoded


def address_of(raw_path: bytes) -> Address:
    """The raw path, since a team's or a model's name may hold an encoded slash."""
    try:
        _, _, team, agent, *rest = raw_path.decode().split("/")
        team, agent = unquote(team, errors="strict"), unquote(agent, errors="strict")
    except UnicodeDecodeError:
        raise Invalid("the path must be UTF-8") from None
    except ValueError:
        raise _no_path() from None
    segments = [segment for segment in rest if segment]
    if not (segments := segments[1:] if segments[:1] == ["v1"] else segments):
        raise _no_path()
    # Servers differ in what they decode and resolve, so only what none would is let through.
    if not all(_PLAIN.fullmatch(s) and not _CLIMBS.search(unquote(s)) for s in segments):
        raise Invalid("the path after /proxy/<team>/<agent> must be a plain path of the provider")
    return Address(team, agent, "/".join(segments))


def _no_path() -> NotFound:
    return NotFound("expected /proxy/<team>/<agent>/v1/ and then a path of the provider")
