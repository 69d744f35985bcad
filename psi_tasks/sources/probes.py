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


def in_any_form(column: Column, sql: str, window: Window) -> list[str]:
    """Conditions to try in turn on a time column of text or numbers, before its form is known.

    Days come first, as the month 2024-03 sorts into February's partition of a column of days.
    """
    start, end = window
    quote = "" if column.numeric else "'"
    forms = ("{:%Y%m%d}", "{:%Y%m}") if column.numeric else ("'{}'", "'{:%Y%m}'", "'{:%Y-%m}'")
    days, *rest = (f"{sql} >= {f.format(start)} AND {sql} < {f.format(end)}" for f in forms)
    years = (f"{quote}{y}{quote}" for y in range(start.year, (end - timedelta(1)).year + 1))
    return [days, f"({' OR '.join(rest)} OR {sql} IN ({', '.join(years)}))"]
