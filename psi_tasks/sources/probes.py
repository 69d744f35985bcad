"""Where to look for a few rows of a partitioned table, so that no look reads all of it."""

from collections.abc import Sequence
from datetime import date, timedelta

from psi_tasks.sources.columns import Column
from psi_tasks.sources.time_column import DAWN, ceiling, floor

Window = tuple[date, date]


def windows(bounds: Sequence[date] = ()) -> list[Window]:
    """The periods' own months, then back from today in stretches that double."""
    found = [(floor(bounds[0], "month"), ceiling(bounds[-1], "month"))] if bounds else []
    end, days = ceiling(date.today() + timedelta(2), "month"), 59
    while end > DAWN:
        found.append((max(DAWN, floor(end - timedelta(days), "month")), end))
        end, days = found[-1][0], days * 2
    return found


def in_any_form(column: Column, sql: str, window: Window) -> str:
    """The condition for a time column of text or numbers, before its form is known."""
    start, end = window
    quote = "" if column.numeric else "'"
    forms = ("{:%Y%m}", "{:%Y%m}00") if column.numeric else ("'{:%Y%m}'", "'{:%Y-%m}'")
    ranges = [f"{sql} >= {form.format(start)} AND {sql} < {form.format(end)}" for form in forms]
    years = (f"{quote}{y}{quote}" for y in range(start.year, (end - timedelta(1)).year + 1))
    return f"({' OR '.join(ranges)} OR {sql} IN ({', '.join(years)}))"
