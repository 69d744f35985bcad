"""Counts rows by day, and those with no usable time, in one statement on the time column alone."""

import math
from collections import Counter
from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any

from psi_tasks.core.days import Census
from psi_tasks.core.periods import midnight
from psi_tasks.sources.table import Table
from psi_tasks.sources.time_column import TimeColumn, floor

_DAY_SECONDS = 86_400


def take_census(table: Table, start: date, end: date, today: date | None = None) -> Census:
    """Of the days from `start` up to `end`. Given `today`, the undated rows are counted too."""
    table = table.covering([start, end])
    time = table.time_near([start, end])
    within = time.within([start, end])
    today = today if today and not table.undated_skipped else None
    key, day_of = (time.day, time.day_of) if time.day else _instants(table, start, end)
    if not table.database.dialect.epoch:
        key, day_of = _by_comparing(time, start, end)
    chosen = f"(({within}) OR {time.undated(max(today, end))})" if today else within
    inner = f"SELECT CASE WHEN {within} THEN {key} END AS psi_day {table.from_where(chosen)}"
    rows: Counter[date | None] = Counter()
    for value, count in table.scan(
        f"SELECT r.psi_day, COUNT(*) FROM ({inner}) r GROUP BY r.psi_day"
    ):
        rows[None if value is None else day_of(value)] += int(count)
    return Census({day: count for day, count in rows.items() if day}, rows[None] if today else None)


def _instants(table: Table, start: date, end: date) -> tuple[str, Callable[[Any], date | None]]:
    """Few engines know time zones, so they group by the longest step that meets every midnight."""
    days = (start + timedelta(i) for i in range((end - start).days + 1))
    step = math.gcd(_DAY_SECONDS, *(int(midnight(day, table.zone).timestamp()) for day in days))
    seconds = table.time.epoch
    # SQLite may lack FLOOR, and divides whole numbers without a remainder.
    dynamic = table.database.dialect.dynamic
    key = f"CAST({seconds} AS INTEGER) / {step}" if dynamic else f"FLOOR({seconds} / {step})"
    return key, lambda steps: datetime.fromtimestamp(int(steps) * step, table.zone).date()


def _by_comparing(time: TimeColumn, start: date, end: date) -> tuple[str, Callable[[Any], date]]:
    """Where no date function is known: a row finds its block of days, then its day in that."""
    days = sorted({floor(start + timedelta(i), time.grain) for i in range((end - start).days)})
    size = math.isqrt(len(days)) + 1
    blocks = (
        f"WHEN {time.sql} < {time.bound(days[i + size] if i + size < len(days) else end)} "
        f"THEN {i} + {time.index([*days[i : i + size], end])}"
        for i in range(0, len(days), size)
    )
    return f"CASE {' '.join(blocks)} END", lambda position: days[int(position)]
