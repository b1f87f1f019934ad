"""When a statement ends by itself: "until Friday", "this week", "for this chat only".

The date of a plan or an event ends nothing, and neither does a day in a habit.
"""

import calendar
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import pairwise

from memory_es.pipeline.builtin.changes.reading import Reading
from memory_es.pipeline.builtin.changes.words import Word

_DAYS_IN = {"day": 1, "week": 7, "month": 31}
_DAY_KINDS = {"weekday", "month", "date", "number"}
_LASTING = {"past", "change", "now", "drop", "dropped", "new"}  # "we switched to Zed this week"


def expiry(reading: Reading, said_at: datetime) -> datetime | None:
    """The moment from which it no longer holds. `said_at` is on the speaker's clock."""
    if _is_for_this_chat(reading):
        return said_at  # that chat has it in its own transcript
    marks, today = set(reading.marks), said_at.date()
    if marks & {"state", "for_now"}:  # "I'll be away" is for a period, though it is a plan
        marks = (marks | {"state"}) - {"plan"}
    has_period = any(word.entry.period or word.unit in _DAYS_IN for word in reading.words)
    if not (has_period or marks & {"state", "until", "until_after"}):
        return None
    words = [word for word in reading.words if _counts(word)]
    with suppress(ValueError, OverflowError):  # no such day
        if last := _named_day(words, marks, today) or _named_period(words, marks, today):
            return datetime.combine(last + timedelta(1), time(), said_at.tzinfo)
    return None


def _is_for_this_chat(reading: Reading) -> bool:
    if "this_chat" not in reading.marks:
        return False
    follows_for = any(
        "this_chat" in word.marks and before.marks & {"scope", "end_of"}
        for before, word in pairwise(reading.words)
    )
    return "limited" in reading.marks or (follows_for and not reading.marks & {"past", "now"})


def _named_day(words: list[Word], marks: set[str], today: date) -> date | None:
    """The day in "until Friday", "away 3 to 14 May" or "for the next two weeks"."""
    is_state, is_habit = "state" in marks, "habit" in marks
    for at, word in enumerate(words):
        before, after, day = words[max(0, at - 2) : at], words[at + 1 : at + 6], None
        if before and before[-1].kind in _DAY_KINDS and "until_after" not in word.marks:
            joins = word.marks & {"range", "until"} or word.written in "-–"
            is_timetable = before[-1].kind == "weekday" and not any(w.entry.period for w in words)
            if joins and is_state and not is_timetable:
                month = before[0].number if before[0].kind == "month" else 0
                day = _day(after, today, is_habit, int(month))
        elif "until" in word.marks and (is_state or "until_if_state" not in word.marks):
            if not marks >= {"plan", "negation"}:  # "it doesn't start until May"
                day = _day(after, today, is_habit)
        elif "until_after" in word.marks and "plan" not in marks:
            day = _day(before, today, is_habit) or _day(before[-1:], today, is_habit)
        elif "lasting" in word.marks and after and after[0].unit in _DAYS_IN:
            is_bare = word.marks & {"scope", "next"}  # as in "logs are kept for 21 days"
            is_plan = "plan" in marks and any("plan" in each.marks for each in words[:at])
            if (is_state or not is_bare) and not (is_plan or "past" in marks):
                day = today + timedelta(max(after[0].number, 1) * _DAYS_IN[after[0].unit])
        if day:
            return day
    return None


def _named_period(words: list[Word], marks: set[str], today: date) -> date | None:
    """The end of "this week" and the like, unless that only dates an event or a lasting change."""
    for at, word in enumerate(words):
        period, before = word.entry.period, words[at - 1].marks if at else set[str]()
        is_for = bool(before & {"end_of", "lasting"})
        is_vague = "any_period" in word.marks or period in ("year", "next_month")
        if not period or before & {"now", "source"} or (is_vague and not is_for):
            continue
        is_limited = (is_for or bool(marks & {"limited", "state"})) and "past" not in marks
        is_long = period in ("week", "fortnight", "month") and not marks & _LASTING
        if "plan" not in marks and (
            is_long or (is_limited and not (is_vague and "habit" in marks))
        ):
            return _end_of(period, today)
    return None


def _counts(word: Word) -> bool:
    is_grammar = word.marks <= {"filler", "function", "light", "target"}
    return bool(word.kind or word.entry.period or word.weight or not is_grammar)


def _day(words: list[Word], today: date, is_habit: bool, month: int = 0) -> date | None:
    """The day that these words start with. `month` is that of a range, as in "May 3 to 14"."""
    is_next = bool(words) and "next" in words[0].marks
    while words and not (words[0].kind or words[0].entry.period):
        if not words[0].marks & {"next", "end_of", "scope", "source"}:
            return None
        words = words[1:]
    if not words:
        return None
    first = words[0]
    if not first.kind:
        is_recurring = is_habit and "any_period" in first.marks
        return None if is_recurring else _end_of(first.entry.period, today)
    if first.kind == "date" and "-" in first.text:
        return date.fromisoformat(first.text)
    month = next((int(word.number) for word in words[:3] if word.kind == "month"), month)
    numbers = [int(w.number) for w in words[:4] if w.kind in ("number", "date") and w.number]
    day = next((number for number in numbers if number <= 31), 0)
    if first.kind == "weekday" and not month:
        ahead = (int(first.number) - today.weekday()) % 7
        ahead += 7 * (is_next and today.weekday() + ahead < 7)
        return None if is_habit else today + timedelta(ahead)
    if month and first.kind in _DAY_KINDS:
        year = next((number for number in numbers if number > 1900), 0)
        year = year or today.year + ((month, day or 31) < (today.month, today.day))
        return date(year, month, day or calendar.monthrange(year, month)[1])
    if first.kind == "date" and day and not is_habit:
        return (today if day >= today.day else _end_of("next_month", today)).replace(day=day)
    return None


def _end_of(period: str, today: date) -> date:
    sunday = 6 - today.weekday()
    days = {"today": 0, "tomorrow": 1, "week": sunday, "next_week": sunday + 7, "fortnight": 14}
    days["weekend"] = sunday
    if period in days:
        return today + timedelta(days[period])
    months = {"month": 0, "next_month": 1, "quarter": -today.month % 3, "year": 12 - today.month}
    year, month = divmod(today.year * 12 + today.month + months[period], 12)
    return date(year, month + 1, 1) - timedelta(1)
