"""TimeColumn: period bounds that compare rightly with a source's time, whatever its form.

The column stays bare in every filter, so that indexes and partitions prune.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any, Literal

from psi_tasks.core.bins import code
from psi_tasks.core.errors import ConfigError

Grain = Literal["day", "month", "year"]
#: Earlier times are placeholders, such as 1900-01-01 or the epoch itself.
DAWN = date(1970, 2, 1)
_FITTING = {"month": "monthly, quarterly or yearly", "year": "yearly"}


def floor(day: date, grain: Grain) -> date:
    return day if grain == "day" else date(day.year, day.month if grain == "month" else 1, 1)


def ceiling(day: date, grain: Grain) -> date:
    start = floor(day, grain)
    return day if start == day else floor(start + timedelta(31 if grain == "month" else 366), grain)


@dataclass(frozen=True)
class TimeColumn:
    name: str
    sql: str
    #: The literal for a local day's first instant.
    bound: Callable[[date], str]
    #: A condition met by values of another form, which would silently be in no period.
    stray: str | None = None
    #: What to compare in place of the column, for text with offsets.
    parsed: str | None = None
    grain: Grain = "day"
    #: For text, what stands between year and month.
    separator: str | None = None
    #: A row's local day, as a date or as its text or digits. Instants have `epoch` in its place.
    day: str | None = None
    epoch: str | None = None
    #: For a count of days, its day 0.
    origin: date | None = None
    #: If it has times of day: the condition met before a local moment, in whole seconds.
    earlier: Callable[[datetime], str] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """Its columns: one, or the year, the month and perhaps the day."""
        return (self.name,)

    @property
    def strays(self) -> Mapping[str, str]:
        """`stray`, by column."""
        return {self.name: self.stray} if self.stray else {}

    def index(self, bounds: Sequence[date]) -> str:
        """Which period a row within the bounds is in."""
        value = self.parsed or self.sql
        steps = [f"WHEN {value} < {self.bound(day)} THEN {i}" for i, day in enumerate(bounds[1:-1])]
        return f"CASE {' '.join(steps)} ELSE {len(steps)} END" if steps else "0"

    def fits(self, days: Sequence[date]) -> bool:
        """Whether it tells the rows before each of these days from the rest."""
        return all(floor(day, self.grain) == day for day in days)

    def within(self, bounds: Sequence[date]) -> str:
        if not self.fits(bounds):
            raise ConfigError(
                f"The time column {self.name!r} holds {self.grain}s, so `period` must be "
                f"{_FITTING[self.grain]}."
            )
        return self._within(bounds[0], bounds[-1])

    def around(self, start: date, end: date) -> str:
        """As `within`, widened to whole months or years if it holds those."""
        return self._within(floor(start, self.grain), ceiling(end, self.grain))

    def before(self, moment: datetime) -> str:
        """`moment` is local. A day, month or year stands for its first instant."""
        if self.earlier:
            return self.earlier(moment)
        day = moment.date() + timedelta(moment.time() != time.min)
        return f"{self.sql} < {self.bound(ceiling(day, self.grain))}"

    def undated(self, today: date) -> str:
        """Rows with no time, with a placeholder such as 1900-01-01, or with one yet to come."""
        ends = (DAWN, self._future(today))
        low, high = (f"'{day}'" if self.parsed else self.bound(day) for day in ends)
        return f"{self.sql} IS NULL OR {self.sql} < {low} OR {self.sql} >= {high}"

    def day_of(self, value: Any) -> date | None:
        """From a value of `day`: a date, 2024-01-31, 20240131, 202401, 2024 or a count of days.

        None for a day that is not, such as the 32nd.
        """
        if self.origin:
            return self.origin + timedelta(math.floor(value))
        digits = re.sub(r"\D", "", code(value))
        try:
            return date(int(digits[:4]), int(digits[4:6] or 1), int(digits[6:8] or 1))
        except ValueError:
            return None

    def suspects(self, bounds: Sequence[date]) -> list[str]:
        """A condition, if one helps, for the stretches of text where these periods' rows could be.

        They are the periods themselves, and the gaps in which no well-formed value sorts:
        01/02/2024 sorts before every year, 2024/02/01 and 2024-2-1 after December 2024.
        """
        if self.separator is None or not bounds:
            return []

        def month(year: int, number: str) -> str:
            return f"'{year}{self.separator}{number}'"

        years = range(bounds[0].year - 1, bounds[-1].year + 1)
        gaps = [(month(year, "13"), month(year + 1, "01")) for year in sorted({1999, *years})]
        gaps += [(month(year, "1"), month(year, "10")) for year in years]
        inner = [self._between(*ends) for ends in [self._text_range(bounds[0], bounds[-1]), *gaps]]
        outer = [f"{self.sql} < {month(1900, '01')}", f"{self.sql} >= {month(2099, '13')}"]
        return [f"({' OR '.join([*inner, *outer])})"]

    def _within(self, start: date, end: date) -> str:
        value = self.parsed or self.sql
        exact = f"{value} >= {self.bound(start)} AND {value} < {self.bound(end)}"
        if not self.parsed:
            return exact
        return f"{self._between(*self._text_range(start, end))} AND {exact}"

    def _future(self, today: date) -> date:
        # Two days are more than any two zones differ by.
        return ceiling(today + timedelta(2 if self.grain == "day" else 3), self.grain)

    def _text_range(self, start: date, end: date) -> tuple[str, str]:
        if not self.parsed:
            return self.bound(start), self.bound(end)
        slack = timedelta(days=2)  # More than any two offsets differ by.
        return f"'{start - slack}'", f"'{end + slack}'"

    def _between(self, low: str, high: str) -> str:
        return f"{self.sql} >= {low} AND {self.sql} < {high}"
