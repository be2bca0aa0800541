"""Turns the dates that people write into ISO 8601."""

import re
from collections.abc import Callable, Iterable
from datetime import date, timedelta

_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_TIME = re.compile(r"(?:T|,? (?:at )?)\d{1,2}:\d\d.*")
_YEAR_FIRST = re.compile(r"(\d{4})(?:\.0|[-/.](\d\d?)(?:[-/.](\d\d?))?)?|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
#: Such as `c2004`, `[2004?]` and `2004 Jan-Feb`.
_YEAR_IN_WORDS = re.compile(r"\D*(1[4-9]\d\d|20\d\d)\D*")
_MONTH_YEAR = re.compile(r"(\d\d?)[-/.](\d{4})")


class AmbiguousDate(Exception):
    """Nothing tells whether the day or the month comes first."""


class DateReader:
    """Reads one file's dates. They all put the day and the month in the same order."""

    def __init__(self, order: str | None, upcoming: Callable[[], Iterable[str]]) -> None:
        #: "dmy" or "mdy". None until a date shows it.
        self.order = order
        self._upcoming = upcoming

    def read(self, text: str) -> str:
        """Raises ValueError if the text is not a date."""
        if _ISO.fullmatch(text):
            return date.fromisoformat(text).isoformat()
        text = _TIME.sub("", text).rstrip("/")  # RIS writes 2004///
        if found := _YEAR_FIRST.fullmatch(text):
            return _iso(*(int(part) for part in found.groups() if part))
        if found := _YEAR_LAST.fullmatch(text):
            first = int(found[1])
            second = int(found[3])
            if self.order is None and first != second:
                self.order = self._settle_order(text)
            month, day = (first, second) if self.order == "mdy" else (second, first)
            return _iso(_year(found[4]), month, day)
        if found := _MONTH_YEAR.fullmatch(text):
            return _iso(int(found[2]), int(found[1]))
        if re.fullmatch(r"[1-6]\d{4}(\.\d+)?", text):  # a spreadsheet's count of days
            return (date(1899, 12, 30) + timedelta(int(text[:5]))).isoformat()
        try:
            return _with_month_name(text)
        except ValueError:
            if found := _YEAR_IN_WORDS.fullmatch(text):
                return found[1]
            raise

    def _settle_order(self, text: str) -> str:
        order = _order_of(text) or next(filter(None, map(_order_of, self._upcoming())), None)
        if order is None:
            raise AmbiguousDate
        return order


def is_iso(text: str) -> bool:
    """Whether it is a date as the toolkit writes them."""
    try:
        return DateReader("dmy", tuple).read(text) == text
    except ValueError:
        return False


def find_date(text: str) -> str:
    """The first date such as `9 September 2013` in a text, or nothing."""
    for found in re.finditer(r"\b\d\d?\s+[A-Za-z]+\s+\d{4}\b", text):
        try:
            return _with_month_name(found[0])
        except ValueError:
            continue
    return ""


def _order_of(text: str) -> str | None:
    found = _YEAR_LAST.fullmatch(_TIME.sub("", text))
    if found is None:
        return None
    if int(found[3]) > 12:
        return "mdy"
    return "dmy" if int(found[1]) > 12 or found[2] == "." else None


def _with_month_name(text: str) -> str:
    from dateutil.parser import parserinfo

    months = [
        number
        for word in re.findall(r"[^\W\d]{3,}", text.lower())
        for number, names in enumerate(parserinfo.MONTHS, 1)
        if names[-1].lower().startswith(word)
    ]
    numbers = re.findall(r"\d+", text)
    if len(months) != 1 or len(numbers) not in (1, 2):
        raise ValueError(text)
    *day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
    if len(year) != 4 and not (day and len(year) == 2):
        raise ValueError(text)
    return _iso(_year(year), months[0], *(int(part[:3]) for part in day))


def _year(digits: str) -> int:
    """Two digits are 1969 to 2068, as in POSIX."""
    year = int(digits)
    return year if len(digits) == 4 else year + (1900 if year >= 69 else 2000)


def _iso(year: int, month: int | None = None, day: int | None = None) -> str:
    whole = date(year, 1 if month is None else month, 1 if day is None else day).isoformat()
    return whole[: 4 if month is None else 7 if day is None else 10]


def celex_year(celex: str) -> str:
    return celex[1:5] if re.match(r"\w(19|20)\d\d[A-Z]", celex) else ""
