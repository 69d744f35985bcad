"""Reads a time column's form, and writes period bounds that compare rightly with it.

The column stays bare in every comparison, so that indexes and partitions prune.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, timedelta
from zoneinfo import ZoneInfo

from psi_tasks.core.bins import code
from psi_tasks.core.errors import ConfigError, cell
from psi_tasks.core.periods import Period, midnight
from psi_tasks.sources.columns import Column
from psi_tasks.sources.dialects import Dialect

_MONTH = r"[12]\d{3}(0[1-9]|1[0-2])"
_DAY = r"(0[1-9]|[12]\d|3[01])"
_ISO_DAY = rf"\d{{4}}-(0[1-9]|1[0-2])-{_DAY}"
_CLOCK = r"[ T]\d\d:\d\d(:\d\d(\.\d+)?)?"
_HAS_OFFSET = "({0} LIKE '%Z' OR {0} LIKE '__________%+%' OR {0} LIKE '__________%-%')"
_DAWN = date(1970, 2, 1)
_NOT_ISO = "{0} NOT LIKE '____-__-__%'"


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
    whole_months: bool = False
    #: For text, what stands between year and month.
    separator: str | None = None
    #: A row's local day, as a date or as its text or digits. Instants have `epoch` in its place.
    day: str | None = None
    epoch: str | None = None

    def index(self, bounds: Sequence[date]) -> str:
        """Which period a row within the bounds is in."""
        value = self.parsed or self.sql
        steps = [f"WHEN {value} < {self.bound(day)} THEN {i}" for i, day in enumerate(bounds[1:-1])]
        return f"CASE {' '.join(steps)} ELSE {len(steps)} END" if steps else "0"

    def within(self, bounds: Sequence[date]) -> str:
        if self.whole_months and any(day.day != 1 for day in bounds):
            raise ConfigError(
                f"The time column {self.name!r} holds months, so `period` must be monthly "
                "or quarterly."
            )
        first, last = bounds[0], bounds[-1]
        value = self.parsed or self.sql
        exact = f"{value} >= {self.bound(first)} AND {value} < {self.bound(last)}"
        if not self.parsed:
            return exact
        return f"{self._between(*self._text_range(bounds))} AND {exact}"

    def undated(self, today: date) -> str:
        """Rows with no time, with a placeholder such as 1900-01-01, or with one yet to come."""
        # Two days are more than any two zones differ by.
        future = today + timedelta(days=2)
        if self.whole_months:
            future = Period.containing(future, "monthly").end
        low, high = (f"'{day}'" if self.parsed else self.bound(day) for day in (_DAWN, future))
        return f"{self.sql} IS NULL OR {self.sql} < {low} OR {self.sql} >= {high}"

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
        inner = [self._between(*ends) for ends in [self._text_range(bounds), *gaps]]
        outer = [f"{self.sql} < {month(1900, '01')}", f"{self.sql} >= {month(2099, '13')}"]
        return [f"({' OR '.join([*inner, *outer])})"]

    def _text_range(self, bounds: Sequence[date]) -> tuple[str, str]:
        if not self.parsed:
            return self.bound(bounds[0]), self.bound(bounds[-1])
        slack = timedelta(days=2)  # More than any two offsets differ by.
        return f"'{bounds[0] - slack}'", f"'{bounds[-1] + slack}'"

    def _between(self, low: str, high: str) -> str:
        return f"{self.sql} >= {low} AND {self.sql} < {high}"


def read_time_column(
    column: Column, sql: str, dialect: Dialect, zone: ZoneInfo, sample: Callable[[], object]
) -> TimeColumn:
    """`sample` fetches one of its values, and is called only when the type does not tell."""

    def instant(day: date) -> str:
        return dialect.instant.format(f"{midnight(day, zone).astimezone(UTC):%Y-%m-%d %H:%M:%S}")

    name = column.name
    typed: dict[str, Callable[[date], str]] = {
        "date": dialect.date.format,
        "timestamp": lambda day: dialect.timestamp.format(f"{day} 00:00:00"),
        "zoned": instant,
    }
    if column.kind in typed and not dialect.dynamic:
        if column.kind == "zoned":
            return TimeColumn(name, sql, instant, epoch=dialect.epoch.format(sql))
        return TimeColumn(name, sql, typed[column.kind], day=f"CAST({sql} AS DATE)")

    value, exact = sample(), dialect.text.format(sql)
    is_text = isinstance(value, str) or (value is None and not column.numeric)
    text = code(value) if value is not None else "2000-01-01" if is_text else "20000101"
    if re.fullmatch(rf"{_MONTH}{_DAY}?", text):
        form = "%Y%m" if len(text) == 6 else "%Y%m%d"
        if is_text:
            stray = f"{sql} NOT LIKE '{'_' * len(text)}'"
        else:
            stray = f"{sql} < {10 ** (len(text) - 1)} OR {sql} >= {10 ** len(text)}"
        literal = f"'{form}'" if is_text else form
        return TimeColumn(
            name,
            sql,
            lambda day: day.strftime(literal),
            stray,
            whole_months=len(text) == 6,
            separator="" if is_text else None,
            day=exact if is_text else sql,
        )
    if re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", text):
        stray = f"{sql} NOT LIKE '____-__'"
        return TimeColumn(
            name, sql, "'{:%Y-%m}'".format, stray, whole_months=True, separator="-", day=exact
        )
    if re.fullmatch(rf"{_ISO_DAY}({_CLOCK})?", text):
        stray = f"{_NOT_ISO} OR {_HAS_OFFSET}".format(sql)
        day = f"SUBSTRING({exact}, 1, 10)"
        return TimeColumn(name, sql, "'{}'".format, stray, separator="-", day=day)
    if re.fullmatch(rf"{_ISO_DAY}{_CLOCK}(Z|[+-]\d\d(:?\d\d)?)", text):
        parsed = dialect.parse_instant.format(sql)
        stray = f"{_NOT_ISO} OR NOT {_HAS_OFFSET}".format(sql) + f" OR {parsed} IS NULL"
        epoch = dialect.epoch.format(parsed)
        return TimeColumn(name, sql, instant, stray, parsed, separator="-", epoch=epoch)
    raise ConfigError(
        f"The time column {name!r} cannot be read: it holds {cell(text)}. It must be a date, a "
        "timestamp, ISO text (2024-01-31), or a number such as 202401 or 20240131. "
        "Name another column, or convert it in a `query`."
    )
