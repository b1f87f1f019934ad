"""The days, months and years that a query names."""

import calendar
import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_CUE = r"\b(?:in|during|of|early|mid|late|last|this|around)[ -]"  # else "may" is a verb
_FORMS = [
    re.compile(form, re.IGNORECASE | re.ASCII)
    for form in (
        rf"\b{_YEAR}[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?))?(?!\d)",
        rf"(?:{_YEAR} ?年 ?)?(?<!\d)(?P<month>\d\d?) ?月(?: ?(?P<day>\d\d?) ?[日号])?",
        rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"\b{_MONTH},? (?:of )?{_YEAR}\b",
        rf"{_CUE}{_MONTH}",
        rf"{_CUE}{_YEAR}\b",
        rf"{_YEAR} ?年",
    )
]
_HINT = re.compile(rf"\d|\b{_MONTH}", re.ASCII)
MAX_PERIODS = 4


class Period(NamedTuple):
    year: int | None
    month: int | None
    day: int | None

    def span(self, year: int) -> tuple[datetime, datetime]:
        """Its start and end in that year, in UTC. A day past the month's end is in the next."""
        start = datetime(year, self.month or 1, 1, tzinfo=UTC)
        if self.day:
            return start + timedelta(self.day - 1), start + timedelta(self.day)
        days = calendar.monthrange(year, self.month)[1] if self.month else 365
        return start, start + timedelta(days)


def periods(query: str) -> list[Period]:
    found = []
    for form in _FORMS if _HINT.search(query.lower()) else ():
        for match in form.finditer(query):
            year, month, day = (_number(match.groupdict().get(name)) for name in Period._fields)
            if (month is None or 1 <= month <= 12) and (day is None or 1 <= day <= 31):
                found.append(Period(year, month, day))
        query = form.sub(" ", query)
    return found[:MAX_PERIODS]


def _number(written: str | None) -> int | None:
    if written is None:
        return None
    return int(written) if written.isdigit() else _MONTHS.index(written[:3].lower()) + 1
