"""Calendar periods. A period is a half-open run of local days: [start, end)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Literal, Self

from psi_tasks.core.errors import ConfigError

Length = Literal["daily", "weekly", "monthly", "quarterly", "yearly"]

EXAMPLES: dict[Length, str] = {
    "daily": "2011-03-07",
    "weekly": "2011-W10",
    "monthly": "2011-03",
    "quarterly": "2011-Q1",
    "yearly": "2011",
}
_DAYS = {"daily": 1, "weekly": 7}
_MONTHS = {"monthly": 1, "quarterly": 3, "yearly": 12}
_FORMS: dict[Length, str] = {
    "daily": r"([12]\d{3})-(\d\d?)-(\d\d?)",
    "weekly": r"([12]\d{3})-W(\d\d?)",
    "monthly": r"([12]\d{3})-(\d\d?)",
    "quarterly": r"([12]\d{3})-Q(\d)",
    "yearly": r"([12]\d{3})",
}


@dataclass(frozen=True, order=True)
class Period:
    start: date
    length: Length

    @classmethod
    def parse(cls, text: str, length: Length) -> Self:
        if match := re.fullmatch(_FORMS[length], text.strip().upper()):
            year, part, day = [*map(int, match.groups()), 1, 1][:3]
            try:
                if length == "weekly":
                    return cls(date.fromisocalendar(year, part, 1), length)
                month = part * 3 - 2 if length == "quarterly" else part
                return cls(date(year, month, day), length)
            except ValueError:
                pass
        raise ConfigError(f"{text!r} is not a {length} period. Write it as {EXAMPLES[length]}.")

    @classmethod
    def named(cls, label: str) -> Self:
        """From a stored label, whose form tells its length."""
        lengths = (length for length, form in _FORMS.items() if re.fullmatch(form, label))
        return cls.parse(label, next(lengths, "monthly"))

    @classmethod
    def containing(cls, day: date, length: Length) -> Self:
        if length in _DAYS:
            return cls(day - timedelta(day.weekday() % _DAYS[length]), length)
        return cls(date(day.year, day.month - (day.month - 1) % _MONTHS[length], 1), length)

    @classmethod
    def last_complete(cls, now: datetime, length: Length, zone: tzinfo) -> Self:
        return cls.containing(now.astimezone(zone).date(), length).shift(-1)

    def shift(self, count: int) -> Self:
        if self.length in _DAYS:
            return type(self)(self.start + timedelta(count * _DAYS[self.length]), self.length)
        months = self.start.year * 12 + self.start.month - 1 + count * _MONTHS[self.length]
        return type(self)(date(months // 12, months % 12 + 1, 1), self.length)

    @property
    def last_year(self) -> Self:
        """A day or a week keeps its weekday and its ISO week. Week 53 takes week 52."""
        if self.length in _MONTHS:
            return self.shift(-12 // _MONTHS[self.length])
        year, week, weekday = self.start.isocalendar()
        return type(self)(date.fromisocalendar(year - 1, min(week, 52), weekday), self.length)

    @property
    def end(self) -> date:
        return self.shift(1).start

    @property
    def days(self) -> list[date]:
        return [self.start + timedelta(i) for i in range((self.end - self.start).days)]

    def ends_at(self, zone: tzinfo) -> datetime:
        return midnight(self.end, zone)

    def through(self, last: "Period") -> list[Self]:
        """This period and all up to `last`, which is included."""
        periods, period = [], self
        while period <= last:
            periods.append(period)
            period = period.shift(1)
        return periods

    def __str__(self) -> str:
        if self.length == "weekly":
            year, week, _ = self.start.isocalendar()
            return f"{year}-W{week:02}"
        if self.length == "quarterly":
            return f"{self.start.year}-Q{(self.start.month + 2) // 3}"
        return self.start.isoformat()[: len(EXAMPLES[self.length])]


def midnight(day: date, zone: tzinfo) -> datetime:
    """The day's first instant. Where daylight saving skips 00:00, it is the moment of the skip."""
    return datetime.combine(day, time.min, zone)


def bounds_of(periods: Sequence[Period]) -> list[date]:
    """The n + 1 days that bound n consecutive periods."""
    return [period.start for period in periods] + [periods[-1].end]
