"""Dates as people write them, read as local timestamps."""

import re
from collections import Counter
from collections.abc import Iterable

from psi_tasks.config.source import COUNTED_TIMES, how_to_set
from psi_tasks.sources.date_text import MONTH, YEAR
from psi_tasks.sources.dialects import quoted
from psi_tasks.sources.files.sql import matches, refusal, replaced, trimmed
from psi_tasks.sources.time_forms import DIGITS

_ISO_DAY = rf"{YEAR}[-/]\d\d?[-/]\d\d?"
_ISO = rf"{_ISO_DAY}([ T]\d\d?:\d\d(:\d\d(\.\d+)?)?)?"
_OFFSET = r" ?(Z|UTC|[+-]\d\d(:?\d\d)?)"
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.]{YEAR}\b.*")

_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", ":%H:%M:%S")
_DAYS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日"),
    *("%d %b %Y", "%d-%b-%Y", "%d%b%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
_MONTHS = ("%Y-%m", "%Y/%m", "%Y年%m月", "%m/%Y", "%m-%Y", "%b-%Y", "%b %Y", "%B %Y")
_SERIAL = "excel"


def are_months(values: Counter[str], date_format: str | None) -> bool:
    if date_format:
        return date_format != _SERIAL and not re.search(r"%-?[djcxw]", date_format)
    return sum(n for value, n in values.items() if MONTH.fullmatch(value)) > values.total() / 2


def digits_format(values: Counter[str]) -> str | None:
    """For a column of numbers such as 2024, 202401 or 20240131."""
    for digits, (form, _) in DIGITS.items():
        pattern = re.compile(rf"[12]\d{{{digits - 1}}}(\.0+)?")
        if sum(n for value, n in values.items() if pattern.fullmatch(value)) > values.total() / 2:
            return form
    return None


def orders(values: Iterable[str]) -> set[str] | None:
    """Which of "dm" and "md" the values prove. None if no value needs it."""
    pairs = [(int(m[1]), int(m[2])) for m in map(_YEAR_LAST.fullmatch, values) if m]
    proven = {"dm" if first > 12 else "md" for first, second in pairs if max(first, second) > 12}
    return proven if pairs else None


def tells_order(sql: str) -> str:
    """A condition met by the values that `orders` learns from."""
    high = r"(1[3-9]|2\d|3[01])"
    return matches(trimmed(sql), rf"({high}[-/.]\d\d?|\d\d?[-/.]{high})[-/.]{YEAR}\b.*")


def as_timestamp(sql: str, date_format: str | None, order: str | None, months: bool) -> str:
    """Local time, or NULL for a value that cannot be read."""
    if date_format == _SERIAL:
        days = f"CAST(replace({sql}, ',', '.') AS DOUBLE)"
        serial = f"TIMESTAMP '1899-12-30' + to_seconds(round({days} * 86400))"
        is_serial = matches(sql, r"\d{5}([.,]\d+)?")
        return f"CASE WHEN {is_serial} THEN {serial} ELSE {_iso(sql)} END"
    if date_format:
        clocks = ("",) if months or re.search("%-?[HIcX]", date_format) else _CLOCKS
        return f"coalesce({_parsed(sql, [date_format], clocks)}, {_iso(sql)})"
    if months:
        return _parsed(sql, _MONTHS, ("",))
    ordered = [mark.join([f"%{order[0]}", f"%{order[1]}", "%Y"]) for mark in "/-." if order]
    return f"coalesce({_iso(sql)}, {_parsed(sql, [*ordered, *_DAYS], _CLOCKS)})"


def as_usual(sql: str) -> str:
    """The two forms that most files have, which need no pattern. NULL for any other."""
    is_usual = f"{sql} LIKE '20__-__-__' OR {sql} LIKE '20__-__-__ __:__:__'"
    return f"CASE WHEN {is_usual} THEN TRY_CAST({sql} AS TIMESTAMP) END"


def as_digits(sql: str, form: str) -> str:
    """The number, or NULL if it is no month or day."""
    digits = replaced(sql, r"\.0+$", "")
    exact = f"strftime(try_strptime({digits}, '{form}'), '{form}') = {digits}"
    return f"CASE WHEN {exact} THEN CAST({digits} AS INTEGER) END"


def as_count(sql: str) -> str:
    """Seconds, milliseconds or days, or NULL for other text. 1.7E+12 has lost its digits."""
    is_count = matches(sql, r"-?\d+([.,]\d+)?")
    return f"CASE WHEN {is_count} THEN CAST(replace({sql}, ',', '.') AS DOUBLE) END"


def unreadable(name: str, sql: str, date_format: str | None, order: str | None) -> str:
    """The error for a value that was not read."""
    setting = how_to_set("date_format")
    if date_format:
        return refusal(name, sql, f"which is no date of the form {date_format}. Correct the data")
    other = refusal(
        name,
        sql,
        "which is no date in a known form. Correct the data, or name its form, such as "
        f"%d/%m/%y, or {_SERIAL} for serial numbers, or {', '.join(COUNTED_TIMES)}: {setting}",
    )
    if order:
        return other
    problem = f"whose day or month may come first. Name the form, %d/%m/%Y or %m/%d/%Y: {setting}"
    doubt = refusal(name, sql, problem)
    return f"CASE WHEN {matches(sql, _YEAR_LAST.pattern)} THEN {doubt} ELSE {other} END"


def _iso(sql: str) -> str:
    # The patterns matter: a cast alone drops "PM" and offsets, and reads 01/02/24 as the year 1.
    unspaced = replaced(sql, " ([+-])", r"\1")
    instant = f"TRY_CAST({unspaced} AS TIMESTAMPTZ)"
    return (
        f"CASE WHEN {matches(sql, _ISO)} THEN TRY_CAST({sql} AS TIMESTAMP) "
        f"WHEN {matches(sql, _ISO + _OFFSET)} THEN CAST({instant} AS TIMESTAMP) END"
    )


def _parsed(sql: str, days: Iterable[str], clocks: Iterable[str]) -> str:
    forms = [day + clock for day in days for clock in clocks]
    parsed = f"CAST(try_strptime({sql}, [{', '.join(map(quoted, forms))}]) AS TIMESTAMP)"
    # %Y would read 24 as the year 24, and any form reads "infinity".
    return f"CASE WHEN year({parsed}) >= 1000 AND {matches(sql, '.*[0-9].*')} THEN {parsed} END"
