"""Tells a time column's form: by its type, by `date_format`, or by one of its values."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from psi_tasks.config.source import COUNTED_TIMES, how_to_set
from psi_tasks.core.bins import code
from psi_tasks.core.errors import ConfigError, cell
from psi_tasks.core.periods import midnight
from psi_tasks.sources.columns import TIME_KINDS, Column
from psi_tasks.sources.dialects import Dialect
from psi_tasks.sources.time_column import Grain, TimeColumn

_DAY = r"(0[1-9]|[12]\d|3[01])"
_ISO_DAY = rf"\d{{4}}-(0[1-9]|1[0-2])-{_DAY}"
_CLOCK = r"[ T]\d\d:\d\d(:\d\d(\.\d+)?)?"
_HAS_OFFSET = "({0} LIKE '%Z' OR {0} LIKE '__________%+%' OR {0} LIKE '__________%-%')"
_NOT_ISO = "{0} NOT LIKE '____-__-__%'"
#: By their number of digits.
DIGITS: dict[int, tuple[str, Grain]] = {
    4: ("%Y", "year"),
    6: ("%Y%m", "month"),
    8: ("%Y%m%d", "day"),
}
_SAS_ORIGIN = date(1960, 1, 1)


class _Unit(NamedTuple):
    per_second: int | None
    #: Where the values of other units fall. 0 and the year 9999 are placeholders, and not strays.
    strays: tuple[tuple[int, int | None], ...]


_UNITS = {
    "epoch_seconds": _Unit(1, ((19_000_000, 30_000_000), (3 * 10**11, None))),
    "epoch_millis": _Unit(1000, ((3 * 10**8, 10**10), (3 * 10**14, None))),
    "sas": _Unit(None, ((190_000, 300_000), (3_000_000, None))),
}


def read_time_column(
    column: Column,
    sql: str,
    dialect: Dialect,
    zone: ZoneInfo,
    sample: Callable[[], object],
    form: str | None = None,
) -> TimeColumn:
    """`sample` fetches one of its values, and is called only when the type does not tell."""
    if column.kind in TIME_KINDS and not dialect.dynamic:
        return _typed(column, sql, dialect, zone)
    if form in COUNTED_TIMES and column.numeric:
        return _counted(column, sql, dialect, zone, str(form))
    name, value, exact = column.name, sample(), dialect.text.format(sql)
    if form in COUNTED_TIMES and isinstance(value, int | float):  # In SQLite's DATETIME.
        return _counted(column, sql, dialect, zone, str(form))
    is_text = isinstance(value, str) or (value is None and not column.numeric)
    text = code(value) if value is not None else "2000-01-01" if is_text else "20000101"
    if re.fullmatch(rf"(19|20)\d\d|[12]\d{{3}}(0[1-9]|1[0-2]){_DAY}?", text):
        return _digits(name, sql, len(text), exact if is_text else None)
    if re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", text):
        stray = f"{sql} NOT LIKE '____-__'"
        return TimeColumn(
            name, sql, "'{:%Y-%m}'".format, stray, grain="month", separator="-", day=exact
        )
    if re.fullmatch(rf"{_ISO_DAY}({_CLOCK})?", text):
        return _iso_text(name, sql, exact)
    if re.fullmatch(rf"{_ISO_DAY}{_CLOCK}(Z|[+-]\d\d(:?\d\d)?)", text):
        if not dialect.parse_instant:
            raise ConfigError(
                f"The time column {name!r} is text with an offset, which cannot be compared on "
                "this engine. Cast it to a timestamp in a `query`."
            )
        parsed = dialect.parse_instant.format(sql)
        stray = f"{_NOT_ISO} OR NOT {_HAS_OFFSET}".format(sql) + f" OR {parsed} IS NULL"
        instants = _instants(name, parsed, dialect, zone)
        return replace(instants, sql=sql, stray=stray, parsed=parsed, separator="-")
    raise ConfigError(
        f"The time column {name!r} cannot be read: it holds {cell(text)}. It must be a date, a "
        "timestamp, ISO text (2024-01-31), or a number such as 2024, 202401 or 20240131. For "
        f"numbers that are {', '.join(COUNTED_TIMES)}, {how_to_set('date_format')}. "
        "Otherwise name another column, or convert it in a `query`."
    )


def _typed(column: Column, sql: str, dialect: Dialect, zone: ZoneInfo) -> TimeColumn:
    if column.kind == "zoned":
        return _instants(column.name, sql, dialect, zone)
    dates = TimeColumn(column.name, sql, dialect.date.format, day=f"CAST({sql} AS DATE)")
    if column.kind == "date":
        return dates
    return replace(
        dates,
        bound=lambda day: dialect.timestamp.format(f"{day} 00:00:00"),
        earlier=lambda moment: f"{sql} < {dialect.timestamp.format(f'{moment:%Y-%m-%d %H:%M:%S}')}",
    )


def _instants(name: str, sql: str, dialect: Dialect, zone: ZoneInfo) -> TimeColumn:
    def literal(moment: datetime) -> str:
        return dialect.instant.format(f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}")

    return TimeColumn(
        name,
        sql,
        lambda day: literal(midnight(day, zone)),
        epoch=dialect.epoch and dialect.epoch.format(sql),
        earlier=lambda moment: f"{sql} < {literal(moment)}",
    )


def _counted(column: Column, sql: str, dialect: Dialect, zone: ZoneInfo, form: str) -> TimeColumn:
    per_second, strays = _UNITS[form]
    # NaN, which is missing, sorts above all numbers. So does text in SQLite, which is a stray.
    top = None if dialect.dynamic or column.kind != "float" else "1e30"
    stray = " OR ".join(
        f"{sql} >= {low}" + (f" AND {sql} < {high or top}" if high or top else "")
        for low, high in strays
    )
    if not per_second:
        days = TimeColumn(column.name, sql, lambda day: str((day - _SAS_ORIGIN) // timedelta(1)))
        return replace(days, stray=stray, day=sql, origin=_SAS_ORIGIN)

    def literal(moment: datetime) -> str:
        return str(int(moment.timestamp()) * per_second)

    return TimeColumn(
        column.name,
        sql,
        lambda day: literal(midnight(day, zone)),
        stray,
        epoch=f"({dialect.number.format(sql)} / {per_second})",
        earlier=lambda moment: f"{sql} < {literal(moment)}",
    )


def _digits(name: str, sql: str, length: int, exact_text: str | None) -> TimeColumn:
    form, grain = DIGITS[length]
    if not exact_text:
        stray = f"{sql} < {10 ** (length - 1)} OR {sql} >= {10**length}"
        return TimeColumn(name, sql, lambda day: day.strftime(form), stray, grain=grain, day=sql)
    stray, quoted = f"{sql} NOT LIKE '{'_' * length}'", f"'{{:{form}}}'"
    return TimeColumn(name, sql, quoted.format, stray, grain=grain, separator="", day=exact_text)


def _iso_text(name: str, sql: str, exact: str) -> TimeColumn:
    def earlier(moment: datetime) -> str:
        # Its shortest spelling sorts before every other.
        shortest = f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(":00").removesuffix(" 00:00")
        return f"REPLACE({exact}, 'T', ' ') < '{shortest}'"

    stray, day = f"{_NOT_ISO} OR {_HAS_OFFSET}".format(sql), f"SUBSTRING({exact}, 1, 10)"
    return TimeColumn(name, sql, "'{}'".format, stray, separator="-", day=day, earlier=earlier)
