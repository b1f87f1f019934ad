"""Which turn a proxied request belongs to, so that each is captured once.

A client sends its conversation again with every tool round and retry, and gives a turn no id. So a
question is compared with the captured messages themselves. For an erased one there is only a digest
under the caller's key, which the database does not have.

- A tool round belongs to the newest turn with its question, even if the client has trimmed the
  history meanwhile.
- Any other request repeats a turn if it has the same question after the same history. Once the turn
  is answered, that holds only for a while, and only until something else is asked in its place:
  a client that sends no history may well say "yes" twice.
- A question that was never answered comes again in front of the next. Only the rest is new.
- An erased question is not stored again in its place, for as long as it is likelier a resend than
  a new "hi". For other keys, see `audit.resends`.
"""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from msgspec import Struct

RETRY_WINDOW = timedelta(minutes=10)
# From when a turn was said. The more ties a request to its conversation, the longer it can be told
# from another conversation with the same words.
RESEND_WINDOWS = (RETRY_WINDOW, timedelta(days=1), timedelta(days=30))
DIGEST_CHARS = 12


class UserInput(Struct, frozen=True):
    text: str  # empty if the provider holds the history, and only tool output is sent
    position: int
    history: str
    in_tool_round: bool
    secret: str = ""  # what its digest is made under
    in_place: str = ""  # what its marks are made under: after this history,
    anywhere: str = ""  # and in this session, for a tool round whose history is trimmed
    ties: int = 0  # the replies before it, and the name of its session

    @property
    def resend_window(self) -> timedelta:
        return RESEND_WINDOWS[-1 if self.in_tool_round else min(self.ties, len(RESEND_WINDOWS) - 1)]

    @property
    def digest(self) -> str:
        return self._under(self.secret)

    @property
    def marks(self) -> tuple[str, ...]:
        return self._under(self.in_place), self._under(self.anywhere)

    def _under(self, secret: str) -> str:
        return hashlib.sha256(f"{secret}{self.text}\n".encode()).hexdigest()[:DIGEST_CHARS]

    def starts(self, secret: str) -> Iterator[tuple[str, int]]:
        """The digest and the length of the text up to the end of each line."""
        so_far, length = hashlib.sha256(secret.encode()), 0
        for line in self.text.split("\n"):
            so_far.update(f"{line}\n".encode())
            length += len(line) + 1
            yield so_far.hexdigest()[:DIGEST_CHARS], length


class Turn(Struct, frozen=True):
    number: int
    position: int
    history: str
    text_ids: list[int]
    texts: list[str]  # less those that were erased
    answered: bool
    first_at: datetime
    last_at: datetime
    superseded: bool  # a later question stood at its position, or before it
    asked: str = ""  # the digest of its question, if that is erased

    @property
    def is_erased(self) -> bool:
        return len(self.texts) < len(self.text_ids)

    def may_be_resent_as(self, question: UserInput, now: datetime) -> bool:
        """Dropped repeats do not prolong this, or a regular question would never be stored."""
        return bool(self.asked) and now - self.first_at <= question.resend_window

    def rest_of(self, text: str) -> str | None:
        """What follows this turn's question in `text`; None if it does not begin with it."""
        for part in self.texts:
            if not (text := text.lstrip()).startswith(part := part.strip()):
                return None
            text = text[len(part) :]
        return None if self.is_erased or text[:1] not in ("", "\n") else text.strip()


def same_turn(question: UserInput, turns: Sequence[Turn], now: datetime) -> Turn | None:
    """Of `turns`, which come newest first."""
    return next((turn for turn in turns if _belongs(question, turn, now)), None)


def _belongs(question: UserInput, turn: Turn, now: datetime) -> bool:
    if not question.text:
        return question.in_tool_round
    same_place = (turn.position, turn.history) == (question.position, question.history)
    if turn.is_erased:  # neither its retries nor its tool rounds may bring the text back
        if turn.asked:
            is_same = turn.asked == question.digest and (same_place or question.in_tool_round)
            return is_same and turn.may_be_resent_as(question, now)
        return question.in_tool_round and same_place and not turn.superseded
    if turn.rest_of(question.text) != "":
        return False
    if question.in_tool_round:
        return not turn.answered or question.position <= turn.position
    is_recent = now - turn.last_at < RETRY_WINDOW and not turn.superseded
    return same_place and (is_recent or not turn.answered)


def new_part(question: UserInput, turns: Sequence[Turn], now: datetime) -> tuple[list[int], str]:
    """The texts that already hold the start of a new turn's question, and the rest of it."""
    for turn in turns:
        is_open = turn.history == question.history and not turn.answered
        if is_open and (rest := turn.rest_of(question.text)):
            return turn.text_ids, rest
        if is_open and turn.may_be_resent_as(question, now):
            for digest, length in question.starts(question.secret):
                if digest == turn.asked:
                    return turn.text_ids, question.text[length:].strip()
    return [], question.text
